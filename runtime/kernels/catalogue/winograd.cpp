// The two transforms of Winograd's convolution. An item takes four channels of one tile.
#include "runtime/kernels/families.hpp"
#include "runtime/kernels/writer/tiling.hpp"

namespace tp::kernels {

using ir::Coords;
using ir::Index;
using ir::Winograd;

std::optional<Kernel> write_winograd(const Target& target, const Task& task, const ir::Definition& definition) {
    const auto& end = std::get<Winograd>(definition.primitive);
    const Shape& image = (end.to_domain ? target.program.value(end.source) : definition.value).shape;
    const int64_t channels = image[1];
    const int64_t quads = channels / 4;
    const int64_t tiles = image[0] * end.rows * end.columns;

    Writer writer(target);
    writer.define("INTEGERS", definition.value.type == ElementType::Int32);
    writer.define("QUADS", quads);
    writer.define("PAD_TOP", end.pad_top);
    writer.define("PAD_LEFT", end.pad_left);
    writer.define_extent("HEIGHT", image[2]);
    writer.define_extent("WIDTH", image[3]);
    writer.define_divisor("ROWS", end.rows);
    writer.define_divisor("COLUMNS", end.columns);

    const Index item = ir::coordinate(0, tiles * quads);
    const Coords origin = ir::unflatten(item / quads, {image[0], end.rows, end.columns});
    const int64_t span = end.to_domain ? Winograd::kPatch : Winograd::kTile;
    const Parameter quad{"quad", quads, item % quads};
    const std::vector<Parameter> pixel{
        {"image", image[0], origin[0]},
        {"y", image[2], origin[1] * Winograd::kTile - end.pad_top + ir::coordinate(1, span), true},
        {"x", image[3], origin[2] * Winograd::kTile - end.pad_left + ir::coordinate(2, span)},
        quad};
    const std::vector<Parameter> term{{"tile", tiles, item / quads}, {"term", Winograd::kDomainSize}, quad};
    const auto place = [&](const Coords& at) {
        return at.size() == pixel.size() ? Coords{at[0], at[3], at[1], at[2]}
                                         : Coords{0, at[1] * channels + at[2], at[0]};
    };

    const Accessor load{.name = "load_quad", .parameters = end.to_domain ? pixel : term, .hot = true};
    writer.add_load(load, "QUAD", masked_quad(load.variables().back(), channels, [&](const Index& channel) {
                        Coords at = load.variables();
                        at.back() = channel;
                        return ir::substitute(task.operands[0], place(at));
                    }));
    add_quad_store(writer, target, task, "store_quad", end.to_domain ? term : pixel, channels, place);

    auto kernel = writer.finish(end.to_domain ? "winograd_input.comp" : "winograd_output.comp", tiles * quads,
                                target.device.tuning.depthwise.workgroup);
    if (kernel) {
        kernel->name = "winograd";
        kernel->variant = end.to_domain ? "to terms" : "from terms";
    }
    return kernel;
}

}  // namespace tp::kernels
