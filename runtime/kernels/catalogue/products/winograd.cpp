// Writes the kernels that transform an image into the Winograd domain and back. An item is four channels of one tile.
#include "runtime/ir/primitives/winograd.hpp"
#include "runtime/kernels/families.hpp"
#include "runtime/kernels/writer/tiling.hpp"

namespace tp::kernels {
namespace {

using ir::Coords;
using ir::Index;
using ir::Winograd;

std::optional<Kernel> write_winograd(const Target& target, const Task& task, const ir::Definition& definition) {
    const auto& end = *definition.as<Winograd>();
    const Sizes& image = (end.to_domain ? target.program.value(end.source) : definition.value).shape;
    const int64_t channels = image[1];
    const int64_t vec4s = channels / 4;
    const Size tiles = image[0] * end.rows * end.columns;

    Writer writer(target);
    writer.define("VEC4S", vec4s);
    writer.define("STORED_LINES", end.to_domain ? Winograd::kPatch : Winograd::kTile);
    writer.define_extent("PAD_TOP", end.pad_top);
    writer.define_extent("PAD_LEFT", end.pad_left);
    writer.define_extent("HEIGHT", image[2]);
    writer.define_extent("WIDTH", image[3]);
    writer.define_divisor("ROWS", end.rows);
    writer.define_divisor("COLUMNS", end.columns);

    const Index item = ir::coordinate(0, tiles * vec4s);
    const Coords origin = ir::unflatten(item / vec4s, {image[0], end.rows, end.columns});
    const int64_t span = end.to_domain ? Winograd::kPatch : Winograd::kTile;
    const Parameter vec4_index{"vidx", vec4s, item % vec4s};
    const std::vector<Parameter> pixel{
        {"image", image[0], origin[0]},
        {"y", image[2], origin[1] * Winograd::kTile - end.pad_top + ir::coordinate(1, span)},
        {"x", image[3], origin[2] * Winograd::kTile - end.pad_left + ir::coordinate(2, span)},
        vec4_index};
    const std::vector<Parameter> cell{{"tile", tiles, item / vec4s}, {"cell", Winograd::kDomainSize}, vec4_index};
    const auto place = [&](const Coords& at) {
        return at.size() == pixel.size() ? Coords{at[0], at[3], at[1], at[2]}
                                         : Coords{0, at[1] * channels + at[2], at[0]};
    };

    const Accessor load{.name = "load_vec4", .parameters = end.to_domain ? pixel : cell, .hot = true};
    writer.add_load(load, "VEC4", masked_vec4(load.variables().back(), channels, [&](const Index& channel) {
                        Coords at = load.variables();
                        at.back() = channel;
                        return ir::substitute(task.operands[0], place(at));
                    }));
    add_vec4_store(writer, target, task, "store_vec4", end.to_domain ? cell : pixel, channels, place);

    const Tuning& tuning = target.device.tuning;
    const Teams teams = tuning.shares_rows ? Teams{.workgroup = 128, .size = 8, .interleaved = true}
                                           : Teams{tuning.depthwise.workgroup};
    auto kernel = writer.finish(end.to_domain ? "winograd_input.comp" : "winograd_output.comp", tiles * vec4s, teams);
    if (kernel) {
        kernel->name = "winograd";
        kernel->variant = end.to_domain ? "input transform" : "output transform";
    }
    return kernel;
}

Layout result_layout(const ir::Definition& definition) {
    return Layout::packed(definition.value.rank(), 1);
}

Layout operand_layout(const ir::Program& program, const ir::Definition& definition, Operand /*operand*/) {
    return Layout::packed(program.value(definition.as<Winograd>()->source).rank(), 1);
}

/// The tensors in the Winograd domain are 2.25 times as large as the images, so they are made a part at a time.
Scratch scratch(const ir::Definition& definition) {
    return definition.as<Winograd>()->to_domain ? Scratch::Result : Scratch::Operand;
}

}  // namespace

constinit const Family kWinogradFamily{.primitive = typeid(Winograd),
                                       .write = write_winograd,
                                       .operand_layout = operand_layout,
                                       .result_layout = result_layout,
                                       .scratch = scratch};

}  // namespace tp::kernels
