#include "runtime/ir/primitives/sort.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "runtime/ir/evaluation/interpreter.hpp"
#include "runtime/ir/program.hpp"

namespace tp::ir {
namespace {

/// The CPU steps that it takes to sort one element of a run.
constexpr double kStepsPerKey = 128;

}  // namespace

Expr ascends(const Expr& a, const Expr& b) {
    return is_float(a.type()) ? (!unary(Op::IsNan, a)) & (unary(Op::IsNan, b) | less(a, b)) : less(a, b);
}

Expr Sort::outranks(const Expr& a, const Expr& b) const {
    return descending ? ascends(b, a) : ascends(a, b);
}

PrimitivePtr Sort::with_operands(const std::vector<Value>& values) const {
    return std::make_shared<Sort>(values[0].id, descending);
}

std::string Sort::text() const {
    return fmt::format("sort runs of %{}, {}", source, descending ? "descending" : "ascending");
}

std::optional<Expr> Sort::dependence(const Program& program, const Value& result) const {
    const Value& keys = program.value(source);
    return load(keys, {coordinate(0, result.shape[0]), coordinate(result.rank(), keys.shape[1])});
}

Array Sort::evaluate(const Program& /*program*/, const Value& result, const Arrays& known) const {
    const Array& keys = known.at(source);
    const int64_t length = keys.shape[1];
    std::vector<int64_t> positions;
    for (int64_t run = 0; run < result.shape[0] * result.shape[1]; ++run) {
        const int64_t row = run / result.shape[1];
        const int64_t first = run % result.shape[1] * kRun;
        std::vector<int64_t> order(std::min(kRun, length - first));
        std::iota(order.begin(), order.end(), first);
        std::ranges::stable_sort(order, [&](int64_t i, int64_t j) {
            const Scalar a = element(keys, row * length + (descending ? j : i));
            const Scalar b = element(keys, row * length + (descending ? i : j));
            if (is_float(keys.type) && std::isnan(b.real)) return !std::isnan(a.real);
            return apply(Op::Less, keys.type, a, b).integer != 0;
        });
        order.resize(result.shape[2]);
        positions.insert(positions.end(), order.begin(), order.end());
    }
    return Array::from_integers(result.type, result.shape, positions);
}

double Sort::evaluation_steps(const Program& program, const Value& /*result*/) const {
    return kStepsPerKey * static_cast<double>(program.value(source).count().length());
}

}  // namespace tp::ir
