#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "runtime/ir/building/movement.hpp"
#include "runtime/model/error.hpp"
#include "runtime/model/model.hpp"

namespace tp::ops {

using ir::Coords;
using ir::Expr;
using ir::Index;
using ir::Op;
using ir::Value;

class GraphWalker;

/// One operator being lowered. Its row of the table has already vouched for the counts of inputs and outputs and for
/// the attributes' names, kinds and choices; every other value is untrusted. Refusals get the operator's name in front.
class Call {
public:
    /// Enough for two entries for each axis.
    static constexpr int64_t kMaxList = 2 * kMaxRank;

    Call(GraphWalker& walker, const Operator& op) : Call(walker, op, op.version, nullptr) {}

    ir::Builder& builder;
    const int64_t opset;

    /// Lowers one of ONNX's own operators on `inputs`, with this one's attributes, and gives its first output.
    Value as(std::string_view type, int64_t version, const std::vector<Value>& inputs) const;

    size_t input_count() const { return given_ ? given_->size() : op_.inputs.size(); }
    bool has_input(size_t i) const;
    const Value& input(size_t i) const;
    /// All of them, which must have one type.
    std::vector<Value> inputs() const;

    /// input(), refusing other element types.
    const Value& floats(size_t i) const;
    const Value& numbers(size_t i) const;
    const Value& indices(size_t i) const;
    const Value& booleans(size_t i) const;

    /// The only element of an input: a literal if it is constant, else a load.
    Expr scalar(size_t i) const;

    size_t output_count() const { return given_ ? 1 : op_.outputs.size(); }
    bool has_output(size_t i) const;
    /// Does nothing if the output is omitted.
    void set_output(size_t i, const Value& value);

    bool has(std::string_view name) const { return op_.attribute(name) != nullptr; }
    int64_t integer(std::string_view name, int64_t fallback = 0) const;
    bool flag(std::string_view name, bool fallback = false) const { return integer(name, fallback) != 0; }
    double real(std::string_view name, double fallback = 0) const;
    std::string_view text(std::string_view name, std::string_view fallback = {}) const;
    Shape integers(std::string_view name, const Shape& fallback = {}, int64_t most = kMaxList) const;
    std::vector<double> reals(std::string_view name) const;
    std::vector<std::string> texts(std::string_view name) const;
    const Value& tensor(std::string_view name) const;
    const Graph& graph(std::string_view name) const;

    /// An attribute that names an element type.
    ElementType type(std::string_view name, ElementType fallback) const;

    /// For operators that lower subgraphs.
    GraphWalker& walker() const { return walker_; }

    /// The attribute 'axis', counted from the front of `rank` axes.
    int axis(int rank, int64_t fallback) const;

    /// An input's values, which from now on are part of the plan's key: only for those that decide a shape.
    Array host(size_t i, int64_t most = kMaxList) const;
    Shape host_integers(size_t i, int64_t most = kMaxList) const;

    /// Integers that are the attribute `name` before the opset `moved`, and the input `i` from then on.
    std::optional<Shape> list(std::string_view name, size_t i, int moved, int64_t most = kMaxList) const;

    /// True from the opset `moved` on. Before it, refuses the input `i`, which was then an attribute.
    bool is_input_since(size_t i, int moved) const;

private:
    Call(GraphWalker& walker, const Operator& op, int64_t version, const std::vector<Value>* given);
    const Value& typed(size_t i, bool fits, const char* expected) const;

    GraphWalker& walker_;
    const Operator& op_;
    /// In place of the operator's inputs.
    const std::vector<Value>* given_;
};

/// Counts a negative axis from the end, and refuses one out of range.
int normalise_axis(int64_t axis, int rank);

/// Also refuses repeats.
std::vector<int> normalise_axes(const Shape& axes, int rank);

/// The axes from `first` up to `rank` - 1.
std::vector<int> axes_from(int first, int rank);

/// Refuses a `value` outside the inclusive range.
int64_t in_range(std::string_view what, int64_t value, int64_t low, int64_t high = kMaxElements);

void require_length(std::string_view what, size_t found, size_t expected);
void require_rank(const Value& value, int least, int most = kMaxRank);
void require_shape(std::string_view what, const Value& value, const Shape& expected);
void require_broadcasts_to(std::string_view what, const Value& value, const Shape& shape);
void require_same_type(const Value& a, const Value& b);

/// items[begin, end), or from `begin` on.
template <typename T>
std::vector<T> part(const std::vector<T>& items, size_t begin, size_t end = SIZE_MAX) {
    return {items.begin() + begin, items.begin() + std::min(end, items.size())};
}

template <typename T>
std::vector<T> joined(std::vector<T> first, const std::vector<T>& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

/// `items` with the one at `axis` replaced by all of `middle`.
template <typename T>
std::vector<T> spliced(const std::vector<T>& items, int axis, const std::vector<T>& middle) {
    return joined(joined(part(items, 0, axis), middle), part(items, axis + 1));
}

}  // namespace tp::ops
