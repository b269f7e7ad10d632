#include "tests/gpu/random_graph.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "runtime/kernels/devices/variants.hpp"
#include "runtime/model/error.hpp"

namespace tp::test {
namespace {

using enum ElementType;

/// A tensor with more elements than this is discarded, which keeps a case quick.
constexpr int64_t kMostElements = 20000;

constexpr auto kProfiles = std::to_array<std::pair<tp_kernel_set, kernels::Profile>>({
    {TP_KERNELS_SOFTWARE, kernels::Profile::Software},
    {TP_KERNELS_UNKNOWN, kernels::Profile::Unknown},
    {TP_KERNELS_AMD, kernels::Profile::Amd},
    {TP_KERNELS_INTEL, kernels::Profile::Intel},
    {TP_KERNELS_NVIDIA, kernels::Profile::Nvidia},
    {TP_KERNELS_MOBILE, kernels::Profile::Mobile},
});

/// A tensor is also discarded if its largest magnitude lies outside this range. Rounding errors would otherwise be
/// amplified, or be all that is left after a cancellation, and a correct run could miss the tolerance.
constexpr double kLeastMagnitude = 0.05;
constexpr double kMostMagnitude = 20;

/// Random choices. C++ leaves the order of a call's arguments open, so each call may have only one argument that makes
/// choices; otherwise a seed would give different graphs with different compilers. A braced list is evaluated in order.
class Dice {
public:
    explicit Dice(uint64_t seed) : engine_(seed) {}

    /// Uniform in the inclusive range.
    int64_t pick(int64_t low, int64_t high) { return low + static_cast<int64_t>(engine_() % (high - low + 1)); }

    bool one_in(int64_t count) { return pick(1, count) == 1; }

    template <typename T>
    T one_of(const std::vector<T>& options) {
        return options[pick(0, std::ssize(options) - 1)];
    }

private:
    std::mt19937_64 engine_;
};

/// Grows a graph of tensors of rank four, in which an operator may read any earlier tensor.
class Grower {
public:
    /// The graph must work at each of the input shapes. The extents in which they differ are declared free.
    Grower(Dice& dice, const std::vector<Shape>& shapes) : dice_(dice) {
        Shape declared = shapes[0];
        for (const Shape& shape : shapes) {
            inputs_.push_back(random_array(shape));
            for (size_t axis = 0; axis < shape.size(); ++axis) {
                if (shape[axis] != declared[axis]) declared[axis] = -1;
            }
        }
        made_.push_back({m_.input("x", declared), shapes});
    }

    /// Adds `count` random operations of one or more operators each. The outputs are the last and one other.
    Model grow(size_t count) {
        while (made_.size() <= count) {
            const ModelBuilder before = m_;
            const Made from = dice_.one_in(3) ? dice_.one_of(made_) : made_.back();
            const int64_t kind = dice_.pick(0, 2);
            const TensorIndex tensor = kind == 0 ? product(from) : kind == 1 ? arithmetic(from) : movement(from);
            if (!keep(tensor)) m_ = before;
        }
        return m_.finish({made_.back().tensor, made_[pick(1, std::ssize(made_) - 2)].tensor});
    }

private:
    struct Made {
        TensorIndex tensor;
        /// Its shape for each input shape.
        std::vector<Shape> shapes;

        int64_t least_extent(int64_t axis) const { return std::min(shapes.front()[axis], shapes.back()[axis]); }
    };

    int64_t pick(int64_t low, int64_t high) { return dice_.pick(low, high); }
    std::string one_of(const std::vector<std::string>& names) { return dice_.one_of(names); }

    /// Evaluates a new tensor at each input shape, and keeps it if it is valid and within the limits for all of them.
    bool keep(TensorIndex tensor) {
        const Model model = m_.finish({tensor});
        Made made{tensor};
        for (const Array& input : inputs_) {
            try {
                const ir::Program program = ops::lower(model, {{input.shape, input}});
                if (program.value(program.outputs[0]).count() > kMostElements) return false;
                const Array result = ir::Evaluator(program).evaluate(program.outputs[0]);
                double largest = 0;
                for (const double value : result.reals()) largest = std::max(largest, std::abs(value));
                if (largest < kLeastMagnitude || largest > kMostMagnitude) return false;
                made.shapes.push_back(result.shape);
            } catch (const Error& error) {
                // Weights that were made for one shape need not fit the other.
                if (error.fault() != Fault::Shape || &input == &inputs_.front()) throw;
                return false;
            }
        }
        made_.push_back(std::move(made));
        return true;
    }

    /// Picks a tensor that has the same shapes as `like`. It may be that very tensor.
    TensorIndex partner(const Made& like) {
        std::vector<Made> alike = made_;
        std::erase_if(alike, [&](const Made& other) { return other.shapes != like.shapes; });
        return dice_.one_of(alike).tensor;
    }

    Shape permutation() {
        Shape order{0, 1, 2, 3};
        for (int i = 3; i > 0; --i) std::swap(order[i], order[pick(0, i)]);
        return order;
    }

    /// Makes weights in float32, float16 or int8. They are scaled so that a sum of `depth` products stays near 1.
    TensorIndex weights(const Shape& shape, int64_t depth) {
        const double scale = 2 / std::sqrt(static_cast<double>(depth));
        switch (pick(0, 5)) {
            case 0: return m_.op("DequantizeLinear", {m_.random(shape, Int8), m_.scalar(scale / 100)});
            case 1:
                return m_.op("Mul",
                             {m_.op("Cast", {m_.random(shape, Float16)}, {{"to", int64_t{1}}}), m_.scalar(scale)});
            default: return m_.op("Mul", {m_.random(shape), m_.scalar(scale)});
        }
    }

    /// A convolution that is padded to keep the extents, before any stride.
    TensorIndex convolve(const Made& from, int64_t groups, int64_t channels, const Shape& kernel, bool strided) {
        const Shape dilations = strided ? Shape{pick(1, 2), pick(1, 2)} : Shape{1, 1};
        const Shape strides = strided ? Shape{pick(1, 3), pick(1, 3)} : Shape{1, 1};
        const Shape span{(kernel[0] - 1) * dilations[0], (kernel[1] - 1) * dilations[1]};
        const Shape before{pick(0, span[0]), pick(0, span[1])};
        const int64_t inputs = from.shapes[0][1] / groups;
        return m_.op("Conv",
                     {from.tensor, weights({channels, inputs, kernel[0], kernel[1]}, inputs * kernel[0] * kernel[1]),
                      m_.random({channels})},
                     {{"group", groups},
                      {"dilations", dilations},
                      {"strides", strides},
                      {"pads", Shape{before[0], before[1], span[0] - before[0], span[1] - before[1]}}});
    }

    /// Convolutions and matrix products, whose kernels ask for layouts and take epilogues.
    TensorIndex product(const Made& from) {
        const TensorIndex x = from.tensor;
        const Shape& shape = from.shapes[0];
        const Shape kernel{pick(1, 3), pick(1, 3)};
        const bool strided = dice_.one_in(2);
        const int64_t channels = pick(1, 12);
        switch (pick(0, 7)) {
            case 0: return convolve(from, 1, channels, kernel, strided);
            case 1: return convolve(from, shape[1], shape[1], kernel, strided);
            case 2: return convolve(from, shape[1] % 2 == 0 ? 2 : 1, 8 * pick(1, 2), kernel, strided);
            case 3: return convolve(from, 1, channels, {1, 1}, false);
            // Winograd's method applies to this one if the input's channels are a multiple of four too.
            case 4: return convolve(from, 1, 4 * pick(1, 5), {3, 3}, false);
            case 5: {
                const TensorIndex filters = weights({shape[1], pick(1, 6), pick(1, 4), pick(1, 4)}, 4 * shape[1]);
                return m_.op("ConvTranspose", {x, filters}, {{"strides", Shape{pick(1, 2), pick(1, 3)}}});
            }
            case 6: return m_.op("MatMul", {x, weights({shape[3], channels}, shape[3])});
            default: return m_.op("MatMul", {x, m_.op("Transpose", {partner(from)}, {{"perm", Shape{0, 1, 3, 2}}})});
        }
    }

    /// Elementwise operators and reductions, which fuse with their neighbours.
    TensorIndex arithmetic(const Made& from) {
        const TensorIndex x = from.tensor;
        const Shape& shape = from.shapes[0];
        const int64_t axis = pick(0, 3);
        const std::string binary = one_of({"Add", "Mul", "Max"});
        Shape along(4, 1);
        along[axis] = shape[axis];
        switch (pick(0, 11)) {
            case 0:
            case 1: return m_.op(one_of({"Relu", "Tanh", "Sigmoid", "Abs", "HardSwish"}), {x});
            case 2:
            case 3: return m_.op(binary, {x, partner(from)});
            case 4: return m_.op(dice_.one_in(3) ? "PRelu" : binary, {x, m_.random(along)});
            case 5: return m_.op("Sub", {x, m_.op(one_of({"ReduceMean", "ReduceMax"}), {x, m_.ints({axis})})});
            case 6: return m_.op("Softmax", {x}, {{"axis", axis}});
            case 7: return m_.op("LayerNormalization", {x, m_.random({shape[3]})}, {{"epsilon", 0.1F}});
            case 8:
                return m_.op("InstanceNormalization", {x, m_.random({shape[1]}), m_.random({shape[1]})},
                             {{"epsilon", 0.1F}});
            case 9: return m_.op("CumSum", {x, m_.ints({axis})});
            case 10: return m_.op("TopK", {x, m_.ints({pick(1, from.least_extent(axis))})}, {{"axis", axis}}, 2)[0];
            default: {
                const Shape strides{pick(1, 2), pick(1, 2)};
                return m_.op(one_of({"MaxPool", "AveragePool"}), {x},
                             {{"kernel_shape", Shape{3, 2}}, {"pads", Shape{1, 0, 1, 1}}, {"strides", strides}});
            }
        }
    }

    /// Operators that move elements, and so change which layout suits a tensor.
    TensorIndex movement(const Made& from) {
        const TensorIndex x = from.tensor;
        const int64_t axis = pick(0, 3);
        const int64_t extent = from.least_extent(axis);
        switch (pick(0, 7)) {
            case 0: return m_.op("Transpose", {x}, {{"perm", permutation()}});
            case 1: return m_.op("Reshape", {x, m_.op("Gather", {m_.op("Shape", {x}), m_.ints(permutation())})});
            case 2: {
                const int64_t step = dice_.one_in(3) ? -pick(1, 2) : pick(1, 2);
                return m_.op("Slice", {x, m_.ints({step > 0 ? pick(0, extent / 2) : -1}),
                                       m_.ints({step > 0 ? INT32_MAX : INT32_MIN}), m_.ints({axis}), m_.ints({step})});
            }
            case 3: return m_.op("Concat", {x, partner(from)}, {{"axis", axis}});
            case 4: {
                Shape pads(8, 0);
                for (const int64_t end : {axis, axis + 4}) pads[end] = pick(0, std::min<int64_t>(extent - 1, 3));
                return m_.op("Pad", {x, m_.ints(pads)}, {{"mode", one_of({"constant", "edge", "reflect"})}});
            }
            case 5: return m_.op("Gather", {x, m_.ints({pick(0, extent - 1), -1, 0})}, {{"axis", axis}});
            case 6:
                return m_.op("Resize", {x, m_.omitted(), m_.reals({1, 1, 2, 2})},
                             {{"mode", dice_.one_in(2) ? std::string("nearest") : std::string("linear")}});
            default: {
                const TensorIndex deep = convolve(from, 1, 4 * pick(1, 3), {1, 1}, false);
                return m_.op("DepthToSpace", {deep},
                             {{"blocksize", int64_t{2}}, {"mode", std::string(dice_.one_in(2) ? "DCR" : "CRD")}});
            }
        }
    }

    Dice& dice_;
    /// One input for each shape.
    std::vector<Array> inputs_;
    ModelBuilder m_;
    std::vector<Made> made_;
};

/// Names the free extents, perhaps reserves them, and adds the shapes at which their lengths are extreme.
void add_lengths(RandomGraph& graph, Dice& dice) {
    const Shape first = graph.shapes[0];
    const Shape second = graph.shapes[1];
    const bool reserves = dice.one_in(2);
    Shape full = first;
    Shape ones = first;
    std::vector<std::string> symbols(first.size());
    std::vector<size_t> free_axes;
    for (size_t axis = 0; axis < first.size(); ++axis) {
        if (first[axis] == second[axis]) continue;
        free_axes.push_back(axis);
        symbols[axis] = fmt::format("axis{}", axis);
        full[axis] = std::max(first[axis], second[axis]) + dice.pick(0, 2);
        ones[axis] = 1;
        if (reserves) graph.reservations.push_back({symbols[axis], full[axis]});
    }
    graph.model = with_symbols(graph.model, 0, symbols);
    Shape one = second;
    one[dice.one_of(free_axes)] = 1;
    Shape empty = second;
    empty[dice.one_of(free_axes)] = 0;
    graph.shapes.insert(graph.shapes.end(), {one, empty, full, ones});
}

/// Prints the kinds of attribute that the generator uses.
std::string attribute_text(const AttributeValue& value) {
    if (const auto* number = std::get_if<int64_t>(&value)) return fmt::to_string(*number);
    if (const auto* number = std::get_if<float>(&value)) return fmt::to_string(*number);
    if (const auto* list = std::get_if<Shape>(&value)) return fmt::format("{}", *list);
    return std::get<std::string>(value);
}

/// Prints a tensor's name. For a constant it prints the values if they are int64, and otherwise the type and shape.
std::string tensor_text(const Model& model, TensorIndex index) {
    const Tensor& tensor = model.tensors[index];
    if (tensor.kind != TensorKind::Initializer) return tensor.name;
    const Array values{tensor.type, fixed_shape(tensor).value(), model.blob.slice(tensor.offset, tensor.size)};
    if (values.type == Int64) return fmt::format("{}", values.integers());
    return to_string(values.type) + " " + to_string(values.shape);
}

}  // namespace

RandomGraph random_graph(uint64_t seed) {
    Dice dice(seed);
    const auto [kernels, profile] = kProfiles.at(seed % 2 == 0 ? 0 : 1 + seed / 2 % (kProfiles.size() - 1));
    RandomGraph graph{.kernels = kernels, .sliced = seed / 4 % 2 == 1};
    const int64_t channels = dice.one_in(3) ? 4 * dice.pick(1, 4) : dice.pick(1, 9);
    const int64_t tallest = dice.one_in(4) ? 48 : 12;
    for (uint64_t i = 0; i <= seed / 2 % 2; ++i)
        graph.shapes.push_back({dice.pick(1, 2), channels, dice.pick(3, tallest), dice.pick(3, 12)});
    if (graph.shapes.size() == 2 && graph.shapes[0] == graph.shapes[1]) ++graph.shapes[1][2];
    graph.model = Grower(dice, graph.shapes).grow(dice.pick(3, 8));

    for (uint32_t bit = 1; bit <= TP_OPTIMISE_WINOGRAD; bit *= 2) graph.disabled |= dice.one_in(8) ? bit : 0;
    // Tensors this small never get Winograd's method by default, so it is asked for more often than the other variants.
    const kernels::Device device{{}, tuning_of(profile)};
    if (dice.one_in(2)) graph.variant = dice.one_in(2) ? "winograd" : dice.one_of(kernels::variant_names(device));
    graph.minimal_device = dice.one_in(2);
    graph.streamed = dice.one_in(3);
    if (graph.shapes.size() == 2) add_lengths(graph, dice);
    return graph;
}

std::string to_text(const RandomGraph& graph) {
    const auto profile =
        std::ranges::find(kProfiles, graph.kernels, [](const auto& each) { return each.first; })->second;
    std::string text = fmt::format(
        "x is {}; profile {}, disabled {}, variant {}, minimal device {}, sliced {}, streamed {}\n", graph.shapes,
        tuning_of(profile).name, graph.disabled, graph.variant != nullptr ? graph.variant : "none",
        graph.minimal_device, graph.sliced, graph.streamed);
    for (const auto& [symbol, capacity] : graph.reservations)
        text += fmt::format("{} is reserved up to {}\n", symbol, capacity);
    const Model& model = graph.model;
    for (const Operator& op : model.main().operators) {
        std::vector<std::string> arguments;
        arguments.reserve(op.inputs.size() + op.attributes.size());
        for (const TensorIndex input : op.inputs) arguments.push_back(tensor_text(model, input));
        for (const Attribute& attribute : op.attributes)
            arguments.push_back(attribute.name + "=" + attribute_text(attribute.value));
        text += fmt::format("{} = {}({})\n", tensor_text(model, op.outputs[0]), op.type, fmt::join(arguments, ", "));
    }
    const std::vector<TensorIndex>& outputs = model.main().outputs;
    return text + fmt::format("outputs {} and {}\n", tensor_text(model, outputs[0]), tensor_text(model, outputs[1]));
}

}  // namespace tp::test
