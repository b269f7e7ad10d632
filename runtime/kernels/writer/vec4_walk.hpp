#pragma once

#include "runtime/kernels/writer/writer.hpp"

namespace tp::kernels {

/// The order in which the map and reduce kernels visit their result: one vec4 at a time, usually in memory order.
class Vec4Walk {
public:
    /// With `by_planes`, the walk finishes the first vec4 of the innermost axis everywhere before it starts the second.
    Vec4Walk(const Target& target, const Task& task, bool by_planes)
        : value_(target.program.value(task.result)),
          layout_(target.placements[task.result].layout),
          order_(order_for(target.by_rows && !by_planes)),
          stored_(stored_shape(value_.shape, order_)),
          by_planes_(by_planes && !layout_.is_plain()) {}

    Size vec4s() const { return ceil_div(element_count(stored_), 4); }

    ir::Index position(const ir::Index& vec4_index, const ir::Index& lane) const {
        const Size depth = by_planes_ ? stored_.back() / 4 : Size(1);
        const Size plane = floor_div(vec4s(), depth);
        const ir::Index stored = by_planes_ ? vec4_index % plane * depth + vec4_index / plane : vec4_index;
        return stored * 4 + lane;
    }

    ir::Coords coords(const ir::Index& vec4_index, const ir::Index& lane) const {
        return element_at(position(vec4_index, lane), value_.shape, order_);
    }

    /// Returns the four elements to store for one vec4. `element` is given the coordinates and the lane of each.
    template <typename Element>
    std::vector<StoredElement> elements(const ir::Index& vec4_index, const Element& element) const {
        std::vector<StoredElement> lanes;
        lanes.reserve(4);
        for (int lane = 0; lane < 4; ++lane) {
            const ir::Coords at = coords(vec4_index, lane);
            if (order_ == layout_) {
                lanes.push_back({position(vec4_index, lane), element(at, lane),
                                 !at_least(vec4_index * 4 + lane, element_count(stored_))});
            } else {
                lanes.push_back(
                    {locate(at, value_.shape, layout_), element(at, lane), !at_least(at.back(), value_.shape.back())});
            }
        }
        return lanes;
    }

private:
    Layout order_for(bool by_rows) const {
        if (!layout_.is_plain() || value_.rank() < 2) return layout_;
        const Size& width = value_.shape.back();
        const bool whole_vec4s = exact_quotient(width, 4).has_value();
        if (!whole_vec4s && element_size(value_.type) < 4) return layout_;
        if (by_rows && is_planar(value_.shape)) return {{0, 2, 1, 3}};
        // Finding each lane's row would take four divisions by a uniform.
        return whole_vec4s || width.is_fixed() ? layout_ : Layout::packed(value_.rank(), value_.rank() - 1);
    }

    const ir::Value& value_;
    const Layout& layout_;
    /// The layout whose memory order is walked. It is the result's own, unless an image's rows must be finished in
    /// order, or have no fixed length.
    Layout order_;
    Sizes stored_;
    bool by_planes_;
};

}  // namespace tp::kernels
