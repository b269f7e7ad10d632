#pragma once

#include "runtime/ir/primitives/sort.hpp"
#include "runtime/ops/call.hpp"

// Scans, sorting and searching. Short rows take one primitive, and longer ones are put together from such pieces. None
// of this needs atomics, and no result depends on the order of invocations.
namespace tp::ops {

/// Returns the inclusive running totals along `axis`. `segments`, if given, has a sorted label for each position on
/// that axis, and a total restarts wherever the label changes.
Value running_totals(ir::Builder& builder, Op op, const Value& x, int axis,
                     const std::optional<Value>& segments = std::nullopt);

/// Returns, for each row of a matrix, the int32 positions of its `count` least or greatest elements, in order. The sort
/// is stable, and NaN is greater than any number.
Value sorted_positions(ir::Builder& builder, const Value& rows, const Size& count, bool descending);

/// Finds by binary search the largest n from 0 to `most` for which `holds` is true. It must be true up to some n and
/// false after that. `holds` is never asked about 0, but may be asked about numbers past `most`.
Index last_that_holds(const Size& most, const std::function<Expr(const Index& n)>& holds);

}  // namespace tp::ops
