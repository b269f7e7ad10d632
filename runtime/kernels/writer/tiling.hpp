#pragma once

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/writer/writer.hpp"

// What the kernels with register tiles share: the choice of tile, the grid of tiles, and the store.
namespace tp::kernels {

/// A result as images of rows of pixels of quads. A matrix is an image of one row.
struct TileProblem {
    int64_t images = 1;
    int64_t height = 1;
    int64_t width = 1;
    int64_t channels = 1;
    /// A tile must not straddle two groups of output channels.
    int64_t groups = 1;
    /// A tile's pixels lie this far apart.
    int64_t x_spacing = 1;
    /// The kernel takes its weights through weights.glsl, and all tiles of the same channels need the same ones.
    bool can_share = false;
    /// The cost of one turn of the loop for a tile of this width and depth, in multiply-adds.
    std::function<int64_t(int64_t width, int64_t vec4s)> step_cost;
};

class Tiling {
public:
    /// Chooses the tile that the device should finish soonest. Under free extents the choice ignores them, but for a
    /// result of one pixel, so that a resize keeps its programs.
    Tiling(const Target& target, const TileTuning& tuning, TileProblem problem);

    int64_t width() const { return width_; }
    int64_t vec4s() const { return vec4s_; }

    /// Where an item's tile starts, in terms of the item; and every pixel of the tile.
    const ir::Index& image() const { return origin_[0]; }
    const ir::Index& y() const { return origin_[1]; }
    ir::Index xs() const { return origin_[2] + ir::coordinate(1, width_) * problem_.x_spacing; }
    ir::Index tile_vec4s() const { return origin_[3] + ir::coordinate(2, vec4s_); }

    /// Adds what tile.glsl needs, and finishes. `place` gives the result's coordinates for (image, y, x, channel).
    std::optional<Kernel> finish(Writer& writer, const Task& task, const char* name, const char* shader,
                                 const std::function<ir::Coords(const ir::Coords&)>& place) const;

private:
    bool assumes_large() const { return target_.free_extents && problem_.height * problem_.width > 1; }
    int64_t tiles_in_row(int64_t width) const;
    int64_t tiles(int64_t width) const;
    /// Tiles that neighbouring items take before the next output channels.
    int64_t run(int64_t width) const;
    int64_t items(int64_t width, int64_t vec4s) const;

    const Target& target_;
    TileTuning tuning_;
    TileProblem problem_;
    Sharing sharing_;
    int64_t width_ = 1;
    int64_t vec4s_ = 1;
    ir::Coords origin_;
};

/// Adds `void name(parameters..., QUAD lanes, bool wanted)`, which finishes and stores a quad of the anchor. The last
/// parameter counts quads; `place` gives the result's coordinates for the parameters, with a channel in its stead.
void add_vec4_store(Writer& writer, const Target& target, const Task& task, const char* name,
                    std::vector<Parameter> parameters, int64_t channels,
                    const std::function<ir::Coords(const ir::Coords&)>& place);

/// Elements 4 * quad to 4 * quad + 3 along some axis, zero from `extent` on.
std::vector<ir::Expr> masked_vec4(const ir::Index& vec4_index, int64_t extent,
                                  const std::function<ir::Expr(const ir::Index&)>& element);

/// A mat4 whose column i holds four outputs for input 4 * in_quad + i; the columns from `inputs` on are zero.
std::vector<ir::Expr> masked_block(const ir::Index& in_vec4, int64_t inputs, const ir::Index& out_vec4,
                                   const std::function<ir::Expr(const ir::Index& in, const ir::Index& out)>& element);

}  // namespace tp::kernels
