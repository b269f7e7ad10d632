#pragma once

#include "runtime/kernels/families.hpp"
#include "runtime/kernels/writer/writer.hpp"

// The parts that all register-tiled kernels share: choosing the tile, mapping items to tiles, and storing the result.
namespace tp::kernels {

/// The result that is to be tiled, seen as a batch of images. A matrix is an image one pixel high, whose pixels are its
/// rows.
struct TileProblem {
    Size images = 1;
    Size height = 1;
    Size width = 1;
    Size channels = 1;
    /// The number of groups of output channels. A tile must not straddle two groups.
    int64_t groups = 1;
    /// The distance between neighbouring pixels of a tile.
    int64_t x_spacing = 1;
    /// The fewest steps that the kernel's loop can have, if a team may share them. Otherwise 1.
    int64_t steps = 1;
    /// Whether neighbouring steps read neighbouring weights. If not, neighbouring output channels do.
    bool by_depth = false;
    /// Whether all tiles with the same output channels take the same weights in each step.
    bool common_weights = false;
    /// Returns the cost, in multiply-adds, of one step of the kernel's loop for a tile of this width and depth.
    /// `weight_cost` is that of getting one vec4 of weights.
    std::function<int64_t(int64_t width, int64_t vec4s, int64_t weight_cost)> step_cost;
};

/// A product with at most this many rows or pixels is limited by reading its weights, and not by arithmetic.
constexpr int64_t kFewRows = 8;

class Tiling {
public:
    /// Chooses the tile with which the device should finish soonest. A result whose pixels are not fixed is assumed to
    /// be large, unless the target is for few rows.
    Tiling(const Target& target, const TileTuning& tuning, TileProblem problem);

    int64_t width() const { return width_; }
    int64_t vec4s() const { return vec4s_; }
    /// Whether the lanes of a subgroup share out the loads of weights.
    bool shares_weights() const { return shares_weights_; }
    /// Returns how many of `in_vec4s` one step should take so that every lane has weights to load, if each of them
    /// needs `taps` blocks for each vec4 of the tile. It divides `in_vec4s`.
    int64_t vec4s_to_share(const Size& in_vec4s, int64_t taps) const;

    /// Adds the accessor that weights.glsl needs, for steps that take `blocks` blocks for each vec4 of the tile. The
    /// accessor gains a last parameter, `column`. `element` maps the others, an input within the block and an output
    /// within it to a weight.
    using Weight = std::function<ir::Expr(const ir::Coords& parameters, const ir::Index& in, const ir::Index& out)>;
    void add_weights(Writer& writer, Accessor accessor, int64_t blocks, const Weight& element) const;

    /// The coordinates that an item's tile covers, as expressions of the item (variable 0). xs() ranges over the tile's
    /// pixels, and tile_vec4s() over its vec4s of channels.
    const ir::Index& image() const { return origin_[0]; }
    const ir::Index& y() const { return origin_[1]; }
    ir::Index xs() const { return origin_[2] + ir::coordinate(1, width_) * problem_.x_spacing; }
    ir::Index tile_vec4s() const { return origin_[3] + ir::coordinate(2, vec4s_); }

    /// Adds the macros and the store that tile.glsl needs, then finishes the kernel. `place` maps (image, y, x,
    /// channel) to the result's own coordinates.
    std::optional<Kernel> finish(Writer& writer, const Task& task, const char* name, const char* shader,
                                 const std::function<ir::Coords(const ir::Coords&)>& place) const;

private:
    /// Picks the best tile within `tuning_`, and returns its cost.
    double choose_tile(int64_t weight_cost);
    bool assumes_large() const;
    /// The most invocations that may share a tile's sum.
    int largest_team() const;
    Teams choose_teams() const;
    /// Returns a number that is proportional to how many steps the device must take one after another.
    double relative_steps(int64_t width, int64_t vec4s) const;
    static Size tiles_in_row(const TileProblem& of, int64_t width);
    static Size tiles(const TileProblem& of, int64_t width);
    /// Returns how many tiles consecutive items cover before moving on to the next output channels.
    int64_t run(int64_t width) const;
    Size items(const TileProblem& of, int64_t width, int64_t vec4s) const;

    const Target& target_;
    TileTuning tuning_;
    TileProblem problem_;
    /// The same with typical sizes, from which all choices are made.
    TileProblem assumed_;
    bool shares_weights_ = false;
    int64_t width_ = 1;
    int64_t vec4s_ = 1;
    ir::Coords origin_;
};

/// Adds the accessor `void name(parameters..., VEC4 lanes, bool wanted)`, which applies the epilogue to four elements
/// of the anchor and stores them. The last of `parameters` counts vec4s of channels. `place` maps the parameters to the
/// result's coordinates, and is given a channel in place of that last one. It also defines VEC4, BLOCK and
/// INTEGERS to suit the anchor's type.
void add_vec4_store(Writer& writer, const Target& target, const Task& task, const char* name,
                    std::vector<Parameter> parameters, const Size& channels,
                    const std::function<ir::Coords(const ir::Coords&)>& place);

/// Whether a 4x4 block of weights lies in memory as a vec4 of inputs for each output.
bool lies_by_depth(const Target& target, const Size& inputs,
                   const std::function<ir::Expr(const ir::Index& in, const ir::Index& out)>& element);

/// Returns the four elements from 4 * vec4_index along some axis. Those at or past `extent` are zero.
std::vector<ir::Expr> masked_vec4(const ir::Index& vec4_index, const Size& extent,
                                  const std::function<ir::Expr(const ir::Index&)>& element);

/// Returns a 4x4 block of weights in column order. Column i holds four outputs' weights for input 4 * in_vec4 + i, and
/// is zero if that input is at or past `inputs`.
std::vector<ir::Expr> masked_block(const ir::Index& in_vec4, const Size& inputs, const ir::Index& out_vec4,
                                   const std::function<ir::Expr(const ir::Index& in, const ir::Index& out)>& element);

}  // namespace tp::kernels
