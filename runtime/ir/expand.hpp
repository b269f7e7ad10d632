#pragma once

#include "runtime/ir/program.hpp"

// Special primitives, restated as general ones.
namespace tp::ir {

/// A view's element as an expression of its coordinates. Substituting this into a neighbour's loads folds the view
/// away.
Map as_map(const Program& program, const Definition& view);

/// A Conv or MatMul as a plain sum, for the types and geometries that have no kernel of their own.
Reduce as_reduce(const Program& program, const Definition& product);

}  // namespace tp::ir
