#pragma once

#include "runtime/ir/building/builder.hpp"

namespace tp::ir {

/// Copies a program's inputs, and all that its outputs need, into a builder; a subclass changes what it likes on the
/// way.
class Rewriter {
public:
    explicit Rewriter(const Program& old) : old_(old) {}
    virtual ~Rewriter() = default;

    Program run();

protected:
    /// The definition's value in the new program. By default, the same primitive.
    virtual Value rewritten(const Definition& definition);
    virtual Value output(ValueId id) { return values_[id]; }

    /// The same, reading the new program's values.
    Expr renumbered(const Expr& expr) const;
    Dequantisation renumbered(const Dequantisation& dequantisation) const;
    Primitive renumbered(Primitive primitive) const;

    const Program& old_;
    Builder builder_;
    /// By the old program's ids.
    std::vector<Value> values_;
};

}  // namespace tp::ir
