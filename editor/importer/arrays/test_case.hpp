#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "runtime/model/array.hpp"

// Reads test cases in the layout of ONNX's own tests. A case is a folder with model.onnx or model.tflite,
// test_data_set_N/input_K.pb and output_K.pb, and optionally case.json.
namespace tp::importer {

struct Tolerance {
    /// If this is set, floats may differ by 1e-6 plus this fraction of the largest finite expected magnitude. Otherwise
    /// they may differ by 1e-5 + 1e-3 |expected|, or for float16 by 1e-3 + 4e-3 |expected|.
    std::optional<double> range;
    /// Integers may differ by this much.
    int64_t levels = 0;
    /// Only the first so many indices along each leading axis are compared.
    Shape corner;
};

struct DataSet {
    std::string name;
    /// The inputs and the expected outputs are in the graph's order.
    std::vector<Array> inputs;
    std::vector<Array> outputs;
};

struct TestCase {
    std::filesystem::path model;
    /// There is at least one data set, and they are in the order of their numbers.
    std::vector<DataSet> data_sets;
    Tolerance tolerance;
    /// The indices of the outputs whose values are random, and so cannot be compared.
    std::vector<size_t> skip_outputs;
};

/// Returns the sorted folders at or below `folder` that hold a model or a test_data_set_0. Throws if the folder is
/// missing.
std::vector<std::filesystem::path> find_cases(const std::filesystem::path& folder);

/// Returns the path of a case's model.
std::filesystem::path case_model(const std::filesystem::path& folder);

/// Reads the data sets and case.json, but not the model.
TestCase load_case(const std::filesystem::path& folder);

/// Says how `actual` differs, if it does. Type and shape must be equal, as must booleans; numbers must be
/// within the tolerance, with NaN and infinities in the same places.
std::optional<std::string> compare(const Array& actual, const Array& expected, const Tolerance& tolerance = {});

}  // namespace tp::importer
