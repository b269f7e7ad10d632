#include "runtime/ir/evaluation/interpreter.hpp"

#include <algorithm>

#include "runtime/ir/primitives/reduce.hpp"

namespace tp::ir {
namespace {

/// Evaluates an expression at each position of a shape, in row-major order. It takes one node at a time for a batch of
/// positions, which spreads the cost of dispatching on the operation.
class Interpreter {
public:
    static constexpr int64_t kBatch = 128;

    Interpreter(const Expr& body, Shape space, const Arrays& known)
        : nodes_(post_order({body})),
          space_(std::move(space)),
          strides_(contiguous_strides(space_)),
          known_(known),
          results_(nodes_.size() * kBatch) {
        std::unordered_map<uint64_t, const Scalar*> rows;
        for (size_t i = 0; i < nodes_.size(); ++i) {
            rows[nodes_[i].key()] = &results_[i * kBatch];
            args_.emplace_back();
            for (const Expr& arg : nodes_[i]->args) args_.back().push_back(rows.at(arg.key()));
        }
    }

    /// Calls visit(position, value) for every position, in order.
    template <typename Visit>
    void run(int64_t total, Visit visit) {
        for (int64_t first = 0; first < total; first += kBatch) {
            const int64_t count = std::min(kBatch, total - first);
            for (size_t i = 0; i < nodes_.size(); ++i) step(nodes_[i], args_[i], first, count, &results_[i * kBatch]);
            for (int64_t i = 0; i < count; ++i) visit(first + i, results_[(nodes_.size() - 1) * kBatch + i]);
        }
    }

private:
    /// Computes one node at `count` positions from `first` on.
    void step(const Expr& node, const std::vector<const Scalar*>& args, int64_t first, int64_t count,
              Scalar* out) const {
        const auto each = [&](auto function) {
            for (int64_t i = 0; i < count; ++i) out[i] = Scalar{function(i)};
        };
        const auto weighted = [&](const Shape& factors, int64_t i) {
            int64_t sum = 0;
            for (size_t k = 0; k < args.size(); ++k) sum += factors[k] * args[k][i].integer;
            return sum;
        };
        const int64_t number =
            node->op == Op::Coordinate || node->op == Op::Load ? node->immediate.integer : int64_t{node->number};
        const Shape constants = node->constants;
        const Scalar* a = args.empty() ? nullptr : args.front();
        switch (node->op) {
            case Op::Literal:
            case Op::Parameter: return each([&](int64_t) { return node->immediate; });
            case Op::Length: return each([&](int64_t) { return number; });
            case Op::Coordinate:
                return each([&](int64_t i) { return (first + i) / strides_[number] % space_[number]; });
            case Op::Load: {
                const Array& array = known_.at(number);
                const Shape strides = contiguous_strides(array.shape);
                const int64_t last = array.count() - 1;
                if (last < 0) return each([](int64_t) { return 0; });
                return each(
                    [&](int64_t i) { return element(array, std::clamp<int64_t>(weighted(strides, i), 0, last)); });
            }
            case Op::Linear: return each([&](int64_t i) { return weighted(constants, i) + number; });
            case Op::FloorDiv: return each([&](int64_t i) { return a[i].integer / std::max<int64_t>(number, 1); });
            case Op::FloorMod: return each([&](int64_t i) { return a[i].integer % std::max<int64_t>(number, 1); });
            case Op::Clamp:
                return each([&](int64_t i) { return std::clamp(a[i].integer, constants[0], constants[1]); });
            case Op::AtLeast: return each([&](int64_t i) { return a[i].integer >= number; });
            case Op::Cast: return each([&](int64_t i) { return convert(a[i], node->args[0].type(), node.type()); });
            case Op::BitCast:
                return each([&](int64_t i) { return reinterpret(a[i], node->args[0].type(), node.type()); });
            case Op::Select: return each([&](int64_t i) { return a[i].integer ? args[1][i] : args[2][i]; });
            default:
                return each([&](int64_t i) { return apply(node->op, node->args[0].type(), a[i], args.back()[i]); });
        }
    }

    std::vector<Expr> nodes_;
    Shape space_;
    Shape strides_;
    const Arrays& known_;
    std::vector<Scalar> results_;
    std::vector<std::vector<const Scalar*>> args_;
};

/// What one node costs at one position. The figures are ratios of times on x86-64 with glibc, for the slowest operands.
double steps_per_node(const Expr& node) {
    // fmod() takes an iteration for each bit by which the exponents differ.
    if (node->op == Op::Rem && is_float(node.type())) return node.type() == ElementType::Float64 ? 2048 : 256;
    if (node->op == Op::Pow || (node->op >= Op::Exp && node->op <= Op::Atan)) return 24;
    const bool converts = node->op == Op::Load || node->op == Op::Cast || node->op == Op::BitCast;
    return static_cast<double>(node->args.size()) + (converts && node.type() == ElementType::Float16 ? 8 : 1);
}

Array to_array(const Value& value, const std::vector<Scalar>& scalars) {
    if (is_float(value.type)) {
        std::vector<double> reals(scalars.size());
        std::ranges::transform(scalars, reals.begin(), &Scalar::real);
        return Array::from_doubles(value.type, value.shape, reals);
    }
    std::vector<int64_t> integers(scalars.size());
    std::ranges::transform(scalars, integers.begin(), &Scalar::integer);
    return Array::from_integers(value.type, value.shape, integers);
}

}  // namespace

Scalar element(const Array& array, int64_t index) {
    return is_float(array.type) ? Scalar::of_real(array.real(index)) : Scalar{array.integer(index)};
}

Array interpret(const Value& result, const ElementExpression& expression, const Arrays& known) {
    Shape space = result.shape;
    space.insert(space.end(), expression.extents.begin(), expression.extents.end());
    const int64_t count = result.count();
    Interpreter interpreter(expression.body, space, known);
    std::vector<Scalar> scalars(count, identity(expression.op, result.type)->immediate);
    if (expression.extents.empty()) {
        interpreter.run(count, [&](int64_t at, Scalar x) { scalars[at] = x; });
        return to_array(result, scalars);
    }
    const int64_t length = element_count(expression.extents);
    const ElementType precision = is_float(result.type) ? ElementType::Float64 : result.type;
    interpreter.run(count * length, [&](int64_t at, Scalar x) {
        Scalar& total = scalars[at / length];
        total = apply(expression.op, precision, total, x);
    });
    return to_array(result, scalars);
}

double steps_to_interpret(const ElementExpression& expression) {
    double steps = 1;
    for (const Expr& node : post_order({expression.body})) steps += steps_per_node(node);
    return steps * static_cast<double>(element_count(expression.extents).length());
}

}  // namespace tp::ir
