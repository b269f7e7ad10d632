// What TFLite's import must do beyond giving right answers, which tests/formats checks against LiteRT.
#include "tests/importer/onnx_syntax.hpp"
#include "tests/importer/tflite_builder.hpp"

namespace tp::test {
namespace {

using Code = fb::BuiltinOperator;
using Type = fb::TensorType;

struct Tflite {
    fb::ModelT file;
    TfliteGraph g{file};

    Model model(const importer::ImportOptions& options = {}) const { return imported(packed(file), options); }
    void refused(Fault fault, const char* text) const {
        check_refused(fault, text, [&] { model(); });
    }
};

TEST_CASE_FIXTURE(Tflite, "a network is transposed only at its ends, and stays quantised") {
    const auto activation = [&](int32_t width) {
        return g.quantised(g.tensor({1, 1, width, 2}, Type::INT8), {0.5F}, -1);
    };
    const auto convolve = [&](int32_t x, int32_t width) {
        return g.op(Code::CONV_2D, {x, g.quantised(g.constant({2, 1, 1, 2}, {1, 0, 1, 1}, Type::INT8), {1, 2}), -1},
                    {activation(width)}, fb::Conv2DOptionsT{.stride_w = 1, .stride_h = 1});
    };
    const int32_t x = g.graph.inputs.emplace_back(activation(1));
    const int32_t sum =
        g.op(Code::ADD, {convolve(x, 1), g.quantised(g.constant({2}, {2, 4}, Type::INT8), {0.5F})}, {activation(1)});
    g.output(convolve(
        g.op(Code::PAD, {sum, g.constant({4, 2}, {0, 0, 0, 0, 1, 0, 0, 0}, Type::INT32)}, {activation(2)}), 2));
    const Model converted = model();
    CHECK(std::ranges::count(converted.main().operators, "Transpose", &Operator::type) == 2);
    for (const Operator& op : converted.main().operators)
        CHECK(converted.tensors[op.outputs[0]].type == ElementType::Int8);
    // The reals are 1, 2; then 1, 6; then 2, 8; and then 2, 20 after a pixel of zeros.
    CHECK(evaluate(converted, {Array::from_integers(ElementType::Int8, {1, 1, 1, 2}, {1, 3})})[0].integers() ==
          Shape{-1, -1, 3, 39});
}

TEST_CASE_FIXTURE(Tflite, "a variable tensor becomes a state pair, after the model's own inputs and outputs") {
    const int32_t x = g.input({1, 1});
    const int32_t state = g.variable({1, 1});
    g.output(g.op(Code::RNN, {x, g.constant({1, 1}, {2}), g.constant({1, 1}, {3}), g.constant({1}, {1}), state},
                  {g.tensor({1, 1})}));
    const Model converted = model();
    CHECK(converted.settings.state_pairs == std::vector<StatePair>{{"t1_out", "t1"}});
    for (const Array& output : evaluate(converted, {floats({1, 1}, {5}), floats({1, 1}, {10})}))
        check_values(output, {41});
}

TEST_CASE_FIXTURE(Tflite, "a resource variable has its initial value in the first run only") {
    const auto handle = [](TfliteGraph& in) {
        return in.op(Code::VAR_HANDLE, {}, {in.tensor({}, Type::RESOURCE)},
                     fb::VarHandleOptionsT{.shared_name = "total"});
    };
    TfliteGraph start(file);
    start.op(Code::ASSIGN_VARIABLE, {handle(start), start.constant({1}, {100})}, {});
    g.op(Code::CALL_ONCE, {}, {}, fb::CallOnceOptionsT{.init_subgraph_index = 1});
    const int32_t total =
        g.op(Code::ADD, {g.op(Code::READ_VARIABLE, {handle(g)}, {g.tensor({1})}), g.input({1})}, {g.tensor({1})});
    g.op(Code::ASSIGN_VARIABLE, {handle(g), g.output(total)}, {});
    const Model converted = model();
    std::vector<Array> values(3, floats({1}, {0}));
    for (const double expected : {107, 114}) {
        values[0] = floats({1}, {7});
        values = evaluate(converted, values);
        check_values(values[0], {expected});
    }
}

TEST_CASE_FIXTURE(Tflite, "operators with no conversion are refused by name together, unless nothing needs them") {
    const int32_t x = g.input({2});
    const int32_t first = g.op(Code::ABS, {x}, {g.tensor({2})});
    g.output(g.custom("MaxUnpooling2D", {g.op(Code::SEGMENT_SUM, {first, first}, {g.tensor({2})})}, {g.tensor({2})}));
    refused(Fault::Unsupported, "tflite.SEGMENT_SUM: the operator is not supported");
    refused(Fault::Unsupported, "--custom-op tflite:MaxUnpooling2D");
    check_values(evaluate(model({.fitting = {.outputs = {"t1"}}}), {floats({2}, {-1, 2})})[0], {1, 2});
}

TEST_CASE_FIXTURE(Tflite, "a damaged file is refused, and so is one that would expand without end") {
    const int32_t weights = g.constant({4}, {1});
    g.output(g.op(Code::ADD, {g.input({4}), weights}, {g.tensor({4})}));
    SUBCASE("cut short") {
        const std::string bytes = packed(file);
        check_refused(Fault::BadModel, "cut short", [&] { imported(bytes.substr(0, bytes.size() / 2)); });
    }
    SUBCASE("too little data") {
        g[weights].shape = {5};
        refused(Fault::BadModel, "has 16 bytes, but float32 5 takes 20");
    }
    SUBCASE("data past the end") {
        file.buffers[1]->offset = 1000000;
        refused(Fault::BadModel, "at offset 1000000");
    }
    SUBCASE("an index out of range") {
        g.graph.operators[0]->inputs[0] = 9;
        refused(Fault::BadModel, "tensor 9 of 3");
    }
    SUBCASE("a huge sparse tensor") {
        g[weights].shape = {1 << 14, 1 << 14};
        g[weights].sparsity = std::make_unique<fb::SparsityParametersT>();
        refused(Fault::Unsupported, "past the limit");
    }
    SUBCASE("a subgraph that calls itself") {
        g.op(Code::IF, {weights, weights}, {g.tensor({4})});
        refused(Fault::Unsupported, "nest past the limit");
    }
}

}  // namespace
}  // namespace tp::test
