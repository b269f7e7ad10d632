#pragma once

#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "runtime/ir/value.hpp"

// Models compute shapes with ordinary operators on small tensors. This follows that arithmetic element by element, so
// that it gives sizes and not numbers.
namespace tp::ir {

class Builder;

class ShapeValues {
public:
    /// The most elements of a value that is followed.
    static constexpr int64_t kMostElements = 32;

    explicit ShapeValues(Builder& builder) : builder_(builder) {}

    /// An expression for each element, which has only constants and sizes as its leaves. Gives nothing if the value
    /// follows from one that is large, has no fixed shape, or is an input without Input::elements.
    std::optional<std::vector<Expr>> elements(const Value& value);

    /// Whether a value is small and not constant, and follows from nothing but constants and such values.
    bool follows_sizes(const Value& value);

    /// The inputs whose Input::elements have been used.
    const std::set<ValueId>& inputs_used() const { return inputs_used_; }

private:
    /// The operands must have been followed already.
    std::optional<std::vector<Expr>> follow(ValueId id);
    std::optional<Expr> loaded(const Expr& load);

    Builder& builder_;
    std::unordered_map<ValueId, std::optional<std::vector<Expr>>> known_;
    /// By ValueId, as far as follows_sizes() has needed it.
    std::vector<bool> follows_sizes_;
    std::set<ValueId> inputs_used_;
};

/// Makes a size of an integer or boolean from ShapeValues::elements(). What no size expresses becomes a condition.
Size decided_size(const Expr& element);

/// The same for an element of any type, unless it is not a whole number, or is larger than any extent.
std::optional<Size> whole_number(const Expr& element);

}  // namespace tp::ir
