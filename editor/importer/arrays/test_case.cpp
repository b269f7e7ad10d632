#include "editor/importer/arrays/test_case.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "editor/importer/arrays/array_files.hpp"
#include "runtime/model/file.hpp"

namespace tp::importer {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kDataSetPrefix = "test_data_set_";

/// Lists the entries whose names start with `prefix` and end with `extension`. They are sorted so that "2" comes before
/// "10".
std::vector<fs::path> list(const fs::path& folder, std::string_view prefix = "", std::string_view extension = "") {
    std::error_code error;
    std::vector<fs::path> paths;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
        const std::string name = to_utf8(entry->path().filename());
        if (name.starts_with(prefix) && name.ends_with(extension)) paths.push_back(entry->path());
    }
    if (error) {
        fail(Fault::File, "cannot list {}: {}; name a case's folder, or a folder of cases", quote_path(folder),
             error.message());
    }
    std::ranges::sort(paths, {}, [](const fs::path& path) { return std::pair(path.native().size(), path.native()); });
    return paths;
}

/// Adds the cases at or below `folder`. It follows symbolic links, and `visited` keeps it from following a cycle of
/// them.
void collect_cases(const fs::path& folder, std::set<fs::path>& visited, std::vector<fs::path>& cases) {
    std::error_code ignored;
    if (!visited.insert(real_path(folder, ignored)).second) return;
    if (fs::exists(case_model(folder), ignored) || fs::exists(folder / "test_data_set_0", ignored)) {
        cases.push_back(folder);
        return;
    }
    for (const fs::path& entry : list(folder)) {
        if (fs::is_directory(entry, ignored)) collect_cases(entry, visited, cases);
    }
}

/// Reads files that are numbered from 0. It counts them first, so that a gap in the numbers is an error and is not
/// mistaken for the end.
std::vector<Array> read_numbered(const fs::path& folder, std::string_view prefix) {
    std::vector<Array> arrays(list(folder, prefix, ".pb").size());
    for (size_t i = 0; i < arrays.size(); ++i) arrays[i] = read_array(folder / fmt::format("{}{}.pb", prefix, i));
    return arrays;
}

void read_options(const fs::path& path, TestCase& test) {
    const Bytes file = read_file(path);
    try {
        const nlohmann::json options = nlohmann::json::parse(as_text(file.span()));
        if (options.contains("range_tolerance")) test.tolerance.range = options["range_tolerance"].get<double>();
        test.tolerance.levels = options.value("level_tolerance", int64_t{0});
        test.tolerance.corner = options.value("corner", Shape());
        test.skip_outputs = options.value("skip_outputs", std::vector<size_t>());
    } catch (const nlohmann::json::exception& error) {
        fail(Fault::File, "cannot read {}: {}; correct the file", quote_path(path), printable(error.what()));
    }
}

/// Floats may differ by absolute + relative * |expected|.
struct ErrorBound {
    double absolute;
    double relative;

    bool admits(double actual, double expected) const {
        if (std::isnan(expected)) return std::isnan(actual);
        if (std::isinf(expected)) return actual == expected;
        return std::abs(actual - expected) <= absolute + relative * std::abs(expected);
    }
};

ErrorBound error_bound_for(const Array& expected, const Tolerance& tolerance) {
    if (!tolerance.range)
        return expected.type == ElementType::Float16 ? ErrorBound{1e-3, 4e-3} : ErrorBound{1e-5, 1e-3};
    double largest = 0;
    for (const double value : expected.reals()) {
        if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
    }
    return {1e-6 + *tolerance.range * largest, 0};
}

bool is_in_corner(int64_t index, const Shape& shape, const Shape& corner) {
    for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
        if (axis < corner.size() && index % shape[axis] >= corner[axis]) return false;
    }
    return true;
}

std::string element_text(const Array& array, int64_t index) {
    if (is_float(array.type)) return fmt::format("{:.9g}", array.real(index));
    if (array.type == ElementType::Uint64) return std::to_string(static_cast<uint64_t>(array.integer(index)));
    return std::to_string(array.integer(index));
}

}  // namespace

std::vector<fs::path> find_cases(const fs::path& folder) {
    std::set<fs::path> visited;
    std::vector<fs::path> cases;
    collect_cases(folder, visited, cases);
    std::ranges::sort(cases);
    return cases;
}

fs::path case_model(const fs::path& folder) {
    std::error_code ignored;
    return folder / (fs::exists(folder / "model.tflite", ignored) ? "model.tflite" : "model.onnx");
}

TestCase load_case(const fs::path& folder) {
    TestCase test{case_model(folder)};
    for (const fs::path& set : list(folder, kDataSetPrefix)) {
        test.data_sets.push_back(
            {to_utf8(set.filename()), read_numbered(set, "input_"), read_numbered(set, "output_")});
    }
    if (test.data_sets.empty()) {
        fail(Fault::File, "{} has no data set; add {}0 with input_K.pb and output_K.pb", quote_path(folder),
             kDataSetPrefix);
    }
    if (fs::exists(folder / "case.json")) read_options(folder / "case.json", test);
    return test;
}

std::optional<std::string> compare(const Array& actual, const Array& expected, const Tolerance& tolerance) {
    if (actual.type != expected.type || actual.shape != expected.shape) {
        return fmt::format("got {} {}, expected {} {}", to_string(actual.type), to_string(actual.shape),
                           to_string(expected.type), to_string(expected.shape));
    }
    const bool floats = is_float(expected.type);
    const ErrorBound bound = error_bound_for(expected, tolerance);
    const int64_t count = expected.count();
    const double levels = is_integer(expected.type) ? static_cast<double>(tolerance.levels) : 0;
    int64_t wrong = 0;
    int64_t first = 0;
    for (int64_t i = 0; i < count; ++i) {
        const bool right = floats ? bound.admits(actual.real(i), expected.real(i))
                                  : actual.integer(i) == expected.integer(i) ||
                                        (levels > 0 && std::abs(actual.real(i) - expected.real(i)) <= levels);
        if (!right && is_in_corner(i, expected.shape, tolerance.corner) && wrong++ == 0) first = i;
    }
    if (wrong == 0) return std::nullopt;
    return fmt::format("{} of {} elements differ; element {} is {}, expected {}", wrong, count, first,
                       element_text(actual, first), element_text(expected, first));
}

}  // namespace tp::importer
