#include <algorithm>
#include <numeric>

#include "runtime/ir/primitives/conv.hpp"
#include "runtime/kernels/catalogue/products/products.hpp"
#include "runtime/kernels/writer/tiling.hpp"

// Writes the kernels of dense, grouped, depthwise and transposed convolutions in one or two dimensions.
namespace tp::kernels {
namespace {

using ir::Coords;
using ir::Index;

/// The geometry of a convolution along one spatial axis.
struct Axis {
    Size input = 1;
    Size output = 1;
    int64_t kernel = 1;
    int64_t stride = 1;
    int64_t dilation = 1;
    Size pad;

    int64_t span() const { return (kernel - 1) * dilation + 1; }
    bool reads_padding() const { return !surely(pad <= 0) || !surely((output - 1) * stride - pad + span() <= input); }
};

/// A convolution seen as two-dimensional. A one-dimensional convolution becomes an image that is one pixel high.
struct Conv2d {
    int rank;
    bool transposed;
    int64_t groups;
    Size images;
    /// The numbers of input and output channels in each group.
    int64_t inputs;
    int64_t outputs;
    Axis y;
    Axis x;

    Conv2d(const ir::Program& program, const ir::Definition& product) : rank(product.value.rank()) {
        const auto& conv = *product.as<ir::Conv>();
        const ir::ConvGeometry& geometry = conv.geometry;
        const Sizes& input = program.value(conv.input).shape;
        const Sizes& output = product.value.shape;
        const auto axis = [&](int i) {
            return Axis{input[i + 2],        output[i + 2],         program.value(conv.weights).shape[i + 2],
                        geometry.strides[i], geometry.dilations[i], geometry.pads_begin[i]};
        };
        transposed = geometry.transposed;
        groups = geometry.groups;
        images = input[0];
        inputs = input[1] / groups;
        outputs = output[1] / groups;
        if (rank > 2) x = axis(rank - 3);
        if (rank > 3) y = axis(rank - 4);
    }

    bool is_depthwise() const { return groups > 1 && inputs == 1 && outputs == 1 && !transposed; }

    Coords at(const Index& first, const Index& second, const Index& row, const Index& column) const {
        return rank == 3 ? Coords{first, second, column} : Coords{first, second, row, column};
    }
};

/// Describes the row of input that one step of the kernel's loop loads: `length` pixels, `spacing` apart, which serve
/// `taps` taps of the filter.
struct Row {
    int64_t taps;
    int64_t spacing;
    int64_t length;

    /// Takes as many taps in one step as the profile allows, provided that they share input pixels.
    Row(const Conv2d& conv, int64_t width, int64_t tap_size, const Tuning& tuning)
        : taps(1), spacing(conv.x.stride), length(width) {
        if (conv.transposed) spacing = 1;
        const int64_t finest = std::gcd(conv.x.stride, conv.x.dilation);
        for (int64_t count = 2; count <= conv.x.kernel && count * tap_size <= tuning.step_size && !conv.transposed;
             ++count) {
            const int64_t pixels = ((width - 1) * conv.x.stride + (count - 1) * conv.x.dilation) / finest + 1;
            if (conv.x.kernel % count != 0 || pixels > count * width || count > 16) continue;
            if (pixels > tuning.longest_row && !conv.is_depthwise()) break;
            taps = count;
            spacing = finest;
            length = pixels;
        }
    }
};

/// Defines the macros from which the convolution shaders take their geometry.
void define_geometry(Writer& writer, const Conv2d& conv, const Row& row) {
    writer.define("GROUPS", conv.groups);
    writer.define("IN_VEC4S", ceil_div(conv.inputs, 4));
    writer.define("KERNEL_HEIGHT", conv.y.kernel);
    writer.define("KERNEL_WIDTH", conv.x.kernel);
    writer.define("STRIDE_Y", conv.y.stride);
    writer.define("STRIDE_X", conv.x.stride);
    writer.define("DILATION_Y", conv.y.dilation);
    writer.define("DILATION_X", conv.x.dilation);
    writer.define("TAPS", row.taps);
    writer.define("ROW_SPACING", row.spacing);
    writer.define("ROW_LENGTH", row.length);
    writer.define_flag("PADDED", conv.transposed || conv.x.reads_padding() || conv.y.reads_padding());
    writer.define_extent("IN_HEIGHT", conv.y.input);
    writer.define_extent("IN_WIDTH", conv.x.input);
    writer.define_extent("PAD_TOP", conv.y.pad);
    writer.define_extent("PAD_LEFT", conv.x.pad);
}

/// Returns the input positions along `axis` that the outputs at `out` read. The index variable numbered `variable`
/// ranges over the taps.
Index reach(const Conv2d& conv, const Axis& axis, const Index& out, int variable) {
    if (!conv.transposed) return out * axis.stride - axis.pad + ir::coordinate(variable, axis.span());
    return (out + axis.pad) / axis.stride - ir::coordinate(variable, ceil_div(axis.kernel, axis.stride));
}

/// Adds the accessor load_weights(), which for a depthwise convolution returns a vec4. See Tiling::add_weights().
void add_weights(Writer& writer, const Conv2d& conv, const ir::Expr& weights, const Tiling& tiling, int64_t blocks) {
    Accessor accessor{"load_weights", {{"ky", conv.y.kernel}, {"kx", conv.x.kernel}}, "", true};
    if (!conv.is_depthwise()) accessor.parameters.push_back({"in_vec4", ceil_div(conv.inputs, 4)});
    accessor.parameters.push_back({"out_vec4", ceil_div(conv.groups * conv.outputs, 4), tiling.tile_vec4s()});
    const Coords v = accessor.variables();
    const auto weight = [&](const Index& in, const Index& out) {
        if (!conv.transposed) return ir::substitute(weights, conv.at(out, in, v[0], v[1]));
        const Index group = conv.groups == 1 ? 0 : out / conv.outputs;
        return ir::substitute(weights, conv.at(group * conv.inputs + in, out - group * conv.outputs, v[0], v[1]));
    };
    if (conv.is_depthwise()) {
        writer.add_load(accessor, "VEC4",
                        masked_vec4(v[2], round_up(conv.groups, 4), [&](const Index& out) { return weight(0, out); }));
    } else {
        tiling.add_weights(writer, accessor, blocks, [&](const Coords& at, const Index& in, const Index& out) {
            const Index channel = at[2] * 4 + in;
            const ir::Expr element = weight(channel, at[3] * 4 + out);
            return select(at_least(channel, conv.inputs), ir::literal(element.type(), 0.0), element);
        });
    }
}

}  // namespace

bool conv_has_kernel(const ir::Program& program, const ir::Definition& product) {
    const Conv2d conv(program, product);
    if (conv.rank != 3 && conv.rank != 4) return false;
    if (conv.y.kernel * conv.x.kernel * ceil_div(conv.inputs, 4) > kMaxLoopSteps) return false;
    if (conv.transposed && (conv.x.dilation * conv.y.dilation > 1 || conv.x.pad < 0 || conv.y.pad < 0)) return false;
    // Each row gets a tile for every phase of the stride, so a stride wider than the result would waste most tiles.
    if (conv.transposed && conv.x.stride > conv.x.output.typical()) return false;
    return conv.groups == 1 || conv.is_depthwise() || (conv.inputs % 4 == 0 && conv.outputs % 4 == 0);
}

std::optional<Kernel> write_conv(const Target& target, const Task& task, const ir::Definition& product) {
    const Conv2d conv(target.program, product);
    const Tuning& tuning = target.device.tuning;
    const bool depthwise = conv.is_depthwise();
    const int64_t lanes = std::min<int64_t>(conv.inputs, 4);
    const auto row_for = [&](int64_t width, int64_t vec4s) {
        return Row(conv, width, 4 * lanes * width * vec4s, tuning);
    };
    const TileTuning& family = depthwise                            ? tuning.depthwise
                               : conv.x.kernel * conv.y.kernel == 1 ? tuning.matrix
                                                                    : tuning.dense;
    const Tiling tiling(
        target, family,
        {.images = conv.images,
         .height = conv.y.output,
         .width = conv.x.output,
         .channels = conv.groups * conv.outputs,
         .groups = depthwise ? 1 : conv.groups,
         .x_spacing = conv.transposed ? conv.x.stride : 1,
         .steps =
             depthwise ? 1 : ceil_div(conv.y.kernel, conv.transposed ? conv.y.stride : 1) * ceil_div(conv.inputs, 4),
         .by_depth = lies_by_depth(target, conv.inputs,
                                   [&](const Index& in, const Index& out) {
                                       return ir::substitute(task.operands[1], conv.transposed
                                                                                   ? conv.at(in, out, 0, 0)
                                                                                   : conv.at(out, in, 0, 0));
                                   }),
         .common_weights = !depthwise && !conv.transposed,
         .step_cost = [&](int64_t width, int64_t vec4s, int64_t weight_cost) {
             const Row loaded = row_for(width, vec4s);
             return tuning.load_cost * loaded.length / loaded.taps + lanes * vec4s * (weight_cost + 4 * width);
         }});

    Writer writer(target);
    const Row row = row_for(tiling.width(), tiling.vec4s());
    define_geometry(writer, conv, row);
    const int64_t per_step = tiling.shares_weights() ? tiling.vec4s_to_share(ceil_div(conv.inputs, 4), row.taps) : 1;
    writer.define("VEC4S_PER_STEP", per_step);
    const int64_t channels = conv.groups * conv.inputs;
    const Accessor input{"load_input",
                         {{"image", conv.images, tiling.image()},
                          {"y", conv.y.input, reach(conv, conv.y, tiling.y(), 3)},
                          {"x", conv.x.input, reach(conv, conv.x, tiling.xs(), 4)},
                          {"vidx", ceil_div(channels, 4)}},
                         "",
                         true};
    const Coords v = input.variables();
    // In a depthwise kernel, the input's padding lanes affect only the result's padding lanes, so they need no mask.
    writer.add_load(input, "VEC4",
                    masked_vec4(v[3], depthwise ? round_up(channels, 4) : channels, [&](const Index& channel) {
                        return ir::substitute(task.operands[0], conv.at(v[0], channel, v[1], v[2]));
                    }));
    add_weights(writer, conv, task.operands[1], tiling, per_step * row.taps);
    const std::string name = depthwise ? "depthwise" : conv.transposed ? "transposed" : "conv";
    return tiling.finish(writer, task, name.c_str(), (name + ".comp").c_str(),
                         [&](const Coords& at) { return conv.at(at[0], at[3], at[1], at[2]); });
}

}  // namespace tp::kernels
