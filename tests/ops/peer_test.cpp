// Tests cases where ONNX is silent, or where its reference evaluator differs from ONNX Runtime. The expected values are
// ONNX Runtime's.
#include "tests/ops/control_models.hpp"
#include "tests/ops/single_operator.hpp"

namespace tp::test {
namespace {

using enum ElementType;
using namespace std::string_literals;

TEST_CASE("MaxUnpool counts its indices in the shape that it is given") {
    const auto unpool = [](const Shape& shape) {
        return Single{
            22,
            "MaxUnpool",
            {floats({1, 2, 2}, {1, 2, 3, 4}), Array::from_integers(Int64, {1, 2, 2}, {1, 2, 5, 8}), int64s(shape)},
            {{"kernel_shape", Shape{2}}, {"strides", Shape{2}}}};
    };
    CHECK(unpool({1, 2, 5}).values() == Values{0, 1, 2, 0, 0, 3, 0, 0, 4, 0});
    check_mentions(refusal([&] { unpool({1, 10}).result(); }), "the output shape has 2 value(s)");
    check_mentions(refusal([&] { unpool({1, 2, 0}).result(); }), "no place for a value");
    CHECK(refusal([&] { unpool({1, 2, -5}).result(); }) != "");
}

TEST_CASE("STFT takes a real signal without its last axis") {
    const Values samples{1, 2, 3, 5, 0, 1, 0, -1};
    const Single single{17, "STFT", {floats({2, 4}, samples), int64s({2}), kOmitted, int64s({2})}};
    CHECK(single.result().shape == Shape{2, 2, 2, 2});
    CHECK(single.values() == Values{3, 0, -1, 0, 8, 0, -2, 0, 1, 0, -1, 0, -1, 0, 1, 0});
    check_mentions(refusal([&] { Single{17, "STFT", {row(samples), int64s({2})}}.result(); }), "must have 3 axes");
}

TEST_CASE("an empty auto_pad or reduction is the default, and other empty choices are refused") {
    const Array x = floats({1, 1, 3}, {1, 2, 3});
    const Array ones = floats({1, 1, 2}, {1, 1});
    const std::vector<Attribute> padded{{"auto_pad", ""s}, {"pads", Shape{1, 0}}, {"kernel_shape", Shape{2}}};
    CHECK(Single{21, "Conv", {x, ones}, padded}.values() == Values{1, 3, 5});
    CHECK(Single{21, "ConvTranspose", {x, ones}, padded}.values() == Values{3, 5, 3});
    CHECK(Single{21, "AveragePool", {x}, padded}.values() == Values{1, 1.5, 2.5});
    CHECK(Single{21, "ScatterElements", {row({1, 2}), int64s({1}), row({0})}, {{"reduction", ""s}}}.values() ==
          Values{1, 0});
    check_mentions(refusal([] {
                       Single{21, "Pad", {row({1}), int64s({1, 1})}, {{"mode", ""s}}}.result();
                   }),
                   "the attribute 'mode' is ''");
}

TEST_CASE("a sparse Constant takes either form of indices, and refuses bad ones") {
    const auto dense = [](const std::string& indices, int type = 7) {
        const std::string sparse = fmt::format(
            "attribute {{ name: 'sparse_value' type: SPARSE_TENSOR sparse_tensor {{ dims: [2, 2] "
            "values {{ data_type: 1 dims: 2 float_data: [5, 6] }} indices {{ data_type: {} {} }} }} }}",
            type, indices);
        return evaluate(read_text(node("Constant", {}, "y", sparse) + output("y")), {})[0].reals();
    };
    CHECK(dense("dims: 2 int64_data: [1, 2]") == Values{0, 5, 6, 0});
    CHECK(dense("dims: [2, 2] int64_data: [0, 1, 1, 1]") == Values{0, 5, 0, 6});
    check_mentions(refusal([&] { dense("dims: 2 int64_data: [1, 4]"); }), "outside the shape");
    check_mentions(refusal([&] { dense("dims: [2, 2] int64_data: [0, -1, 1, 1]"); }), "outside the shape");
    check_mentions(refusal([&] { dense("dims: 2 int64_data: [1, 1]"); }), "in one place");
    check_mentions(refusal([&] { dense("dims: 1 int64_data: 1"); }), "its indices are int64 1");
    check_mentions(refusal([&] { dense("dims: 2 float_data: [1, 2]", 1); }), "its indices are float32 2");
}

TEST_CASE("ceil_mode rounds up with VALID padding too") {
    const std::vector<Attribute> window{
        {"kernel_shape", Shape{2}}, {"strides", Shape{2}}, {"ceil_mode", int64_t{1}}, {"auto_pad", "VALID"s}};
    const Array x = floats({1, 1, 5}, {1, 2, 3, 4, 5});
    CHECK(Single{22, "MaxPool", {x}, window}.values() == Values{2, 4, 5});
    CHECK(Single{22, "AveragePool", {x}, window}.values() == Values{1.5, 3.5, 5});
}

TEST_CASE("an axis that is listed twice is reduced or squeezed once") {
    CHECK(Single{21, "ReduceSum", {floats({2, 2}, {1, 2, 3, 4}), int64s({1, -1})}}.values() == Values{3, 7});
    CHECK(Single{21, "Squeeze", {floats({1, 2, 1}, {1, 2}), int64s({0, 0})}}.result().shape == Shape{2, 1});
}

TEST_CASE("the mean of nothing is 0") {
    CHECK(Single{21, "ReduceMean", {floats({0, 2}, {}), int64s({0})}}.values() == Values{0, 0});
}

TEST_CASE("Concat leaves out an empty tensor whose other extents do not fit") {
    const auto concat = [](const Array& a, const Array& b) {
        return Single{21, "Concat", {a, b}, {{"axis", int64_t{0}}}}.result();
    };
    const Array x = floats({1, 2}, {1, 2});
    CHECK(concat(floats({0, 0}, {}), x).shape == x.shape);
    CHECK(concat(x, floats({0, 5}, {})).shape == x.shape);
    CHECK(concat(floats({2, 0}, {}), floats({3, 0}, {})).shape == Shape{5, 0});
    check_mentions(refusal([&] { concat(x, floats({3, 0}, {})); }), "cannot be joined");
    check_mentions(refusal([&] { concat(x, row({})); }), "cannot be joined");
    check_mentions(refusal([&] { concat(x, floats({1, 1}, {1})); }), "cannot be joined");
}

}  // namespace
}  // namespace tp::test
