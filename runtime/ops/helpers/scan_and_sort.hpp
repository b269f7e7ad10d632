#pragma once

#include "runtime/ops/call.hpp"

// Scans, sorting and searching as chains of maps, each of which multiplies the span that is done. Their number is
// logarithmic in the length, they need no atomics, and their results do not depend on the order of invocations.
namespace tp::ops {

/// The inclusive running totals along `axis`. `segments`, if given, has a sorted label for each position on that axis,
/// and a total starts again where the label changes.
Value running_totals(ir::Builder& builder, Op op, const Value& x, int axis,
                     const std::optional<Value>& segments = std::nullopt);

/// The order of sorted_positions().
Expr ascends(const Expr& a, const Expr& b);

/// For each row of a matrix, the int32 positions of its `count` least or greatest elements, in order. The sort is
/// stable, and NaN is greater than any number.
Value sorted_positions(ir::Builder& builder, const Value& rows, int64_t count, bool descending);

/// By bisection: the largest n from 0 to `most` for which `holds`, given that it holds for all less and none greater.
/// It is not asked about 0, and may be asked about numbers past `most`.
Index last_that_holds(int64_t most, const std::function<Expr(const Index& n)>& holds);

}  // namespace tp::ops
