// Tests what operators mean where opsets differ, and in edge cases that the public suites leave out.
#include <cmath>

#include "tests/ops/single_operator.hpp"

namespace tp::test {
namespace {

using enum ElementType;
using namespace std::string_literals;

Attribute integer(const char* name, int64_t value) {
    return {name, value};
}

}  // namespace

TEST_CASE("Softmax takes in all later axes before opset 13") {
    const Array x = floats({1, 2, 2}, {3, 3, 3, 3});
    CHECK(Single{12, "Softmax", {x}, {integer("axis", 1)}}.values() == Values(4, 0.25));
    CHECK(Single{13, "Softmax", {x}, {integer("axis", 1)}}.values() == Values(4, 0.5));
    CHECK(Single{12, "Hardmax", {x}}.values() == Values{1, 0, 0, 0});
    CHECK(Single{13, "Hardmax", {x}}.values() == Values{1, 0, 1, 0});
}

TEST_CASE("attributes that became inputs mean the same") {
    const Array x = floats({1, 4}, {1, 2, 3, 4});
    const auto both = [](const Single& older, const Single& newer, const Shape& shape, const Values& values) {
        for (const Single& single : {older, newer}) {
            INFO(single.type, " in opset ", single.opset);
            CHECK(single.result().shape == shape);
            CHECK(single.values() == values);
        }
    };
    both({10, "Clip", {x}, {{"max", 2.0F}}}, {11, "Clip", {x, kOmitted, floats({}, {2})}}, {1, 4}, {1, 2, 2, 2});
    both({12, "Squeeze", {x}, {{"axes", Shape{0}}}}, {13, "Squeeze", {x, int64s({0})}}, {4}, x.reals());
    both({12, "Unsqueeze", {x}, {{"axes", Shape{-1, 0}}}}, {13, "Unsqueeze", {x, int64s({-1, 0})}}, {1, 1, 4, 1},
         x.reals());
    both({9, "Slice", {x}, {{"starts", Shape{0, -2}}, {"ends", Shape{1, 99}}}},
         {10, "Slice", {x, int64s({-2}), int64s({99}), int64s({1})}}, {1, 2}, {3, 4});
    both({10, "Pad", {x}, {{"pads", Shape{0, 1, 0, -2}}, {"value", 9.0F}}},
         {18, "Pad", {x, int64s({1, -2}), floats({}, {9}), int64s({-1})}}, {1, 3}, {9, 1, 2});
    both({12, "Split", {x}, {integer("axis", 1), {"split", Shape{1, 3}}}, 2},
         {13, "Split", {x, int64s({1, 3})}, {integer("axis", 1)}, 2}, {1, 1}, {1});
    both({12, "ReduceSum", {x}, {{"axes", Shape{0}}}}, {13, "ReduceSum", {x, int64s({0})}}, {1, 4}, x.reals());
    both({17, "ReduceMean", {x}, {{"axes", Shape{1}}}}, {18, "ReduceMean", {x, int64s({1})}}, {1, 1}, {2.5});
    both({7, "Upsample", {row({1, 3})}, {{"scales", std::vector{2.0F}}, {"mode", "linear"s}}},
         {9, "Upsample", {row({1, 3}), row({2})}, {{"mode", "linear"s}}}, {4}, {1, 2, 3, 3});
}

TEST_CASE("Resize is asymmetric in opset 10 and half-pixel after it") {
    const Array x = row({0, 4});
    CHECK(Single{10, "Resize", {x, row({2})}, {{"mode", "linear"s}}}.values() == Values{0, 2, 4, 4});
    CHECK(Single{11, "Resize", {x, row({}), row({2})}, {{"mode", "linear"s}}}.values() == Values{0, 1, 3, 4});
    CHECK(Single{10, "Resize", {row({1, 2, 3, 4}), row({0.6})}}.values() == Values{1, 3});
}

TEST_CASE("resized integers are rounded and saturated") {
    const Array x = Array::from_integers(Uint8, {4}, {0, 0, 255, 255});
    CHECK(Single{19, "Resize", {x, kOmitted, row({2})}, {{"mode", "cubic"s}}}.values() ==
          Values{0, 0, 0, 58, 197, 255, 255, 255});
}

TEST_CASE("opset 6 broadcasts from an axis") {
    const Array x = floats({2, 2}, {0, 0, 0, 0});
    CHECK(Single{6, "Add", {x, row({1, 2})}, {integer("broadcast", 1), integer("axis", 0)}}.values() ==
          Values{1, 1, 2, 2});
    CHECK(Single{7, "Add", {x, row({1, 2})}}.values() == Values{1, 2, 1, 2});
}

TEST_CASE("GroupNormalization scales groups before opset 21, and channels from then on") {
    const Array x = floats({1, 4}, {0, 2, 10, 14});
    const std::vector<Attribute> attributes{integer("num_groups", 2), {"epsilon", 0.0F}};
    CHECK(Single{18, "GroupNormalization", {x, row({1, 2}), row({0, 5})}, attributes}.values() == Values{-1, 1, 3, 7});
    CHECK(Single{21, "GroupNormalization", {x, row({1, 2, 3, 4}), row({0, 0, 0, 1})}, attributes}.values() ==
          Values{-1, 2, -3, 5});
}

TEST_CASE("opset 28 shifts signed integers, floors Mod of floats, and adds SwiGLU and a mode to SpaceToDepth") {
    for (const ElementType type : {Int8, Int16, Int32, Int64}) {
        const std::vector<Array> operands{Array::from_integers(type, {6}, {-7, 7, -1, -5, 5, 1}),
                                          Array::from_integers(type, {6}, {1, 2, 64, -1, -1, 7})};
        CHECK(Single{28, "BitShift", operands, {{"direction", "RIGHT"s}}}.values() == Values{-4, 1, -1, -1, 0, 0});
        CHECK(Single{28, "BitShift", operands, {{"direction", "LEFT"s}}}.values() ==
              Values{-14, 28, 0, 0, 0, type == Int8 ? -128.0 : 128.0});
    }
    CHECK(Single{28, "Mod", {row({-7.5, 7.5, 3, -3}), row({2, -2, INFINITY, INFINITY})}}.values() ==
          Values{0.5, -0.5, 3, INFINITY});
    CHECK(Single{28, "SwiGLU", {row({2}), row({3})}, {{"alpha", 0.5F}}}.values()[0] ==
          doctest::Approx(6 / (1 + std::exp(-1))));
    check_mentions(refusal([] {
                       Single{28, "SwiGLU", {row({1, 2}), row({3})}}.result();
                   }),
                   "the second input has the shape 1");
    const Array planes = floats({1, 2, 2, 2}, {0, 1, 2, 3, 4, 5, 6, 7});
    CHECK(Single{28, "SpaceToDepth", {planes}, {integer("blocksize", 2)}}.values() == Values{0, 4, 1, 5, 2, 6, 3, 7});
    CHECK(Single{28, "SpaceToDepth", {planes}, {integer("blocksize", 2), {"mode", "CRD"s}}}.values() == planes.reals());
}

TEST_CASE("padding may be longer than the axis") {
    const auto padded = [](const char* mode) {
        return Single{19, "Pad", {row({1, 2, 3}), int64s({4, 3})}, {{"mode", std::string(mode)}}}.values();
    };
    CHECK(padded("reflect") == Values{1, 2, 3, 2, 1, 2, 3, 2, 1, 2});
    CHECK(padded("wrap") == Values{3, 1, 2, 3, 1, 2, 3, 1, 2, 3});
    CHECK(padded("edge") == Values{1, 1, 1, 1, 1, 2, 3, 3, 3, 3});
}

TEST_CASE("Slice takes the ends of int64") {
    const auto sliced = [](int64_t start, int64_t end, int64_t step) {
        return Single{13, "Slice", {row({1, 2, 3}), int64s({start}), int64s({end}), kOmitted, int64s({step})}}.values();
    };
    CHECK(sliced(INT64_MAX, INT64_MIN, -1) == Values{3, 2, 1});
    CHECK(sliced(INT64_MAX, INT64_MIN, INT64_MIN) == Values{3});
    CHECK(sliced(INT64_MIN, INT64_MAX, INT64_MAX) == Values{1});
    CHECK(sliced(2, 1, 1).empty());
}

TEST_CASE("empty tensors flow through") {
    const Array empty = floats({2, 0}, {});
    CHECK(Single{21, "MatMul", {empty, floats({0, 2}, {})}}.values() == Values(4, 0));
    CHECK(Single{21, "ReduceProd", {empty, int64s({1})}}.values() == Values{1, 1});
    CHECK(Single{21, "Softmax", {empty}}.result().shape == Shape{2, 0});
    CHECK(Single{21, "Pad", {empty, int64s({0, 1, 0, 0}), floats({}, {7})}}.values() == Values{7, 7});
    CHECK(Single{21, "Conv", {floats({0, 1, 5}, {}), random_array({2, 1, 3})}}.result().shape == Shape{0, 2, 3});
}

TEST_CASE("activations pass NaN on") {
    for (const char* type : {"Relu", "LeakyRelu", "Elu", "Sigmoid", "HardSigmoid", "HardSwish", "Softplus", "Gelu"}) {
        CHECK_MESSAGE(std::isnan(Single{21, type, {row({NAN})}}.values()[0]), std::string(type));
    }
}

TEST_CASE("functions are accurate near 0 and far out") {
    const Values wide{-89, -20, -1, -0.04, -0.03, -1e-6, 1e-20, 1e-3, 0.5, 30, 89};
    const Values unit{-0.9999, -0.5, -1e-6, 1e-20, 0.03, 0.04, 0.9999};
    const auto check = [](const std::string& type, const Values& points, double (*exact)(double)) {
        const Array x = row(points);
        const Values y = Single{21, type, {x}}.values();
        for (int64_t i = 0; i < x.count(); ++i) {
            INFO(type, " at ", x.real(i));
            CHECK(y[i] == doctest::Approx(exact(x.real(i))).epsilon(1e-5).scale(0));
        }
    };
    check("Elu", wide, [](double x) { return x < 0 ? std::expm1(x) : x; });
    check("Softplus", wide, [](double x) { return std::log1p(std::exp(x)); });
    check("Sinh", wide, [](double x) { return std::sinh(x); });
    check("Cosh", wide, [](double x) { return std::cosh(x); });
    check("Asinh", {-3e38, -1e7, -1, 1e-20, 0.03, 1e20}, [](double x) { return std::asinh(x); });
    check("Acosh", {1.000001, 1.5, 1e7, 3e38}, [](double x) { return std::acosh(x); });
    check("Asin", unit, [](double x) { return std::asin(x); });
    check("Acos", unit, [](double x) { return std::acos(x); });
    check("Atanh", unit, [](double x) { return std::atanh(x); });
}

TEST_CASE("Sum takes more inputs than one primitive reads") {
    CHECK(Single{13, "Sum", std::vector<Array>(20, row({1, 2}))}.values() == Values{20, 40});
    CHECK(Single{13, "Mean", std::vector<Array>(14, Array::from_doubles(Float16, {1}, {60000}))}.values()[0] == 60000);
}

}  // namespace tp::test
