// Sequences. Import gives each one two tensors, so that branches, loops and segments can carry it like any others: the
// values of all its elements in one list, and a table with a row for each element, holding its rank and its extents.
// Within a segment the elements are usually known, and then neither tensor is ever computed.
#include <algorithm>

#include "runtime/ir/building/loops.hpp"
#include "runtime/ops/graph_walker.hpp"
#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

using enum ElementType;
using Values = std::vector<Value>;

constexpr int64_t kRowLength = 1 + kMaxRank;
/// The most rows that can be read back between two segments.
constexpr int64_t kMostRowsRead = 113;

struct Packed {
    Value values;
    Value shapes;
};

Packed packed_input(const Call& c) {
    require_rank(c.input(0), 1, 1);
    require_rank(c.indices(1), 2, 2);
    require_length("a row of shapes", c.input(1).shape[1], kRowLength);
    return {c.input(0), c.input(1)};
}

Packed pack(const Call& c, const Values& elements, ElementType type) {
    Values lists;
    Sizes rows;
    for (const Value& element : elements) {
        require_rank(element, 0);
        lists.push_back(reshape(c.builder, element, {element.count()}));
        rows.push_back(element.rank());
        rows.insert(rows.end(), element.shape.begin(), element.shape.end());
        rows.resize(lists.size() * kRowLength, 0);
    }
    const Value values = lists.empty() ? c.builder.zeros(type, {0}) : concat(c.builder, lists, 0);
    return {values, converted(c.builder, c.builder.sizes({std::ssize(lists), kRowLength}, rows), Int32)};
}

std::optional<Values>& known_elements(const Call& c, const Packed& sequence) {
    return c.walker().sequence(sequence.values, sequence.shapes);
}

/// Sets the two outputs.
Value give(Call& c, const Packed& sequence, std::optional<Values> elements) {
    const Packed result{c.builder.simplified(sequence.values), c.builder.simplified(sequence.shapes)};
    if (elements) c.builder.budget().spend_work(std::ssize(*elements));
    known_elements(c, result) = std::move(elements);
    c.set_output(1, result.shapes);
    return result.values;
}

Value give(Call& c, const Values& elements, ElementType type) {
    return give(c, pack(c, elements, type), elements);
}

/// Reads rows of the table on the host.
std::vector<Sizes> read_shapes(const Call& c, const Value& table) {
    require_rank(table, 2, 2);
    require_length("a row of shapes", table.shape[1], kRowLength);
    if (table.shape[0] == 0) return {};
    if (!c.walker().on_cpu() && c.walker().origin(table) == Origin::Data && table.shape[0] > kMostRowsRead) {
        fail(Fault::Unsupported,
             "it takes apart a sequence of {} elements from a loop, past the limit of {}; stack them, or join them "
             "along axis 0",
             table.shape[0], kMostRowsRead);
    }
    within_step_limit(table.shape[0]);
    const Sizes rows = c.walker().host_sizes(converted(c.builder, table, Int32));
    std::vector<Sizes> shapes;
    for (size_t row = 0; row < rows.size(); row += kRowLength)
        shapes.push_back(part(rows, row + 1, row + 1 + int64_t{in_range("a rank", rows[row], 0, kMaxRank)}));
    return shapes;
}

Values elements_of(const Call& c, const Packed& sequence) {
    std::optional<Values>& known = known_elements(c, sequence);
    if (!known) {
        Values elements;
        Size start = 0;
        for (const Sizes& shape : read_shapes(c, sequence.shapes)) {
            const Size count = in_range("an element's size", element_count(shape), 0, sequence.values.count() - start);
            elements.push_back(reshape(c.builder, section(c.builder, sequence.values, 0, start, count), shape));
            start += count;
        }
        known = std::move(elements);
    }
    c.builder.budget().spend_work(std::ssize(*known));
    return *known;
}

/// Reads a position in a sequence of `length` elements, which may be at most `last`.
int64_t position_input(const Call& c, size_t i, int64_t length, int64_t last) {
    require_length("the position", c.input(i).count(), 1);
    const int64_t given = in_range("the position", c.host_sizes(i)[0], -length, last);
    return given < 0 ? given + length : given;
}

Value split_to_sequence(Call& c) {
    const Value& x = c.input(0);
    const int axis = c.axis(x.rank(), 0);
    const Size extent = x.shape[axis];
    Sizes lengths = c.has_input(1) ? c.host_sizes(1, kMaxSteps) : Sizes{1};
    if (!c.has_input(1) || c.input(1).rank() == 0) {
        const Size each_length = in_range("'split'", lengths[0], 1);
        lengths.assign(int64_t{within_step_limit(ceil_div(extent, each_length))}, each_length);
        if (!lengths.empty()) lengths.back() = extent - each_length * (std::ssize(lengths) - 1);
    }
    const bool keeps_axis = c.has_input(1) || c.flag("keepdims", true);
    Values elements;
    Size start = 0;
    for (const Size& length : lengths) {
        const Value piece = section(c.builder, x, axis, start, in_range("a length", length, 0, extent - start));
        elements.push_back(keeps_axis ? piece : reshape(c.builder, piece, spliced(x.shape, axis, {})));
        start += length;
    }
    require_length("the axis that is split", extent, start);
    return give(c, elements, x.type);
}

Value insert(Call& c) {
    const Packed sequence = packed_input(c);
    const Value& element = c.input(2);
    if (c.has_input(3)) {
        Values elements = elements_of(c, sequence);
        elements.insert(elements.begin() + position_input(c, 3, std::ssize(elements), std::ssize(elements)), element);
        return give(c, elements, element.type);
    }
    // Appending reads no shape, so one plan serves every iteration of a loop.
    std::optional<Values> elements = known_elements(c, sequence);
    if (elements) elements->push_back(element);
    const Packed last = pack(c, {element}, element.type);
    const Value values =
        sequence.values.count().is(0) ? last.values : concat(c.builder, {sequence.values, last.values}, 0);
    return give(c, {values, concat(c.builder, {sequence.shapes, last.shapes}, 0)}, std::move(elements));
}

Value erase(Call& c) {
    Values elements = elements_of(c, packed_input(c));
    const int64_t length = in_range("the sequence's length", std::ssize(elements), 1);
    elements.erase(elements.begin() + (c.has_input(2) ? position_input(c, 2, length, length - 1) : length - 1));
    return give(c, elements, c.input(0).type);
}

Value element_at(Call& c) {
    const Packed sequence = packed_input(c);
    const Values elements = elements_of(c, sequence);
    const int64_t length = in_range("the sequence's length", std::ssize(elements), 1);
    const Sizes& shape = elements[0].shape;
    const bool alike = std::ranges::all_of(elements, [&](const Value& element) { return element.shape.is(shape); });
    if (!alike || c.builder.is_constant(c.indices(2)) || c.walker().on_cpu())
        return elements[position_input(c, 2, length, length - 1)];
    const Index start = position(c.scalar(2), length) * element_count(shape);
    return c.builder.map(shape, [&](const Coords& at) { return load(sequence.values, {start + flatten(at, shape)}); });
}

/// The third input is the first row of the table, which is all that stacking or joining along axis 0 needs.
Value concat_from_sequence(Call& c) {
    const Packed sequence = packed_input(c);
    const bool stacks = c.flag("new_axis");
    const Size length = in_range("the sequence's length", sequence.shapes.shape[0], 1);
    if (!known_elements(c, sequence)) {
        require_shape("the first row of shapes", c.input(2), {1, kRowLength});
        const Sizes first = read_shapes(c, c.input(2))[0];
        const int axis = c.axis(static_cast<int>(first.size()) + (stacks ? 1 : 0), 0);
        if (stacks) return moved_axis(c.builder, reshape(c.builder, sequence.values, joined({length}, first)), 0, axis);
        if (const Size rest = element_count(part(first, 1)); axis == 0 && rest > 0)
            return reshape(c.builder, sequence.values, spliced(first, 0, {sequence.values.count() / rest}));
    }
    const Values elements = elements_of(c, sequence);
    if (!stacks) return concat(c.builder, elements, c.axis(elements[0].rank(), 0));
    return moved_axis(c.builder, stacked(c.builder, elements), 0, c.axis(elements[0].rank() + 1, 0));
}

using namespace attr;

constexpr Row kRows[] = {
    {"SequenceEmpty",
     1,
     0,
     2,
     [](Call& c) { return give(c, Values(), c.type("dtype", Float32)); },
     {element_type("dtype")},
     kOwnDomain},
    {"SequenceConstruct",
     1,
     {1, kUnlimited},
     2,
     [](Call& c) { return give(c, c.inputs(), c.input(0).type); },
     {},
     kOwnDomain},
    {"SplitToSequence", 1, {1, 2}, 2, split_to_sequence, {integer("axis"), flag("keepdims")}, kOwnDomain},
    {"SequenceInsert", 1, {3, 4}, 2, insert, {}, kOwnDomain},
    {"SequenceErase", 1, {2, 3}, 2, erase, {}, kOwnDomain},
    {"SequenceAt", 1, 3, 1, element_at, {}, kOwnDomain},
    {"SequenceLength",
     1,
     2,
     1,
     [](Call& c) { return c.builder.sizes({}, {packed_input(c).shapes.shape[0]}); },
     {},
     kOwnDomain},
    {"ConcatFromSequence", 1, 3, 1, concat_from_sequence, {integer("axis").required(), flag("new_axis")}, kOwnDomain},
};

}  // namespace

Family sequences_family() {
    return {"Sequences", kRows};
}

}  // namespace tp::ops
