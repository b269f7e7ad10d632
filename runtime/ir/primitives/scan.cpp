#include "runtime/ir/primitives/scan.hpp"

#include <fmt/format.h>

#include "runtime/ir/program.hpp"

namespace tp::ir {

PrimitivePtr Scan::with_operands(const std::vector<Value>& values) const {
    return std::make_shared<Scan>(values[0].id, op, axis, chunk);
}

std::string Scan::text() const {
    return fmt::format("scan {} of %{} along axis {}, in chunks of {}", name(op), source, axis, formula(chunk));
}

std::optional<Expr> Scan::dependence(const Program& program, const Value& result) const {
    Coords at = coordinates(result.shape);
    at[axis] = coordinate(result.rank(), result.shape[axis]);
    return load(program.value(source), at);
}

Array Scan::evaluate(const Program& /*program*/, const Value& result, const Arrays& known) const {
    const Shape shape = result.shape;
    const int64_t stride = contiguous_strides(shape)[axis];
    const int64_t each = chunk;
    const auto accumulate = [&](auto totals, const auto& combine) {
        for (int64_t i = 0; i < std::ssize(totals); ++i) {
            if (i / stride % shape[axis] % each > 0) totals[i] = combine(totals[i - stride], totals[i]);
        }
        return totals;
    };
    // Floats are summed in float64, as in reductions.
    const auto of_reals = [&](double a, double b) {
        return apply(op, ElementType::Float64, Scalar::of_real(a), Scalar::of_real(b)).real;
    };
    const auto of_integers = [&](int64_t a, int64_t b) { return apply(op, result.type, {a}, {b}).integer; };
    const Array& terms = known.at(source);
    return is_float(result.type)
               ? Array::from_doubles(result.type, result.shape, accumulate(terms.reals(), of_reals))
               : Array::from_integers(result.type, result.shape, accumulate(terms.integers(), of_integers));
}

double Scan::evaluation_steps(const Program& /*program*/, const Value& result) const {
    return 3 * kStepsPerElement * static_cast<double>(result.count().length());
}

}  // namespace tp::ir
