// Random graphs on the GPU against the CPU. TENSORPASS_RANDOM_GRAPHS=N tries N of them, for a long search.
#include <algorithm>
#include <cstdlib>

#include "runtime/ir/printer.hpp"
#include "tests/gpu/against_cpu.hpp"

namespace tp::test {
namespace {

/// Grows a graph of tensors of rank four, each operator reading any that came before.
class Grower {
public:
    explicit Grower(uint32_t seed) : random_(seed), input_{pick(1, 2), pick(1, 9), pick(3, 12), pick(3, 12)} {
        made_.push_back({m_.input("x", input_), input_});
    }

    Model grow(size_t operators) {
        while (made_.size() <= operators) {
            const Made from = pick(0, 2) > 0 ? made_.back() : any();
            const TensorIndex tensor = pick(0, 1) == 0 ? compute(from) : move(from);
            const ir::Program program = ops::lower(m_.finish({tensor}), {{input_}});
            const ir::Value& value = program.value(program.outputs[0]);
            if (value.count() <= kMostElements) made_.push_back({tensor, value.shape});
        }
        return m_.finish({made_.back().tensor, made_[pick(1, std::ssize(made_) - 2)].tensor});
    }

    Variant variant() {
        const auto kernels = pick(0, 1) == 0 ? TP_KERNELS_SOFTWARE : TP_KERNELS_HARDWARE;
        return {kernels, pick(0, 1) == 0, pick(0, 2) == 0 ? 1U << pick(0, 4) : 0};
    }

private:
    static constexpr int64_t kMostElements = 20000;

    struct Made {
        TensorIndex tensor;
        Shape shape;
    };

    int64_t pick(int64_t low, int64_t high) { return low + static_cast<int64_t>(random_() % (high - low + 1)); }
    const char* one_of(const std::vector<const char*>& names) { return names[random_() % names.size()]; }
    const Made& any() { return made_[random_() % made_.size()]; }

    /// An earlier tensor of this shape, perhaps the same one.
    TensorIndex partner(const Shape& shape) {
        for (;;) {
            if (const Made& other = any(); other.shape == shape) return other.tensor;
        }
    }

    Shape permutation() {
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
        switch (pick(0, 11)) {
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

    std::mt19937 random_;
    Shape input_;
    ModelBuilder m_;
    std::vector<Made> made_;
};

}  // namespace

TEST_CASE("random graphs agree with the CPU") {
    const char* wanted = std::getenv("TENSORPASS_RANDOM_GRAPHS");
    const uint32_t count = wanted != nullptr ? std::stoul(wanted) : 12;
    Rig rig;
    for (uint32_t seed = 0; seed < count; ++seed) {
        Grower grower(seed);
        const Model model = grower.grow(7);
        INFO("seed ", seed, "\n", ir::to_text(ops::lower(model, {{fixed_shape(model.tensors[0]).value()}})));
        check_against_cpu(rig, model, {grower.variant()}, "", 1e-4);
    }
}

}  // namespace tp::test
