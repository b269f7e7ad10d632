// Quantised and float16 tensors must be folded at import, stay small on the GPU, and give the same results as the
// unfolded operators.
#include "editor/importer/edits/fold_quantisation.hpp"
#include "editor/importer/edits/precision.hpp"
#include "runtime/model/quantisation.hpp"
#include "tests/gpu/against_cpu.hpp"
#include "tests/ops/single_operator.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/scratch.hpp"

namespace tp::test {
namespace {

using enum ElementType;
using Precision = Shrinking::Precision;

Model folded(Model model) {
    importer::Expansion expansion;
    importer::fold_quantisation(model, {}, expansion);
    validate(model);
    return model;
}

TensorIndex quantise_and_dequantise(ModelBuilder& m, TensorIndex x, double scale, int64_t zero,
                                    ElementType type = Uint8) {
    const TensorIndex step = m.scalar(scale);
    const TensorIndex point = m.constant(Array::from_integers(type, {}, {zero}));
    return m.op("DequantizeLinear", {m.op("QuantizeLinear", {x, step, point}), step, point});
}

/// Returns dequantised random weights. The scales are powers of two, so every result is exact however it is computed.
TensorIndex weights(ModelBuilder& m, const Shape& shape, int64_t axis) {
    Values scales(shape[axis]);
    for (size_t i = 0; i < scales.size(); ++i) scales[i] = i % 2 == 0 ? 0x1p-7 : 0x1p-8;
    return m.op("DequantizeLinear", {m.random(shape, Int8), m.reals(scales)}, {{"axis", axis}});
}

Model shrunk(const Model& model, const Shrinking& shrinking, std::vector<std::string>* notes = nullptr) {
    const std::vector<Array> inputs = random_inputs(model);
    const std::vector<importer::Activation> activations = importer::find_activations(model, inputs);
    std::vector<importer::Range> ranges(activations.size());
    for (size_t i = 0; i < ranges.size(); ++i) {
        Model cut = model;
        cut.graphs[0].outputs = {activations[i].tensor};
        ranges[i].include(evaluate(cut, inputs)[0]);
    }
    importer::LowPrecisionModel reduced = importer::reduce_precision(model, shrinking, activations, ranges);
    if (notes != nullptr) *notes = reduced.notes;
    return reduced.model;
}

int64_t count_of(const Model& model, ElementType type) {
    return std::ranges::count(model.tensors, type, &Tensor::type);
}

TEST_CASE("Quantize-Dequantize pairs fold into the tensor table, and give the same values on the GPU") {
    Rig rig(TP_CONTEXT_MINIMAL_DEVICE);
    for (const ElementType type : {Uint8, Int8, Int16}) {
        CAPTURE(type);
        const Model model = x_to_y({1, 5, 6, 7}, [&](ModelBuilder& m, TensorIndex x) {
            const auto quantised = [&](TensorIndex t, double scale) {
                return quantise_and_dequantise(m, t, scale, 37, type);
            };
            const TensorIndex a = quantised(
                m.op("Conv", {quantised(x, 0x1p-6), weights(m, {6, 5, 3, 3}, 0)}, {{"pads", Shape(4, 1)}}), 0x1p-4);
            const TensorIndex b = quantised(
                m.op("Conv", {a, weights(m, {6, 1, 3, 3}, 0)}, {{"pads", Shape(4, 1)}, {"group", int64_t{6}}}), 0x1p-4);
            const TensorIndex joined =
                quantised(m.op("Concat", {a, quantised(m.op("Add", {a, b}), 0x1p-3)}, {{"axis", int64_t{1}}}), 0x1p-3);
            const TensorIndex up = quantised(m.op("ConvTranspose", {joined, weights(m, {12, 3, 2, 2}, 1)}), 0x1p-2);
            return quantised(m.op("MatMul", {quantised(m.op("Transpose", {up}), 0x1p-2), weights(m, {1, 9}, 1)}),
                             0x1p-2);
        });
        const Model small = folded(model);
        CHECK(std::ranges::none_of(small.main().operators,
                                   [](const Operator& op) { return op.type.ends_with("Linear"); }));
        CHECK(identical(evaluate(small, random_inputs(model))[0], evaluate(model, random_inputs(model))[0]));
        for (const Variant& variant : kTwoVariants) {
            tensorpass::Instance instance = instantiate(rig, small, variant);
            CHECK(identical(run(instance, small, random_inputs(model))[0], evaluate(model, random_inputs(model))[0]));
        }
    }
}

TEST_CASE("one requantisation after another keeps both") {
    const Model model = x_to_y({4}, [](ModelBuilder& m, TensorIndex x) {
        return quantise_and_dequantise(m, quantise_and_dequantise(m, x, 0.25, 0), 1, 0);
    });
    CHECK(evaluate(folded(model), {row({0.6, 1.4, -3, 100})})[0].reals() == Values{0, 2, 0, 64});
}

TEST_CASE("long sums of quantised values are exact past the precision of float32") {
    Rig rig;
    constexpr int64_t kDepth = 4099;
    ModelBuilder m;
    const Array full = Array::from_integers(Uint8, {kDepth, 5}, std::vector<int64_t>(kDepth * 5, 255));
    const Model model = m.finish({m.op("MatMulInteger", {m.input("x", {3, kDepth}, Uint8), m.constant(full)})});
    tensorpass::Instance instance = rig.instantiate(model);
    const Array x = Array::from_integers(Uint8, {3, kDepth}, std::vector<int64_t>(kDepth * 3, 253));
    CHECK(run(instance, model, {x})[0].integers() == std::vector<int64_t>(15, kDepth * 255 * 253));
    CHECK(contains(plan_report(instance), "matmul"));
    CHECK(rig.context.info().weight_bytes <= kDepth * 8);
}

TEST_CASE("a host copies quantised or real values") {
    const Rig rig;
    const Model model = folded(x_to_y(
        {3},
        [](ModelBuilder& m, TensorIndex x) {
            const TensorIndex real =
                m.op("DequantizeLinear", {x, m.scalar(0.5), m.constant(Array::from_integers(Uint8, {}, {10}))});
            return m.op("QuantizeLinear",
                        {m.op("Neg", {real}), m.scalar(0.25), m.constant(Array::from_integers(Int8, {}, {-4}))});
        },
        Uint8));
    tensorpass::Instance instance = rig.instantiate(model);
    instance.write("x", std::vector<float>{1.25F, -9, 40});
    instance.enqueue();
    CHECK(instance.read<float>("y") == std::vector<float>{-1, 5, -31});
    CHECK(instance.read<int8_t>("y") == std::vector<int8_t>{-8, 16, -128});
    instance.write("x", std::vector<uint8_t>{11, 10, 0});
    instance.enqueue();
    CHECK(instance.read<float>("y") == std::vector<float>{-0.5, 0, 5});
}

TEST_CASE("scales and zero points that cannot be right are refused, naming the tensor") {
    const auto refused = [](const std::string& text, const Array& scales, const Array& zeros) {
        ModelBuilder m;
        const Model model = m.finish(
            {m.op("DequantizeLinear", {m.input("stored", {2, 3}, Uint8), m.constant(scales), m.constant(zeros)})});
        check_refused(Fault::BadModel, "tensor 'stored' " + text, [&] { folded(model); });
    };
    const Array zero = Array::from_integers(Uint8, {}, {0});
    refused("has the scale 0", floats({}, {0}), zero);
    refused("has the scale -1", row({1, -1, 1}), zero);
    refused("has a scale that is not finite", floats({}, {INFINITY}), zero);
    refused("has 2 scales, where its quantisation needs 3", row({1, 1}), zero);
    refused("has the zero point -1", floats({}, {1}), Array::from_integers(Int8, {}, {-1}));
}

TEST_CASE("weights of four bits are read as ONNX Runtime packs them") {
    Rig rig;
    ModelBuilder m;
    // There are two columns of 16 quantised values: 0 to 15, and all 3.
    const Array packed = Array::from_integers(
        Uint8, {2, 1, 8},
        {0x10, 0x32, 0x54, 0x76, 0x98, 0xba, 0xdc, 0xfe, 0x33, 0x33, 0x33, 0x33, 0x33, 0x33, 0x33, 0x33});
    const TensorIndex y =
        m.op("MatMulNBits",
             {m.input("x", {1, 15}), m.constant(packed), m.reals({0.5, -2}),
              m.constant(Array::from_integers(Uint8, {2}, {1, 5}))},
             {{"K", int64_t{15}}, {"N", int64_t{2}}, {"bits", int64_t{4}}, {"block_size", int64_t{16}}});
    Model model = m.finish({y});
    model.graphs[0].operators[0].domain = "com.microsoft";
    tensorpass::Instance instance = rig.instantiate(model);
    CHECK(run(instance, model, {floats({1, 15}, Values(15, 1))})[0].reals() == Values{45, 60});
}

TEST_CASE("a shrunk model is as small on the GPU as in its asset, and runs as on the CPU") {
    const Model model = x_to_y({1, 64, 12, 12}, [](ModelBuilder& m, TensorIndex x) {
        const TensorIndex hidden = m.op("Relu", {same_conv(m, x, 64, 64)});
        return same_conv(m, m.op("Pad", {hidden, m.ints({0, 0, 1, 1, 0, 0, 1, 1})}), 64, 4, 1);
    });
    struct Case {
        Precision precision;
        double bytes;
        double error;
    };
    for (const Case& each : {Case{Precision::Float16, 0.52, 1e-3},
                             {Precision::Int8Weights, 0.27, 0.02},
                             {Precision::Int4Weights, 0.17, 0.2},
                             {Precision::Int8, 0.27, 0.03}}) {
        CAPTURE(each.precision);
        const Model small = shrunk(model, {each.precision});
        const double most = each.bytes * static_cast<double>(model.blob.size());
        CHECK(static_cast<double>(small.blob.size()) < most);
        check_close(evaluate(small, random_inputs(model)), evaluate(model, random_inputs(model)), each.error);
        for (const Variant& variant : kTwoVariants) {
            const Rig rig;
            tensorpass::Instance instance = instantiate(rig, small, variant);
            // A low-precision activation that lies near a tie may round either way.
            const bool rounds = each.precision == Precision::Float16 || each.precision == Precision::Int8;
            check_close(run(instance, small, random_inputs(model)), evaluate(small, random_inputs(model)),
                        rounds ? each.error / 5 : 2e-5);
            CHECK(static_cast<double>(rig.context.info().weight_bytes) < most);
        }
    }
}

TEST_CASE("what would overflow float16, or is to be kept, stays in float32") {
    const auto scaled = [](double factor) {
        return x_to_y({2, 16}, [&](ModelBuilder& m, TensorIndex x) {
            const TensorIndex hidden = m.op("Mul", {m.op("MatMul", {x, m.random({16, 16})}), m.scalar(factor)});
            return m.op("MatMul", {hidden, m.constant(floats({16, 16}, Values(256, factor)))});
        });
    };
    std::vector<std::string> notes;
    CHECK(count_of(shrunk(scaled(2), {Precision::Float16}, &notes), Float16) == 3);
    CHECK(notes.empty());
    CHECK(count_of(shrunk(scaled(1e5), {Precision::Float16}, &notes), Float16) == 1);
    REQUIRE(notes.size() == 2);
    check_mentions(notes[0], "could overflow float16");
    CHECK(count_of(shrunk(scaled(2), {Precision::Float16, "", {"MatMul_2"}}), Float16) == 1);
    check_refused(Fault::UnknownName, "no operator is named 'Conv'", [&] {
        shrunk(scaled(2), {Precision::Float16, "", {"Conv"}});
    });
}

}  // namespace
}  // namespace tp::test
