// Random graphs on the GPU against the CPU. TENSORPASS_RANDOM_GRAPHS=N tries N of them, for a long search.
#include <algorithm>
#include <cstdlib>

#include "editor/importer/arrays/test_case.hpp"
#include "runtime/ir/printer.hpp"
#include "tests/gpu/against_cpu.hpp"
#include "tests/support/property.hpp"

namespace tp::test {
namespace {

/// Grows a graph of tensors of rank four, each operator reading any that came before.
class Grower {
public:
    Grower() : input_{pick(1, 2), pick(1, 9), pick(3, 12), pick(3, 12)} {
        made_.push_back({m_.input("x", input_), input_});
    }

    Model grow(size_t operators) {
        for (int tries = 0; made_.size() <= operators;) {
            const Made from = pick(0, 2) > 0 ? made_.back() : any();
            const TensorIndex tensor = pick(0, 1) == 0 ? compute(from) : move(from);
            const ir::Program program = ops::lower(m_.finish({tensor}), {{input_}});
            const ir::Value& value = program.value(program.outputs[0]);
            if (value.count() <= kMostElements) made_.push_back({tensor, value.shape});
            RC_PRE(++tries < 100);
        }
        return m_.finish({made_.back().tensor, made_[pick(1, std::ssize(made_) - 2)].tensor});
    }

private:
    static constexpr int64_t kMostElements = 20000;

    struct Made {
        TensorIndex tensor;
        Shape shape;
    };

    static const char* one_of(const std::vector<const char*>& names) { return names[pick(0, std::ssize(names) - 1)]; }
    const Made& any() { return made_[pick(0, std::ssize(made_) - 1)]; }

    /// An earlier tensor of this shape, perhaps the same one.
    TensorIndex partner(const Shape& shape) {
        std::vector<Made> alike = made_;
        std::erase_if(alike, [&](const Made& other) { return other.shape != shape; });
        return alike[pick(0, std::ssize(alike) - 1)].tensor;
    }

    static Shape permutation() {
        Shape order{0, 1, 2, 3};
        for (int i = 3; i > 0; --i) std::swap(order[i], order[pick(0, i)]);
        return order;
    }

    TensorIndex convolve(const Made& from, int64_t groups, int64_t channels) {
        const Shape kernel{pick(1, 3), pick(1, 3)};
        const Shape dilations{pick(1, 2), pick(1, 2)};
        const Shape reach{(kernel[0] - 1) * dilations[0], (kernel[1] - 1) * dilations[1]};
        const Shape before{pick(0, reach[0]), pick(0, reach[1])};
        const Shape strides = pick(0, 1) == 0 ? Shape{1, 1} : Shape{pick(1, 3), pick(1, 3)};
        return m_.op("Conv", {from.tensor, m_.random({channels, from.shape[1] / groups, kernel[0], kernel[1]})},
                     {{"group", groups},
                      {"dilations", dilations},
                      {"strides", strides},
                      {"pads", Shape{before[0], before[1], reach[0] - before[0], reach[1] - before[1]}}});
    }

    TensorIndex compute(const Made& from) {
        const TensorIndex x = from.tensor;
        const int64_t channels = from.shape[1];
        const int64_t axis = pick(0, 3);
        Shape along(4, 1);
        along[axis] = from.shape[axis];
        switch (pick(0, 16)) {
            case 0: return convolve(from, 1, pick(1, 12));
            case 1: return convolve(from, channels, channels);
            case 2: return same_conv(m_, x, channels, pick(1, 12), 1);
            case 3:
                return m_.op("ConvTranspose", {x, m_.random({channels, pick(1, 6), pick(1, 4), pick(1, 4)})},
                             {{"strides", Shape{pick(1, 2), pick(1, 3)}}});
            case 4: return m_.op("MatMul", {x, m_.random({from.shape[3], pick(1, 10)})});
            case 5:
                return m_.op("MatMul", {x, m_.op("Transpose", {partner(from.shape)}, {{"perm", Shape{0, 1, 3, 2}}})});
            case 6: return m_.op(one_of({"Relu", "Tanh", "Sigmoid", "Abs", "HardSwish"}), {x});
            case 7: return m_.op(one_of({"Add", "Mul", "Max"}), {x, partner(from.shape)});
            case 8: return m_.op(one_of({"Add", "Mul", "PRelu"}), {x, m_.random(along)});
            case 9: return m_.op("Sub", {x, m_.op(one_of({"ReduceMean", "ReduceMax"}), {x, m_.ints({axis})})});
            case 10: return m_.op("Softmax", {x}, {{"axis", axis}});
            case 11: return m_.op("LayerNormalization", {x, m_.random({from.shape[3]})}, {{"epsilon", 0.1F}});
            case 12:
                return m_.op("InstanceNormalization", {x, m_.random({channels}), m_.random({channels})},
                             {{"epsilon", 0.1F}});
            case 13: return m_.op("CumSum", {x, m_.ints({axis})});
            case 14: return m_.op("TopK", {x, m_.ints({pick(1, from.shape[axis])})}, {{"axis", axis}}, 2)[0];
            case 15: return same_conv(m_, x, channels, pick(8, 20));
            default:
                return m_.op(one_of({"MaxPool", "AveragePool"}), {x},
                             {{"kernel_shape", Shape{3, 2}},
                              {"pads", Shape{1, 0, 1, 1}},
                              {"strides", Shape{pick(1, 2), pick(1, 2)}}});
        }
    }

    TensorIndex move(const Made& from) {
        const TensorIndex x = from.tensor;
        const int64_t axis = pick(0, 3);
        const int64_t extent = from.shape[axis];
        Shape list(8, 0);
        switch (pick(0, 7)) {
            case 0: return m_.op("Transpose", {x}, {{"perm", permutation()}});
            case 1:
                list = permutation();
                for (int64_t& entry : list) entry = from.shape[entry];
                return m_.op("Reshape", {x, m_.ints(list)});
            case 2: {
                const int64_t step = pick(0, 2) == 0 ? -pick(1, 2) : pick(1, 2);
                return m_.op("Slice", {x, m_.ints({step > 0 ? pick(0, extent / 2) : extent - 1}),
                                       m_.ints({step > 0 ? extent : -extent - 1}), m_.ints({axis}), m_.ints({step})});
            }
            case 3: return m_.op("Concat", {x, partner(from.shape)}, {{"axis", axis}});
            case 4:
                list[axis] = pick(0, std::min<int64_t>(extent - 1, 3));
                list[axis + 4] = pick(0, std::min<int64_t>(extent - 1, 3));
                return m_.op("Pad", {x, m_.ints(list)},
                             {{"mode", std::string(one_of({"constant", "edge", "reflect"}))}});
            case 5: return m_.op("Gather", {x, m_.ints({pick(0, extent - 1), -1, 0})}, {{"axis", axis}});
            case 6:
                return m_.op("Resize", {x, m_.omitted(), m_.reals({1, 1, 2, 2})},
                             {{"mode", std::string(one_of({"nearest", "linear"}))}});
            default:
                return m_.op("DepthToSpace", {same_conv(m_, x, from.shape[1], 4 * pick(1, 3), 1)},
                             {{"blocksize", int64_t{2}}, {"mode", std::string(one_of({"DCR", "CRD"}))}});
        }
    }

    Shape input_;
    ModelBuilder m_;
    std::vector<Made> made_;
};

}  // namespace

// The monitor checks each run for hazards, and fills arenas with NaN beforehand.
TEST_CASE("random graphs agree with the CPU") {
    const char* wanted = std::getenv("TENSORPASS_RANDOM_GRAPHS");
    check_property(wanted != nullptr ? std::stoi(wanted) : 12, [] {
        const Model model = Grower().grow(pick(3, 8));
        const std::vector<Array> inputs = random_inputs(model);
        const std::vector<Array> expected = evaluate(model, inputs);
        Variant variant{pick(0, 1) == 0 ? TP_KERNELS_SOFTWARE : TP_KERNELS_HARDWARE, pick(0, 1) == 1};
        for (uint32_t bit = 1; bit <= TP_OPTIMISE_ALIASING; bit *= 2) variant.disabled |= pick(0, 5) == 5 ? bit : 0;
        Rig rig(pick(0, 1) == 0 ? 0 : TP_CONTEXT_MINIMAL_DEVICE);
        tensorpass::Instance instance = instantiate(rig, model, variant);
        const std::vector<Array> actual = run(instance, model, inputs);
        RC_LOG() << plan_report(instance, TP_REPORT_PRIMITIVES);
        for (size_t i = 0; i < expected.size(); ++i)
            RC_ASSERT(importer::compare(actual[i], expected[i], {1e-4}).value_or("") == "");
        RC_ASSERT(rig.monitor.take_problems() == "");
    });
}

}  // namespace tp::test
