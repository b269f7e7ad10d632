#pragma once

#include "runtime/ir/program.hpp"

// Special primitives, restated as general ones.
namespace tp::ir {

/// A view's element as an expression of its coordinates. Substituting this into a neighbour's loads folds the view
/// away.
Map as_map(const Program& program, const Definition& view);

/// A Conv or MatMul as a plain sum, for the types and geometries that have no kernel of their own.
Reduce as_reduce(const Program& program, const Definition& product);

/// The expression that gives an element of a map or view, or a term of a reduction or product. The other primitives
/// have none.
std::optional<Expr> element_expression(const Program& program, const Definition& definition);

}  // namespace tp::ir
