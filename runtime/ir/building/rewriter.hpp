#pragma once

#include "runtime/ir/building/builder.hpp"

namespace tp::ir {

/// The base of stages that turn one program into another. It copies the inputs, and all that the outputs depend on,
/// into a builder. A subclass overrides rewritten() to replace the definitions that it cares about.
class Rewriter {
public:
    explicit Rewriter(const Program& old) : old_(old), builder_(old.symbols) {}
    virtual ~Rewriter() = default;

    /// Builds the new program.
    Program run();

protected:
    /// Adds what a definition of the old program becomes, and returns its value. The default copies the primitive.
    virtual Value rewritten(const Definition& definition);

    /// The value that stands for an output of the old program.
    virtual Value output(ValueId id) { return values_[id]; }

    /// Makes an expression of the old program read the new program's values.
    Expr renumbered(const Expr& expr) const;

    /// Does the same for a dequantisation.
    Dequantisation renumbered(const Dequantisation& dequantisation) const;

    const Program& old_;
    Builder builder_;
    /// The new value for each of the old program's ids.
    std::vector<Value> values_;
};

}  // namespace tp::ir
