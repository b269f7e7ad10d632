#include "runtime/ir/primitives/matmul.hpp"

#include <fmt/format.h>

#include "runtime/ir/program.hpp"

namespace tp::ir {

std::string MatMul::text() const {
    return fmt::format("matmul %{} %{}", a, b);
}

std::optional<ElementExpression> MatMul::element_expression(const Program& program, const Value& result) const {
    const Size depth = program.value(a).shape.back();
    const Index k = coordinate(result.rank(), depth);
    Coords left = coordinates(result.shape);
    Coords right = left;
    left.back() = k;
    right[right.size() - 2] = k;
    return ElementExpression{load(program.value(a), left) * load_broadcast(program.value(b), right), {depth}};
}

Size MatMul::multiply_adds(const Program& program, const Value& result) const {
    return result.count() * program.value(a).shape.back();
}

PrimitivePtr MatMul::rebuilt(ValueId left, ValueId right, int64_t bound) const {
    auto copy = std::make_shared<MatMul>(left, right);
    copy->exact_bound = bound;
    return copy;
}

Product::Columns MatMul::columns(const Value& weights) const {
    return {weights.rank() - 1, weights.shape[weights.rank() - 2]};
}

std::vector<std::optional<Index>> MatMul::followed_coordinates(int which, const Value& operand,
                                                               const Value& result) const {
    const Coords at = coordinates(result.shape);
    std::vector<std::optional<Index>> followed(at.end() - operand.rank(), at.end());
    followed[operand.rank() - 1 - which].reset();
    return followed;
}

Array MatMul::multiply(const Value& result, const Array& left, const Array& right) const {
    const std::vector<double> x = left.reals();
    const std::vector<double> w = right.reals();
    const int64_t depth = left.shape.back();
    const int64_t width = result.shape.back();
    const int64_t rows_per_matrix = result.shape[result.rank() - 2];
    std::vector<double> sums(result.count());
    for (int64_t row = 0; row < result.count() / width; ++row) {
        const double* matrix = w.data() + (right.shape.size() == 2 ? 0 : row / rows_per_matrix * depth * width);
        for (int64_t k = 0; k < depth; ++k) {
            const double factor = x[row * depth + k];
            for (int64_t n = 0; n < width; ++n) sums[row * width + n] += factor * matrix[k * width + n];
        }
    }
    return Array::from_doubles(result.type, result.shape, sums);
}

}  // namespace tp::ir
