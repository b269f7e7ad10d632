#include "editor/importer/arrays/input_values.hpp"

#include <algorithm>

#include "editor/importer/arrays/numbers.hpp"
#include "runtime/model/file.hpp"

namespace tp::importer {
namespace {

using Dimensions = std::vector<Dimension>;

bool admits(const Dimensions& declared, const Shape& shape) {
    return std::ranges::equal(declared, shape, [](const Dimension& dimension, int64_t extent) {
        return dimension.is_free() || dimension.size == extent;
    });
}

/// The batch is the first axis, unless that is fixed above 1 and the second is free, as in a recurrent layer's state.
size_t batch_axis(const Dimensions& declared) {
    return declared.size() > 2 && declared[0].size > 1 && declared[1].is_free() ? 1 : 0;
}

/// Puts the extents other than 1 in order on the axes that are not fixed to 1, leaving out the axis `spared`.
std::optional<Shape> spread(Shape extents, const Dimensions& declared, std::optional<size_t> spared) {
    std::erase(extents, 1);
    Shape shape(declared.size(), 1);
    size_t next = 0;
    for (size_t axis = 0; axis < shape.size() && !extents.empty(); ++axis) {
        if (declared[axis].size == 1 || axis == spared) continue;
        if (next == extents.size()) return std::nullopt;
        shape[axis] = extents[next++];
    }
    return next == extents.size() && admits(declared, shape) ? std::optional(shape) : std::nullopt;
}

/// Makes each row of a table one item of the batch, if the row has as many numbers as an item has.
std::optional<Shape> rows_as_items(const Shape& table, const Dimensions& declared) {
    Shape shape{table[0]};
    int64_t left = table[1];
    for (size_t axis = 1; axis < declared.size(); ++axis) {
        if (declared[axis].size < 1 || left % declared[axis].size != 0) return std::nullopt;
        left /= shape.emplace_back(declared[axis].size);
    }
    return left == 1 && admits(declared, shape) ? std::optional(shape) : std::nullopt;
}

/// Finds the shape in which an input takes an array. The elements keep their order.
std::optional<Shape> fitted_shape(const Shape& given, const Dimensions& declared, bool is_table) {
    if (admits(declared, given)) return given;
    const size_t batch = batch_axis(declared);
    if (given.size() + 1 == declared.size()) {
        Shape batched = given;
        batched.insert(batched.begin() + static_cast<ptrdiff_t>(batch), 1);
        if (admits(declared, batched)) return batched;
    }
    // A table has two axes whatever it holds, but an array's axes were chosen.
    if (!is_table && given.size() >= declared.size() && element_count(given) != 1) return std::nullopt;
    if (std::optional<Shape> shape = spread(given, declared, batch)) return shape;
    if (is_table && declared.size() > 1) return rows_as_items(given, declared);
    return spread(given, declared, std::nullopt);
}

Shape shape_for(const Shape& given, const Tensor& input, bool is_table) {
    if (!input.shape) return given;
    const Dimensions& declared = *input.shape;
    if (std::optional<Shape> shape = fitted_shape(given, declared, is_table)) return std::move(*shape);
    Shape moved = given;
    if (given.size() >= 3) std::rotate(moved.end() - 3, moved.end() - 1, moved.end());
    fail(Fault::Shape, "it has the shape {}, but input {} is {} {}; {}", to_string(given), quote(input.name),
         to_string(input.type), to_string(declared),
         moved != given && fitted_shape(moved, declared, false)
             ? "move its channels before its rows, with numpy.moveaxis(array, -1, -3)"
             : "give data that fits, or import the model with that shape");
}

void require_supported(const Tensor& input) {
    if (!is_supported(input.type))
        fail(Fault::Unsupported, "input {} is {}, which is not supported", quote(input.name), to_string(input.type));
}

/// Appends the text's numbers, and returns the first word that is none, if there is one.
std::optional<std::string_view> append_words(std::string_view text, Numbers& numbers) {
    constexpr std::string_view kSeparators = " ,;[]\t\r\n";
    for (size_t at = 0; (at = text.find_first_not_of(kSeparators, at)) != std::string_view::npos;) {
        const std::string_view word = text.substr(at, text.find_first_of(kSeparators, at) - at);
        if (!numbers.append(word)) return word;
        at += word.size();
    }
    return std::nullopt;
}

}  // namespace

Array read_array_for(const std::filesystem::path& path, const Tensor& input, const Warn& warn,
                     const std::string& member) {
    require_supported(input);
    Shape shape;
    ReadOptions options{member, [&](const Shape& given) { shape = shape_for(given, input, is_table_file(path)); },
                        warn};
    if (member.empty() && lower_case_extension(path) == ".npz" && std::ranges::count(npz_members(path), input.name) > 0)
        options.member = input.name;
    Array array = read_array(path, options);
    if (array.type == ElementType::Uint8 && is_float(input.type) && shape.size() >= 3) {
        warn(fmt::format("{} holds uint8, so input {} gets numbers from 0 to 255; only a picture file is scaled",
                         quote_path(path), quote(input.name)));
    }
    array.shape = std::move(shape);
    return naming_file(path, [&] { return converted(array, input.type); });
}

size_t count_numbers(std::string_view text) {
    Numbers numbers;
    return append_words(text, numbers) ? 0 : numbers.size();
}

Array parse_literal(std::string_view text, const Tensor& input) {
    require_supported(input);
    const std::string whole = quote(input.name + "=" + std::string(text));
    Numbers numbers;
    if (const auto word = append_words(text, numbers); word || numbers.size() == 0) {
        fail(Fault::InvalidArgument, "{} has the value {}; give numbers with commas between them, or an array file",
             whole, quote(word.value_or(text)));
    }
    const auto count = static_cast<int64_t>(numbers.size());
    Shape shape;
    std::optional<size_t> free;
    for (const Dimension& dimension : input.shape.value_or(Dimensions(count > 1 ? 1 : 0))) {
        if (dimension.is_free()) free = shape.size();
        shape.push_back(dimension.is_free() ? 1 : dimension.size);
    }
    if (free && element_count(shape) > 0) shape[*free] = ceil_div(count, element_count(shape));
    if (count != 1 && count != element_count(shape)) {
        fail(Fault::Shape,
             "{} has {} numbers, which do not fill the shape {}; give one number, or one for each element", whole,
             count, to_string(*input.shape));
    }
    Array given;
    try {
        given = converted(numbers.array({count}), input.type);
    } catch (const Error& error) {
        fail(error.fault(), "{}: {}", whole, error.what());
    }
    std::vector<std::byte> bytes(element_count(shape) * element_size(input.type));
    for (size_t at = 0; at < bytes.size(); at += given.bytes.size()) std::ranges::copy(given.bytes.span(), &bytes[at]);
    return {input.type, std::move(shape), Bytes(std::move(bytes))};
}

}  // namespace tp::importer
