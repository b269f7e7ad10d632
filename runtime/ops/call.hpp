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
using ir::Size;
using ir::Sizes;
using ir::Value;

class GraphWalker;

/// Gives an operator's lowering function its inputs, attributes and outputs. The numbers of inputs and outputs, and the
/// attributes' names, kinds and choices, have already been checked against the operator's row of the table. Every other
/// value is untrusted. An error that the function throws gets the operator's name put in front of it.
class Call {
public:
    /// The default limit on the length of a list, which allows two entries for each axis.
    static constexpr int64_t kMaxList = 2 * kMaxRank;

    using Given = std::vector<std::optional<Value>>;

    Call(GraphWalker& walker, const Operator& op) : Call(walker, op, op.version, nullptr, true) {}

    ir::Builder& builder;
    const int64_t opset;

    /// Lowers another ONNX operator on `inputs`, using this operator's attributes, and returns its first output.
    Value as(std::string_view type, int64_t version, const std::vector<Value>& inputs) const;

    /// Like as(), but that operator also sets this one's other outputs, and some of its inputs may be omitted.
    Value hand_over(std::string_view type, int64_t version, const Given& inputs) const;

    /// Lowers an ONNX operator of the newest opset with just these attributes, and returns its first output.
    Value apply(std::string_view type, const std::vector<Value>& inputs, std::vector<Attribute> attributes = {}) const;

    size_t input_count() const { return given_ ? given_->size() : op_.inputs.size(); }
    bool has_input(size_t i) const;
    const Value& input(size_t i) const;
    std::optional<Value> optional_input(size_t i) const;
    /// Whether an input is stored in 4-bit integers. Its value has a byte for each.
    bool holds_nibbles(size_t i) const;
    /// Returns all the inputs, and refuses them unless they have the same element type.
    std::vector<Value> inputs() const;

    /// Like input(), but these refuse an input whose elements are not floats, numbers, integers or booleans
    /// respectively.
    const Value& floats(size_t i) const;
    const Value& numbers(size_t i) const;
    const Value& indices(size_t i) const;
    const Value& booleans(size_t i) const;

    /// Returns the only element of an input. It is a literal if the input is constant, and otherwise a load.
    Expr scalar(size_t i) const;

    size_t output_count() const { return sets_outputs_ ? op_.outputs.size() : 1; }
    bool has_output(size_t i) const;
    /// Sets an output, unless the model omits it.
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

    /// Returns an attribute that names an element type. It gives float32 for bfloat16.
    ElementType type(std::string_view name, ElementType fallback) const;

    /// Returns the walker, with which an operator can lower its subgraphs.
    GraphWalker& walker() const { return walker_; }

    /// Returns the attribute 'axis' as an axis from 0 to `rank` - 1.
    int axis(int rank, int64_t fallback) const;

    /// These return an input's values on the host. The plan is then valid only for those values, so use them only for
    /// inputs that decide a shape. They refuse an input of more than `most` elements.
    Array host(size_t i, int64_t most = kMaxList) const;
    Shape host_integers(size_t i, int64_t most = kMaxList) const;

    /// The same for integers that may differ from run to run, such as extents and positions. Prefer this one.
    Sizes host_sizes(size_t i, int64_t most = kMaxList) const;

    /// Returns a list of integers that is the attribute `name` before the opset `moved`, and the input `i` from then
    /// on. Returns nothing if it is omitted.
    std::optional<Sizes> list(std::string_view name, size_t i, int moved, int64_t most = kMaxList) const;

    /// Returns true from the opset `moved` on. In earlier opsets the input `i` was an attribute, so giving it is
    /// refused.
    bool is_input_since(size_t i, int moved) const;

private:
    Call(GraphWalker& walker, const Operator& op, int64_t version, const Given* given, bool sets_outputs);
    const Value& typed(size_t i, bool fits, const char* expected) const;

    GraphWalker& walker_;
    const Operator& op_;
    /// The inputs that as() gave in place of the operator's own, or null.
    const Given* given_;
    bool sets_outputs_;
};

/// Counts a negative axis from the end, and refuses one out of range.
int normalise_axis(int64_t axis, int rank);

/// Applies normalise_axis() to each axis, and refuses one that is listed twice.
std::vector<int> normalise_axes(const Shape& axes, int rank);

/// Returns the axes from `first` to `rank` - 1.
std::vector<int> axes_from(int first, int rank);

/// Returns `value`, or refuses it if it is outside the inclusive range. `what` names it in the message.
Size in_range(std::string_view what, const Size& value, const Size& low, const Size& high = kMaxElements);

void require_length(std::string_view what, const Size& found, const Size& expected);
void require_rank(const Value& value, int least, int most = kMaxRank);
void require_shape(std::string_view what, const Value& value, const Sizes& expected);
void require_broadcasts_to(std::string_view what, const Value& value, const Sizes& shape);
void require_same_type(const Value& a, const Value& b);

/// Returns the items from `begin` up to, but not including, `end`.
template <typename List>
List part(const List& items, size_t begin, size_t end = SIZE_MAX) {
    return List(items.begin() + begin, items.begin() + std::min(end, items.size()));
}

template <typename List>
List joined(List first, const List& second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
}

/// Returns `items` with the one at `axis` replaced by all of `middle`.
template <typename List>
List spliced(const List& items, int axis, const std::type_identity_t<List>& middle) {
    return joined(joined(part(items, 0, axis), middle), part(items, axis + 1));
}

}  // namespace tp::ops
