// Compares operators that lower to chains of passes with the CPU evaluator, on the minimal device.
#include "tests/ops/single_operator.hpp"
#include "tests/support/rig.hpp"

namespace tp::test {
namespace {

using enum ElementType;
using namespace std::string_literals;

void check_on_gpu(const Rig& rig, const Single& single) {
    INFO(single.type);
    const Model model = single.open_model();
    tensorpass::Instance instance = rig.instantiate(model);
    check_close(run(instance, model, single.inputs), evaluate(model, single.inputs));
}

/// Returns a bidirectional recurrent operator with all its optional inputs.
Single recurrent(const std::string& type, int64_t gates, int64_t steps, int64_t batch) {
    Single single{21, type, {}, {{"direction", "bidirectional"s}}, gates == 4 ? 3U : 2U};
    const auto add = [&](const Shape& shape) { single.inputs.push_back(random_array(shape, single.inputs.size())); };
    for (const Shape& shape : {Shape{steps, batch, 2}, {2, gates * 3, 2}, {2, gates * 3, 3}, {2, gates * 6}})
        add(shape);
    Shape lengths{steps + 9, 2, -1};
    lengths.resize(batch);
    single.inputs.push_back(Array::from_integers(Int32, {batch}, lengths));
    add({2, batch, 3});
    if (gates == 4) {
        add({2, batch, 3});
        add({2, 9});
    }
    return single;
}

}  // namespace

TEST_SUITE("slow") {
    TEST_CASE("recurrent cells run with all their inputs, and with no steps or no rows") {
        const Rig rig(TP_CONTEXT_MINIMAL_DEVICE);
        for (const Shape& size : {Shape{4, 3}, {0, 3}, {4, 0}}) {
            check_on_gpu(rig, recurrent("LSTM", 4, size[0], size[1]));
            check_on_gpu(rig, recurrent("GRU", 3, size[0], size[1]));
        }
    }

    TEST_CASE("sorts, scans and scatters run, with indices out of range") {
        const Rig rig(TP_CONTEXT_MINIMAL_DEVICE);
        const Array x = random_array({70, 3});
        check_on_gpu(rig, {21, "TopK", {x, int64s({9})}, {{"axis", int64_t{0}}}, 2});
        check_on_gpu(rig, {21, "CumSum", {x, int64s({0})}});
        const Array indices = random_array({50, 1}, 2, Int64);
        check_on_gpu(rig, {21, "ScatterND", {x, indices, random_array({50, 3})}, {{"reduction", "add"s}}});
    }

    TEST_CASE("BitCast and quantising are exact in a shader") {
        const Rig rig;
        for (const auto& [real, bits] : {std::pair{Float16, Int16}, {Float32, Uint32}, {Float64, Int64}}) {
            const Single there{26, "BitCast", {random_array({9}, 1, real)}, {{"to", static_cast<int64_t>(bits)}}};
            check_on_gpu(rig, there);
            check_on_gpu(rig, {26, "BitCast", {there.result()}, {{"to", static_cast<int64_t>(real)}}});
        }
        Values ties;
        for (int i = 0; i < 255; ++i) ties.push_back((i + 0.5) * 0.037F);
        check_on_gpu(rig, {21, "QuantizeLinear", {row(ties), floats({}, {0.037})}});
    }
}

}  // namespace tp::test
