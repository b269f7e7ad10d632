// TFLite's operators that move elements, pick them, or make tensors from shapes.
#include <algorithm>
#include <numeric>

#include "editor/importer/tflite/subgraph.hpp"

namespace tp::importer::tflite {
namespace {

using enum ElementType;

/// TFLite's axes in order, as those of the present layout.
Shape mapped_axes(const Node& n, int64_t count) {
    Shape axes;
    while (std::ssize(axes) < count) axes.push_back(n.axis(std::ssize(axes)));
    return axes;
}

/// The shape is an input, or in older files an option.
void reshape(Node& n) {
    GraphWriter& w = n.w;
    const auto* option = n.options<fb::ReshapeOptions>().new_shape();
    const bool is_input = n.has(1) && (n.declared(1).shape->size() == 1 || option == nullptr);
    if (!is_input && length(option) > kMaxRank) reject("its new shape has too many axes");
    Shape given = is_input ? Shape() : numbers(option);
    if (given == Shape{0}) given.clear();
    n.give(w.op("Reshape", {n.plain(0), is_input ? n.list(1) : w.integers(given)}, {{"allowzero", int64_t{1}}}));
}

void squeeze(Node& n) {
    const auto* axes = n.options<fb::SqueezeOptions>().squeeze_dims();
    if (length(axes) > kMaxRank) reject("it lists too many axes");
    n.give(length(axes) == 0 ? n.w.op("Squeeze", {n.plain(0)}) : n.w.squeeze(n.plain(0), numbers(axes)));
}

void transpose(Node& n) {
    Shape order = n.integers(1);
    if (n.operand(0).is_planar) n.is_planar = true;
    for (int64_t& axis : order) axis = n.axis(axis < 0 ? axis + std::ssize(order) : axis);
    const TensorIndex x = n.in(0);
    n.is_planar = false;
    n.give(n.w.transpose(x, order));
}

void concatenation(Node& n) {
    const auto& options = n.options<fb::ConcatenationOptions>();
    n.follow_layout(n.input_count());
    Tensors parts;
    while (std::ssize(parts) < n.input_count()) parts.push_back(n.in(std::ssize(parts)));
    n.give(n.w.concat(parts, n.axis(options.axis())), options.fused_activation_function());
}

void pack(Node& n) {
    const int64_t axis = n.options<fb::PackOptions>().axis();
    Tensors parts;
    while (std::ssize(parts) < n.input_count()) parts.push_back(n.w.unsqueeze(n.plain(std::ssize(parts)), {axis}));
    n.give(n.w.concat(parts, axis));
}

void unpack(Node& n) {
    for (int64_t i = 0; i < n.output_count(); ++i)
        n.give(n.w.pick(n.plain(0), n.options<fb::UnpackOptions>().axis(), i), i);
}

void split(Node& n) {
    n.is_planar = n.operand(1).is_planar;
    const TensorIndex x = n.in(1);
    const Tensors parts = n.w.op_with_outputs(n.output_count(), "Split", {x},
                                              {{"axis", n.axis(n.integer(0))}, {"num_outputs", n.output_count()}});
    for (int64_t i = 0; i < n.output_count(); ++i) n.give(parts[i], i);
}

/// One length may be -1, for the rest. The parts after that one are counted from the end.
void split_v(Node& n) {
    n.follow_layout();
    const Shape lengths = n.integers(1);
    if (std::ssize(lengths) != n.output_count()) reject("it needs a length for each output");
    int64_t start = 0;
    for (auto length = lengths.begin(); length != lengths.end(); ++length) {
        const int64_t end = *length >= 0 ? start + *length : -std::accumulate(length + 1, lengths.end(), int64_t{0});
        const int64_t axis = n.axis(n.integer(2));
        n.give(n.w.slice(n.in(0), axis, start, end == 0 && *length != 0 ? INT32_MAX : end), length - lengths.begin());
        start = end;
    }
}

/// A size of -1 takes the rest of its axis.
void slice(Node& n) {
    GraphWriter& w = n.w;
    n.follow_layout();
    const TensorIndex begin = n.list(1);
    TensorIndex end = 0;
    if (n.operand(1).weights && n.operand(2).weights && n.integers(1).size() == n.integers(2).size()) {
        Shape ends = n.integers(2);
        std::ranges::transform(ends, n.integers(1), ends.begin(),
                               [](int64_t size, int64_t start) { return size < 0 ? INT32_MAX : start + size; });
        end = w.integers(ends);
    } else {
        const TensorIndex size = n.list(2);
        end = w.op("Where", {w.op("Less", {size, w.integer(0)}), w.integer(INT32_MAX), w.op("Add", {begin, size})});
    }
    n.give(w.op("Slice", {n.in(0), begin, end, n.is_planar ? w.integers(mapped_axes(n, 4)) : w.omitted()}));
}

/// Python's indexing: each entry is a range, an index, a new axis or an ellipsis. The axes after an ellipsis are
/// counted from the end.
class StridedSlice {
public:
    explicit StridedSlice(Node& n)
        : n_(n), w_(n.w), options_(n.options<fb::StridedSliceOptions>()), steps_(n.integers(3)) {
        if (steps_.size() > 2 * size_t{kMaxRank}) reject("it has too many entries");
        if (options_.ellipsis_mask() == 0 && options_.new_axis_mask() == 0 && options_.shrink_axis_mask() == 0)
            n.follow_layout();
    }

    void run() {
        Shape ranges;
        Shape axes;
        Shape steps;
        Shape added;
        std::vector<std::pair<int64_t, int64_t>> indices;
        const auto is_read = [&](int64_t i) { return !has(options_.new_axis_mask(), i); };
        const auto is_written = [&](int64_t i) { return !is_read(i) || !has(options_.shrink_axis_mask(), i); };
        for (int64_t i = 0; i < std::ssize(steps_); ++i) {
            if (has(options_.ellipsis_mask(), i)) continue;
            if (!is_read(i)) {
                added.push_back(axis_of(i, is_written));
            } else if (!is_written(i)) {
                indices.emplace_back(axis_of(i, is_read), i);
            } else if (steps_[i] != 1 || !has(options_.begin_mask(), i) || !has(options_.end_mask(), i)) {
                ranges.push_back(i);
                axes.push_back(n_.axis(axis_of(i, is_read)));
                steps.push_back(steps_[i]);
            }
        }
        TensorIndex x = n_.in(0);
        if (!ranges.empty())
            x = w_.op("Slice", {x, bounds(false, ranges), bounds(true, ranges), w_.integers(axes), w_.integers(steps)});
        // Dropping the axes that are furthest from their end first leaves the others' numbers as they are.
        std::ranges::sort(indices, std::greater(), [](const auto& index) { return std::abs(index.first); });
        for (const auto& [axis, i] : indices) {
            const TensorIndex index = n_.operand(1).weights ? w_.integer(listed(1)[i]) : w_.pick(n_.list(1), 0, i);
            x = w_.op("Gather", {x, index}, {{"axis", axis}});
        }
        n_.give(added.empty() ? x : w_.unsqueeze(x, added));
    }

private:
    static bool has(int32_t mask, int64_t entry) { return (static_cast<uint32_t>(mask) >> entry & 1) != 0; }

    /// The axis of an entry, among the entries that `counts`.
    template <typename Counts>
    int64_t axis_of(int64_t entry, Counts counts) const {
        int64_t before = 0;
        int64_t after = 0;
        bool from_end = false;
        for (int64_t i = 0; i < std::ssize(steps_); ++i) {
            from_end = from_end || (i < entry && has(options_.ellipsis_mask(), i));
            (i < entry ? before : after) += counts(i) ? 1 : 0;
        }
        return from_end ? -after : before;
    }

    Shape listed(int64_t input) const {
        Shape values = n_.integers(input);
        if (values.size() != steps_.size()) reject("its starts, ends and strides differ in number");
        return values;
    }

    /// The starts or the ends of some entries. A masked one is as far as its stride can go.
    TensorIndex bounds(bool are_ends, const Shape& entries) const {
        const int64_t input = are_ends ? 2 : 1;
        const bool are_offsets = are_ends && options_.offset();
        const bool are_known = n_.operand(input).weights && !are_offsets;
        Shape values;
        Shape is_given;
        for (const int64_t i : entries) {
            is_given.push_back(has(are_ends ? options_.end_mask() : options_.begin_mask(), i) ? 0 : 1);
            const int64_t furthest = (steps_[i] > 0) == are_ends ? INT32_MAX : are_ends ? INT32_MIN : 0;
            values.push_back(is_given.back() != 0 && are_known ? listed(input)[i] : furthest);
        }
        if (are_known) return w_.integers(values);
        const TensorIndex all = are_offsets ? w_.op("Add", {n_.list(1), n_.list(2)}) : n_.list(input);
        return w_.op("Where", {w_.constant(Array::from_integers(Bool, {std::ssize(entries)}, is_given)),
                               w_.op("Gather", {all, w_.integers(entries)}), w_.integers(values)});
    }

    Node& n_;
    GraphWriter& w_;
    const fb::StridedSliceOptions& options_;
    Shape steps_;
};

/// Pads by the input `i`, which has a row for each axis with the numbers before and after it.
TensorIndex padded(Node& n, int64_t i, TensorIndex value, const char* mode) {
    GraphWriter& w = n.w;
    TensorIndex pads = 0;
    if (n.operand(i).weights) {
        const Shape given = n.integers(i);
        const int64_t rank = std::ssize(given) / 2;
        if (n.is_planar && rank != 4) reject("it needs a row of padding for each axis");
        Shape sides(2 * rank);
        for (int64_t axis = 0; axis < rank; ++axis) {
            for (const int64_t side : {0, 1}) sides[side * rank + n.axis(axis)] = given[2 * axis + side];
        }
        pads = w.integers(sides);
    } else {
        pads = w.reshape(w.transpose(w.reshape(n.list(i), {-1, 2}), {1, 0}), {-1});
    }
    return w.op("Pad", {n.in(0), pads, value}, {{"mode", std::string(mode)}});
}

void pad(Node& n) {
    if (n.operand(1).weights) n.follow_layout();
    n.give(padded(n, 1, n.has(2) ? n.plain(2) : n.w.omitted(), "constant"));
}

/// Symmetric padding repeats the edge, which ONNX's reflection does not.
void mirror_pad(Node& n) {
    GraphWriter& w = n.w;
    if (n.operand(1).weights) n.follow_layout();
    if (n.options<fb::MirrorPadOptions>().mode() == fb::MirrorPadMode::REFLECT)
        return n.give(padded(n, 1, w.omitted(), "reflect"));
    const Shape pads = n.integers(1);
    if (pads.size() > 2 * size_t{kMaxRank}) reject("it pads too many axes");
    TensorIndex x = n.in(0);
    for (int64_t given = 0; given < std::ssize(pads) / 2; ++given) {
        const int64_t axis = n.axis(given);
        Tensors parts{x};
        if (pads[2 * given] > 0) parts.insert(parts.begin(), w.slice(x, axis, pads[2 * given] - 1, INT32_MIN, -1));
        if (pads[2 * given + 1] > 0) parts.push_back(w.slice(x, axis, -1, -1 - pads[2 * given + 1], -1));
        if (parts.size() > 1) x = w.concat(parts, axis);
    }
    n.give(x);
}

/// The blocks, and the numbers before and after each spatial axis, of SPACE_TO_BATCH_ND and its inverse. Tensors of one
/// spatial axis get a second.
struct Blocks {
    explicit Blocks(Node& n)
        : size(n.integers(1)), sides(n.integers(2)), is_flat(size.size() == 1), shape(n.extents(0, size.size() + 2)) {
        if (size.empty() || size.size() > 2 || sides.size() != 2 * size.size() || std::ranges::min(size) < 1)
            reject("its blocks do not fit its input");
        if (*std::min_element(shape.begin() + 1, shape.end()) < 0) Node::refuse("a picture whose size is free");
        if (!is_flat) return;
        size.push_back(1);
        sides.resize(4);
        shape.insert(shape.begin() + 2, 1);
    }

    Shape size;
    Shape sides;
    bool is_flat;
    Shape shape;
};

void space_to_batch(Node& n) {
    GraphWriter& w = n.w;
    const Blocks b(n);
    const int64_t rows = (b.shape[1] + b.sides[0] + b.sides[1]) / b.size[0];
    const int64_t columns = (b.shape[2] + b.sides[2] + b.sides[3]) / b.size[1];
    TensorIndex x = w.op("Pad", {b.is_flat ? w.unsqueeze(n.plain(0), {2}) : n.plain(0),
                                 w.integers({0, b.sides[0], b.sides[2], 0, 0, b.sides[1], b.sides[3], 0})});
    x = w.transpose(w.reshape(x, {0, rows, b.size[0], columns, b.size[1], b.shape[3]}), {2, 4, 0, 1, 3, 5});
    n.give(w.reshape(x, b.is_flat ? Shape{-1, rows, b.shape[3]} : Shape{-1, rows, columns, b.shape[3]}));
}

void batch_to_space(Node& n) {
    GraphWriter& w = n.w;
    const Blocks b(n);
    const int64_t rows = b.shape[1] * b.size[0];
    const int64_t columns = b.shape[2] * b.size[1];
    TensorIndex x = w.transpose(w.reshape(n.plain(0), {b.size[0], b.size[1], -1, b.shape[1], b.shape[2], b.shape[3]}),
                                {2, 3, 0, 4, 1, 5});
    x = w.slice(w.reshape(x, {0, rows, columns, b.shape[3]}), 1, b.sides[0], rows - b.sides[1]);
    n.give(b.is_flat ? w.squeeze(x, {2}) : w.slice(x, 2, b.sides[2], columns - b.sides[3]));
}

void reverse(Node& n) {
    TensorIndex x = n.plain(0);
    const Shape axes = n.integers(1);
    if (axes.size() > kMaxRank) reject("it lists too many axes");
    for (const int64_t axis : axes) x = n.w.slice(x, axis, -1, INT32_MIN, -1);
    n.give(x);
}

void gather(Node& n) {
    GraphWriter& w = n.w;
    const auto& options = n.options<fb::GatherOptions>();
    if (options.batch_dims() == 0)
        return n.give(w.op("Gather", {n.plain(0), n.plain(1)}, {{"axis", int64_t{options.axis()}}}));
    const auto counted = [&](int64_t axis, int64_t i) {
        return axis < 0 ? axis + std::ssize(n.declared(i).shape.value()) : axis;
    };
    const int64_t batch_axes = counted(options.batch_dims(), 1);
    if (counted(options.axis(), 0) != batch_axes)
        Node::refuse("other axes between those of the batch and the gathered one");
    n.give(w.op("GatherND", {n.plain(0), w.unsqueeze(n.plain(1), {-1})}, {{"batch_dims", batch_axes}}));
}

TensorIndex shape_of(Node& n, int64_t i) {
    if (!n.operand(i).is_planar) return n.w.op("Shape", {n.plain(i)});
    return n.w.op("Gather", {n.w.op("Shape", {n.conversion.planar(n.operand(i))}), n.w.integers({0, 2, 3, 1})});
}

void scatter_nd(Node& n) {
    GraphWriter& w = n.w;
    n.give(w.op("ScatterND", {w.op("Expand", {n.number_like(1, 0), n.list(2)}), n.plain(0), n.plain(1)},
                {{"reduction", std::string("add")}}));
}

/// A negative index turns nothing on, where ONNX would count it from the end.
void one_hot(Node& n) {
    GraphWriter& w = n.w;
    const TensorIndex indices = w.op("Where", {w.op("Less", {n.plain(0), n.number_like(0, 0)}),
                                               w.op("CastLike", {n.plain(1), n.plain(0)}), n.plain(0)});
    const TensorIndex values = w.concat({w.reshape(n.plain(3), {1}), w.reshape(n.plain(2), {1})}, 0);
    n.give(w.op("OneHot", {indices, n.plain(1), values}, {{"axis", int64_t{n.options<fb::OneHotOptions>().axis()}}}));
}

/// The start is clamped so that the update fits.
void dynamic_update_slice(Node& n) {
    GraphWriter& w = n.w;
    const TensorIndex size = shape_of(n, 1);
    const TensorIndex room = w.op("Sub", {shape_of(n, 0), size});
    const TensorIndex before = w.op("Max", {w.op("Min", {n.list(2), room}), w.integer(0)});
    const TensorIndex pads = w.concat({before, w.op("Sub", {room, before})}, 0);
    n.give(w.op("Where", {w.op("Pad", {w.op("Expand", {w.number(1, Bool), size}), pads}),
                          w.op("Pad", {n.plain(1), pads}), n.plain(0)}));
}

void broadcast_args(Node& n) {
    GraphWriter& w = n.w;
    const TensorIndex both = w.op("Expand", {w.op("Expand", {w.number(0), n.list(0)}), n.list(1)});
    n.give(w.cast(w.op("Shape", {both}), n.result().type));
}

constexpr Converter kConverters[] = {
    {"RESHAPE", reshape},
    {"SQUEEZE", squeeze},
    {"EXPAND_DIMS",
     [](Node& n) {
         n.give(n.w.op("Unsqueeze", {n.plain(0), n.list(1)}));
     }},
    {"TRANSPOSE", transpose},
    {"CONCATENATION", concatenation},
    {"PACK", pack},
    {"UNPACK", unpack},
    {"SPLIT", split},
    {"SPLIT_V", split_v},
    {"SLICE", slice},
    {"STRIDED_SLICE", [](Node& n) { StridedSlice(n).run(); }},
    {"PAD", pad},
    {"PADV2", pad},
    {"MIRROR_PAD", mirror_pad},
    {"SPACE_TO_BATCH_ND", space_to_batch},
    {"BATCH_TO_SPACE_ND", batch_to_space},
    {"REVERSE_V2", reverse},
    {"TILE",
     [](Node& n) {
         n.give(n.w.op("Tile", {n.plain(0), n.list(1)}));
     }},
    {"BROADCAST_TO",
     [](Node& n) {
         n.give(n.w.op("Expand", {n.plain(0), n.list(1)}));
     }},
    {"BROADCAST_ARGS", broadcast_args},
    {"GATHER", gather},
    {"GATHER_ND",
     [](Node& n) {
         n.give(n.w.op("GatherND", {n.plain(0), n.plain(1)}));
     }},
    {"EMBEDDING_LOOKUP",
     [](Node& n) {
         n.give(n.w.op("Gather", {n.plain(1), n.plain(0)}));
     }},
    {"SCATTER_ND", scatter_nd},
    {"DYNAMIC_UPDATE_SLICE", dynamic_update_slice},
    {"ONE_HOT", one_hot},
    {"WHERE",
     [](Node& n) {
         n.give(n.w.transpose(n.w.op("NonZero", {n.plain(0)}), {1, 0}));
     }},
    {"SHAPE", [](Node& n) { n.give(n.w.cast(shape_of(n, 0), n.result().type)); }},
    {"RANK", [](Node& n) { n.give(n.w.cast(n.w.op("Size", {shape_of(n, 0)}), Int32)); }},
    {"FILL",
     [](Node& n) {
         n.give(n.w.op("Expand", {n.plain(1), n.list(0)}));
     }},
    {"ZEROS_LIKE",
     [](Node& n) {
         n.give(n.w.op("Expand", {n.number_like(0, 0), shape_of(n, 0)}));
     }},
    {"RANGE",
     [](Node& n) {
         n.give(n.w.op("Range", {n.plain(0), n.plain(1), n.plain(2)}));
     }},
};

}  // namespace

std::span<const Converter> movement_converters() {
    return kConverters;
}

}  // namespace tp::importer::tflite
