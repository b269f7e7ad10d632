#pragma once

#include "runtime/kernels/writer/vec4_walk.hpp"

// How the rows kernel divides its work into items and steps. Each step is arranged to read or write whole vec4s: either
// four elements of one row, or one element of each of four rows, whichever lie together in memory.
namespace tp::kernels {

/// One term of a reduction: its coordinates within the extents, and whether it exists.
struct Term {
    ir::Coords over;
    ir::Expr valid;
};

/// The order in which a loop visits a box of coordinates.
class BoxWalk {
public:
    /// `order` lists the axes from outermost to innermost. With `padded`, the innermost is padded to a multiple of
    /// four.
    BoxWalk(Sizes extents, std::vector<int64_t> order, bool padded);
    /// Visits the box in row-major order.
    explicit BoxWalk(const Sizes& extents);

    Size length() const { return element_count(walked_); }
    Term at(const ir::Index& position) const;

private:
    Sizes extents_;
    std::vector<int64_t> order_;
    Sizes walked_;
};

/// Returns the order of a reduction's terms that takes the fewest loads, for the result's element at `coords`.
BoxWalk best_term_order(const Target& target, const ir::Expr& term, const ir::Coords& coords, const Sizes& extents);

/// The items of a task that is a reduction or has statistics.
class RowWalk {
public:
    RowWalk(const Target& target, const Task& task, bool scattered);

    Size items() const { return items_; }
    /// The number of rows in an item, which is 1 or 4.
    int rows() const { return rows_; }
    /// Whether neighbouring items read neighbouring memory, and neighbouring steps do not.
    bool reads_across() const { return across_; }
    /// The coordinates of one of an item's rows. For a reduction, they are those of an element of its result.
    ir::Coords row(const ir::Index& item, int which) const;

    /// For a task with no anchor, the number of steps in which an item stores its part of the rows.
    Size store_steps() const { return chunk_steps_; }

    /// Gives an element's value from its coordinates in the result, and from which of the item's rows it is in.
    using Element = std::function<ir::Expr(const ir::Coords& at, int row)>;
    /// Returns what an item stores in one step. A reduction has only one.
    std::vector<StoredElement> stores(const ir::Index& item, const ir::Index& step, const Element& element) const;

private:
    void walk_totals(const Target& target, const Task& task, bool scattered);
    void walk_elements(const Target& target);
    /// Returns the row's coordinates, followed by the number of the item's chunk.
    ir::Coords row_and_chunk(const ir::Index& item, int which) const;

    const ir::Value& value_;
    const Layout& layout_;
    const Sizes& row_extents_;
    Vec4Walk vec4s_;
    Size items_;
    int rows_ = 4;
    bool across_ = true;

    // These are only for a task with no anchor.
    /// The axis that is innermost in memory.
    int64_t innermost_ = 0;
    /// The axes of the rows, and then an axis of chunks, with the order in which items visit them.
    std::optional<BoxWalk> grid_;
    std::optional<BoxWalk> within_;
    Size chunk_steps_ = 1;
};

/// A reduction of up to this many elements, such as a pooling window, is fully unrolled so that its offsets are
/// literals.
constexpr int64_t kUnrolledLength = 16;

inline bool is_unrolled(const Sizes& extents) {
    return extents.is_fixed() && element_count(extents) <= kUnrolledLength;
}

}  // namespace tp::kernels
