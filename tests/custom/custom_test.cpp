#include <fmt/format.h>
#include <algorithm>

#include <cmath>

#include "runtime/asset/asset.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/rig.hpp"

using namespace tp;
using namespace tp::test;

namespace {

using Values = std::vector<double>;
using ShapeFunction = decltype(tp_operator_desc::shape);

constexpr const char* kCopy = "OUTPUT0_TYPE output0(int index) { return input0_flat(index); }";

/// Moves the nodes of type "Mine" to the host's domain, and marks them as operators that the host supplies.
Model keep(Model model) {
    for (Operator& op : model.graphs[0].operators) {
        if (op.type == "Mine") op.domain = "game";
    }
    model.settings.kept_operators = {{"game", "Mine"}};
    return model;
}

Model one_node(const Shape& shape, ElementType type = ElementType::Float32, std::vector<Attribute> attributes = {}) {
    ModelBuilder m;
    return keep(m.finish({m.op("Mine", {m.input("x", shape, type)}, std::move(attributes))}));
}

struct Host : Rig {
    using Rig::Rig;

    void define(const char* glsl, ShapeFunction shape = nullptr, const std::vector<tp_attribute_desc>& attributes = {},
                void* user = nullptr) {
        context.register_operator({sizeof(tp_operator_desc), static_cast<uint32_t>(attributes.size()), "game", "Mine",
                                   attributes.data(), shape, user, glsl});
    }

    std::vector<Array> compute(const Model& model, const std::vector<Array>& inputs) const {
        tensorpass::Instance instance = instantiate(model);
        return run(instance, model, inputs);
    }
};

}  // namespace

TEST_CASE("the documented operator rolls a picture, between convolutions, with each optimisation off") {
    ModelBuilder m;
    const auto x = m.op("Conv", {m.input("x", {1, 3, 9, 7}), m.random({6, 3, 3, 3})});
    const auto weights = m.random({5, 6, 1, 1});
    ModelBuilder reference = m;
    const auto rolled = m.op("Mine", {m.op("Relu", {x})}, {{"shift", int64_t{2}}});
    const Model model = keep(m.finish({m.op("Conv", {rolled, weights})}));
    const auto gathered =
        reference.op("Gather", {reference.op("Relu", {x}), reference.ints({3, 4, 0, 1, 2})}, {{"axis", int64_t{3}}});
    const Array input = random_array({1, 3, 9, 7});
    const std::vector<Array> expected =
        evaluate(reference.finish({reference.op("Conv", {gathered, weights})}), {input});

    for (const uint32_t flags : {0U, uint32_t{TP_CONTEXT_MINIMAL_DEVICE}}) {
        Host host(flags);
        host.define(R"(
            float output0(int index) {
                int width = input0_dim(-1);
                int x = (output0_coord(index, 3) + width - attr_shift % width) % width;
                return input0(output0_coord(index, 0), output0_coord(index, 1), output0_coord(index, 2), x);
            })",
                    nullptr, {{"shift", TP_ATTRIBUTE_INT}});
        for (const uint32_t off : {0, int{TP_OPTIMISE_FUSION}, int{TP_OPTIMISE_LAYOUT}, int{TP_OPTIMISE_FOLDING}}) {
            tensorpass::Instance instance = host.instantiate(model);
            configure(instance, off, flags != 0 ? TP_KERNELS_HARDWARE : TP_KERNELS_SOFTWARE);
            check_close(run(instance, model, {input}), expected);
        }
    }
}

TEST_CASE_FIXTURE(Host, "an input that a convolution stored four channels to a vec4 reads the same by both accessors") {
    define(R"(
        float output0(int i) { return input0_flat(i); }
        float output1(int i) { return input0(0, output1_coord(i, 1), output1_coord(i, -2), output1_coord(i, -1)); })");
    ModelBuilder m;
    const auto x = m.op("Conv", {m.input("x", {1, 3, 5, 4}), m.random({7, 3, 2, 2})});
    const Array input = random_array({1, 3, 5, 4});
    const std::vector<Array> expected = evaluate(m.finish({x, x}), {input});
    check_close(compute(keep(m.finish(m.op("Mine", {x}, {}, 2))), {input}), expected);
}

TEST_CASE_FIXTURE(Host, "every element type is read and written exactly") {
    using enum ElementType;
    define("OUTPUT0_TYPE output0(int index) { return input0(INPUT0_COUNT - 1 - index); }");
    for (const ElementType type :
         {Float32, Float16, Float64, Int8, Uint8, Int16, Uint16, Int32, Uint32, Int64, Uint64, Bool}) {
        INFO(to_string(type));
        ModelBuilder m;
        const Array input = random_array({7}, 3, type);
        const Model reversal = m.finish({m.op("Gather", {m.input("x", {7}, type), m.ints({6, 5, 4, 3, 2, 1, 0})})});
        CHECK(identical(compute(one_node({7}, type), {input})[0], evaluate(reversal, {input})[0]));
    }
}

TEST_CASE_FIXTURE(Host, "a small integer type wraps, and leaves its neighbours alone") {
    define("uint output0(int index) { return index == 1 ? 0x1234u : 1u; }");
    const Array input = random_array({3}, 1, ElementType::Uint8);
    CHECK(compute(one_node({3}, ElementType::Uint8), {input})[0].reals() == Values{1, 0x34, 1});
}

TEST_CASE_FIXTURE(Host, "reads outside a tensor give its edge, and an empty one gives zero") {
    define(R"(
        float output0(int i) {
            float reads[] = {input0(-1, 1), input0(5, -9), input0(0, 0x7fffffff), input0_flat(-3), input0_flat(1 << 30),
                             input1(0, 0) + input1_flat(2) + input2() + float(input0_dim(9))};
            return reads[i];
        })");
    ModelBuilder m;
    const auto x = m.input("x", {2, 3});
    const auto empty = m.input("empty", {0, 2});
    const Model model = keep(m.finish({m.op("Mine", {x, empty, m.scalar(10)})}));
    CHECK(compute(model, {floats({2, 3}, {1, 2, 3, 4, 5, 6}), floats({0, 2}, {})})[0].reals() ==
          Values{2, 4, 3, 1, 6, 11});
}

TEST_CASE_FIXTURE(Host, "the shape function sets several outputs, and free extents compile nothing new") {
    int calls = 0;
    const auto shape = [](void* user, const tp_shape_query* query) -> const char* {
        ++*static_cast<int*>(user);
        if (query->inputs[0].dims[1] == 0) return "a row needs an element";
        query->outputs[0].rank = 1;
        query->outputs[1] = {TP_INT32, 1, {query->inputs[0].dims[0]}};
        return nullptr;
    };
    define(R"(
        int output1(int row) {
            int best = 0;
            for (int i = 1; i < input0_dim(1); ++i) best = input0(row, i) > input0(row, best) ? i : best;
            return best;
        }
        float output0(int row) { return input0(row, output1(row)); })",
           shape, {}, &calls);
    ModelBuilder m;
    const Model model = keep(m.finish(m.op("Mine", {m.input("x", {-1, -1})}, {}, 2)));
    tensorpass::Instance instance = instantiate(model);
    const auto check = [&](int64_t rows, int64_t columns) {
        const Array input = random_array({rows, columns});
        const Values x = input.reals();
        const std::vector<Array> outputs = run(instance, model, {input});
        REQUIRE(outputs[1].type == ElementType::Int32);
        REQUIRE(outputs[1].shape == Shape{rows});
        for (int64_t row = 0; row < rows; ++row) {
            const auto best = std::max_element(x.begin() + row * columns, x.begin() + (row + 1) * columns);
            CHECK(outputs[0].reals()[row] == *best);
            CHECK(outputs[1].reals()[row] == (best - x.begin()) % columns);
        }
    };
    check(24, 28);
    const uint64_t compiled = context.info().programs_compiled;
    check(40, 36);
    CHECK(context.info().programs_compiled == compiled);
    CHECK(calls >= 2);
    check_fails(TP_ERROR_SHAPE, "Mine_0': its shape function refused the inputs (float32 3x0): a row needs an element",
                [&] {
                    run(instance, model, {floats({3, 0}, {})});
                });
    check(3, 5);
}

TEST_CASE_FIXTURE(Host, "attributes reach both functions as numbers, and omitted inputs show") {
    const auto shape = [](void*, const tp_shape_query* query) -> const char* {
        if (query->input_count != 2 || query->inputs[0].type != TP_TYPE_UNKNOWN) return "the first input is present";
        query->outputs[0] = {TP_FLOAT32, 1, {static_cast<int64_t>(query->attributes[2].values[1])}};
        return nullptr;
    };
    define(R"(
        #if !defined(INPUT0_RANK) && INPUT1_RANK == 1
        float output0(int i) {
            return float[](attr_gain, -attr_by_default, attr_sizes(0), attr_sizes_count, attr_taps(9), attr_none(0),
                           attr_none_count, input1(0))[i];
        }
        #endif)",
           shape,
           {{"gain", TP_ATTRIBUTE_FLOAT, 1},
            {"by_default", TP_ATTRIBUTE_INT, 0, -7},
            {"sizes", TP_ATTRIBUTE_INTS},
            {"taps", TP_ATTRIBUTE_FLOATS},
            {"none", TP_ATTRIBUTE_FLOATS}});
    ModelBuilder m;
    const Model model =
        keep(m.finish({m.op("Mine", {m.omitted(), m.reals({42})},
                            {{"gain", -0.25F}, {"sizes", Shape{-3, 8}}, {"taps", std::vector<float>{1, 2.5F}}})}));
    CHECK(compute(model, {})[0].reals() == Values{-0.25, 7, -3, 2, 2.5, 0, 0, 42});
}

TEST_CASE_FIXTURE(Host, "a node with no input runs, and can decide a shape") {
    define("ivec2 output0(int index) { return ivec2(index + 2, 0); }", [](void*, const tp_shape_query* query) {
        query->outputs[0] = {TP_INT64, 1, {2}};
        return static_cast<const char*>(nullptr);
    });
    ModelBuilder m;
    const auto sizes = m.op("Mine", {});
    CHECK(compute(keep(m.finish({m.op("Add", {sizes, m.ints({10, 20})})})), {})[0].reals() == Values{12, 23});
    const Model reshaping = keep(m.finish({m.op("Reshape", {m.random({6}), sizes})}));
    CHECK(compute(reshaping, {})[0].shape == Shape{2, 3});
}

TEST_CASE_FIXTURE(Host, "a sliced run of a custom operator equals a whole one") {
    define("float output0(int index) { return input0_flat(INPUT0_COUNT - 1 - index) * float(index); }");
    const Model model = one_node({300, 1001});
    const Array input = random_array({300, 1001});
    tensorpass::Instance instance = instantiate(model);
    write_inputs(instance, model, {input});
    do {
        instance.advance(0.001F);
    } while (instance.status().running);
    CHECK(identical(read_outputs(instance, model)[0], compute(model, {input})[0]));
}

TEST_CASE_FIXTURE(Host, "a model is refused by name unless its operator is registered and suits its nodes") {
    check_fails(TP_ERROR_UNSUPPORTED, "not registered: 'game:Mine'", [&] { load(one_node({2})); });
    define(kCopy, nullptr, {{"n", TP_ATTRIBUTE_INT, 1}, {"list", TP_ATTRIBUTE_INTS}});
    const auto refuses = [&](tp_status status, const char* text, const std::vector<Attribute>& attributes) {
        check_fails(status, text, [&] { load(one_node({2}, ElementType::Float32, attributes)); });
    };
    refuses(TP_ERROR_BAD_MODEL, "Mine_0': it lacks the required attribute 'n'", {});
    refuses(TP_ERROR_TYPE, "'n' is not one int", {{"n", std::string("1; void main() {}")}});
    refuses(TP_ERROR_TYPE, "'n' is not one int", {{"n", Shape{1}}});
    refuses(TP_ERROR_UNSUPPORTED, "32-bit", {{"n", int64_t{1} << 31}});
    refuses(TP_ERROR_UNSUPPORTED, "'mode' was not declared", {{"n", int64_t{1}}, {"mode", 1.0F}});
    refuses(TP_ERROR_UNSUPPORTED, "limit of 256", {{"n", int64_t{1}}, {"list", Shape(257)}});
    ModelBuilder m;
    const Model wide = keep(m.finish({m.op("Mine", ModelBuilder::Tensors(8, m.input("x", {1})))}));
    check_fails(TP_ERROR_UNSUPPORTED, "8 inputs", [&] { load(wide); });
}

TEST_CASE_FIXTURE(Host, "seven inputs fit, and registering again reaches a model when it is reloaded") {
    ModelBuilder m;
    ModelBuilder::Tensors inputs;
    std::vector<Array> values;
    for (int i = 0; i < 7; ++i) {
        inputs.push_back(m.input(fmt::format("x{}", i), {}));
        values.push_back(floats({}, {std::ldexp(1, i)}));
    }
    const Model model = keep(m.finish({m.op("Mine", inputs)}));
    define(kCopy);
    tensorpass::Model loaded = load(model);
    tensorpass::Instance instance(loaded);
    define(
        "float output0(int i) { return input0() + input1() + input2() + input3() + input4() + input5() + input6(); }");
    CHECK(run(instance, model, values)[0].reals() == Values{1});
    const Bytes file = asset::encode(model);
    loaded.reload({sizeof(tp_model_desc), nullptr, file.data(), file.size()});
    CHECK(run(instance, model, values)[0].reals() == Values{127});
}

TEST_CASE_FIXTURE(Host, "a shape function's impossible answer is refused") {
    const auto refuses = [&](tp_status status, const char* text, tp_shape answer) {
        const auto shape = [](void* user, const tp_shape_query* query) -> const char* {
            query->outputs[0] = *static_cast<const tp_shape*>(user);
            return nullptr;
        };
        define(kCopy, shape, {}, &answer);
        check_fails(status, text, [&] { compute(one_node({1}), {floats({1}, {1})}); });
    };
    refuses(TP_ERROR_SHAPE, "rank 9", {TP_FLOAT32, 9});
    refuses(TP_ERROR_SHAPE, "rank -1", {TP_FLOAT32, -1});
    refuses(TP_ERROR_SHAPE, "[2, -2]", {TP_FLOAT32, 2, {2, -2}});
    refuses(TP_ERROR_TYPE, "element type", {TP_TYPE_UNKNOWN, 0});
    refuses(TP_ERROR_UNSUPPORTED, "Mine_0", {TP_FLOAT32, 2, {INT64_MAX, INT64_MAX}});
}

TEST_CASE_FIXTURE(Host, "GLSL that does not compile gives the node's name and the driver's words") {
    const auto attempt = [&] { compute(one_node({1}), {floats({1}, {1})}); };
    define("float output0(int index) {\n    return misspelt;\n}");
    for (const char* text : {"game.Mine 'Mine_0'", "misspelt"}) check_fails(TP_ERROR_DEVICE, text, attempt);
    define("float result(int index) { return 1.0; }");
    check_fails(TP_ERROR_DEVICE, "output0", attempt);
    monitor.take_problems();  // The driver's debug output repeats the errors.
    define(kCopy);
    CHECK_NOTHROW(attempt());
}

TEST_CASE_FIXTURE(Host, "a bad registration is refused") {
    const auto refuses = [&](const char* text, const std::vector<tp_attribute_desc>& attributes) {
        check_fails(TP_ERROR_INVALID_ARGUMENT, text, [&] { define(kCopy, nullptr, attributes); });
    };
    check_fails(TP_ERROR_INVALID_ARGUMENT, "desc->glsl", [&] { define(nullptr); });
    for (const char* name : {"", "a b", "a__b", "_a", "a_", "\xc3\xa9"}) refuses("GLSL name", {{name}});
    refuses("is null", {{nullptr}});
    refuses("twice", {{"a"}, {"a"}});
    refuses("32-bit int", {{"a", TP_ATTRIBUTE_INT, 0, 0.5}});
    refuses("limit of 64", std::vector<tp_attribute_desc>(65));
    check_fails(TP_ERROR_UNSUPPORTED, "not registered", [&] { load(one_node({2})); });
}
