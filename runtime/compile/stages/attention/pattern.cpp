#include "runtime/compile/stages/attention/pattern.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "runtime/compile/stages/folding_budget.hpp"
#include "runtime/ir/evaluation/evaluator.hpp"
#include "runtime/ir/evaluation/interpreter.hpp"
#include "runtime/ir/primitives/matmul.hpp"
#include "runtime/ir/primitives/reduce.hpp"
#include "runtime/kernels/writer/glsl.hpp"

namespace tp::compile {
namespace {

using enum ElementType;
using ir::Coords;
using ir::Expr;
using ir::Op;
using ir::ValueId;
using Zeros = ir::Attention::Zeros;

/// The bounds on the search from one product, and on the score that it finds.
constexpr size_t kMostVisited = 48;
constexpr size_t kMostNodes = 200;
constexpr size_t kMostMasks = 3;
constexpr int kMostMoves = 8;
/// A head must fit the registers and the shared memory, and its keys must fit the limit on loops.
constexpr int64_t kLargestHead = 256;
constexpr int64_t kMostPositions = 32768;

bool is_head(const ir::Size& size) {
    return size.is_fixed() && size <= kLargestHead;
}

bool is_real(ElementType type) {
    return type == Float32 || type == Float16;
}

/// Looks through conversions between float32 and float16.
Expr uncast(Expr expr) {
    while (expr->op == Op::Cast && is_real(expr.type()) && is_real(expr->args[0].type())) expr = Expr(expr->args[0]);
    return expr;
}

bool is_number(const Expr& expr, double number) {
    return is_float(expr.type()) && literal_value(expr) && expr->immediate.real == number;
}

Coords coords_of(const Expr& load) {
    return {load->args.begin(), load->args.end()};
}

bool uses_variable(const std::vector<Expr>& roots, int64_t number) {
    return std::ranges::any_of(ir::post_order(roots), [&](const Expr& node) {
        return node->op == Op::Load || (node->op == Op::Coordinate && node->immediate.integer == number);
    });
}

/// What all searches in one program share.
struct Facts {
    explicit Facts(const ir::Program& of) : program(of), readers(of.definitions.size()), evaluator(of), budget(of, 0) {
        const std::vector<bool> needed = needed_by(program, program.roots());
        for (const ir::Definition& definition : program.definitions) {
            const std::vector<ValueId> operands = ir::operands(definition);
            constant.push_back(definition.is_foldable() &&
                               std::ranges::all_of(operands, [&](ValueId id) { return constant[id]; }));
            for (const ValueId id : operands) readers[id] += needed[definition.value.id] ? 1 : 0;
        }
        for (const ValueId id : program.outputs) ++readers[id];
    }

    /// The body of a map, view or reduction at `coords`, with literals in place of constants that have one element.
    Expr body_at(ValueId id, const Coords& coords) {
        const Expr body = ir::substitute(element_expression(program, program.definitions[id]).value().body, coords);
        return ir::rewrite(body, [&](const Expr& leaf) -> std::optional<Expr> {
            if (leaf->op != Op::Load) return std::nullopt;
            const ir::Value& value = program.value(leaf->immediate.integer);
            if (!value.count().is(1) || !constant[value.id] || !budget.affords(value.id)) return std::nullopt;
            return literal(value.type, ir::element(evaluator.evaluate(value.id), 0));
        });
    }

    const ir::Program& program;
    std::vector<int> readers;
    std::vector<bool> constant;
    ir::Evaluator evaluator;
    FoldingBudget budget;
};

/// Works back from one matrix product, through a softmax, to another.
class Search {
public:
    Search(Facts& facts, const ir::Definition& last)
        : facts_(facts),
          program_(facts.program),
          product_(*last.as<ir::MatMul>()),
          weights_(program_.value(product_.a)),
          positions_(weights_.shape.back()),
          at_(ir::coordinates(weights_.shape)) {}

    std::optional<AttentionPattern> run() {
        if (!is_plain_product(product_) || !is_head(program_.value(product_.b).shape.back()) ||
            positions_.capacity() > kMostPositions || !follows_scores(weights_.id) || has_other_uses())
            return std::nullopt;
        const std::optional<Expr> score = softmax_input(uncast(expanded(load(weights_, at_))));
        if (!score || ir::post_order({*score}).size() > kMostNodes || kernels::glsl::has_loop(*score))
            return std::nullopt;
        for (const Expr& node : ir::post_order({*score})) {
            if (node->op != Op::Load) continue;
            if (std::optional<AttentionPattern> pattern = with_product(*score, node)) return pattern;
        }
        return std::nullopt;
    }

private:
    const ir::Definition& loaded(const Expr& load) const { return program_.definitions[load->immediate.integer]; }

    bool is_plain_product(const ir::MatMul& product) const {
        return is_real(program_.value(product.a).type) && std::ranges::none_of(product.operands(), [&](ValueId id) {
                   return dequantisation_of(program_.definitions[id]) != nullptr;
               });
    }

    /// Whether a value is a product of the scores' size, or follows from one by maps and by reductions of its rows.
    bool follows_scores(ValueId id) {
        if (const auto known = follows_.find(id); known != follows_.end()) return known->second;
        const ir::Definition& definition = program_.definitions[id];
        const ir::Size count = definition.value.count();
        if (follows_.size() >= kMostVisited || facts_.constant[id] ||
            (!count.is(weights_.count()) && !(count * positions_).is(weights_.count())))
            return false;
        bool& follows = follows_[id];
        const ir::Fusion fusion = definition.primitive->fusion();
        if (fusion != ir::Fusion::Elementwise && fusion != ir::Fusion::Reduction)
            return follows = definition.as<ir::MatMul>() != nullptr && count.is(weights_.count());
        for (const ValueId operand : ir::operands(definition)) {
            if (!follows_scores(operand)) continue;
            follows = true;
            ++reads_[operand];
        }
        return follows;
    }

    bool has_other_uses() const {
        return facts_.readers[weights_.id] != 1 || std::ranges::any_of(reads_, [&](const auto& entry) {
                   return facts_.readers[entry.first] != entry.second;
               });
    }

    /// Substitutes the maps and views that follow from the scores into an expression, the latest first.
    Expr expanded(Expr expr) {
        for (auto entry = follows_.rbegin(); entry != follows_.rend(); ++entry) {
            const ValueId id = entry->first;
            if (!entry->second || program_.definitions[id].primitive->fusion() != ir::Fusion::Elementwise) continue;
            if (ir::post_order({expr}).size() > 2 * kMostNodes) break;
            expr = ir::rewrite(expr, [&](const Expr& leaf) -> std::optional<Expr> {
                if (leaf->op != Op::Load || leaf->immediate.integer != id) return std::nullopt;
                return facts_.body_at(id, coords_of(leaf));
            });
        }
        return expr;
    }

    /// Whether `statistic` loads the reduction by `op` of `term` over this row's positions.
    bool reduces_row(const Expr& statistic, Op op, const Expr& term) {
        const ir::Reduce* reduce = statistic->op == Op::Load ? loaded(statistic).as<ir::Reduce>() : nullptr;
        if (reduce == nullptr || reduce->op != op || !reduce->extents.is({positions_}) ||
            uses_variable(statistic->args, weights_.rank() - 1))
            return false;
        Coords coords = coords_of(statistic);
        coords.push_back(at_.back());
        return uncast(expanded(facts_.body_at(statistic->immediate.integer, coords))).key() == term.key();
    }

    /// If `weight` is a softmax along the positions, returns the expression that it is the softmax of.
    std::optional<Expr> softmax_input(Expr weight) {
        std::optional<Expr> guard;
        if (weight->op == Op::Select && is_number(weight->args[1], 0)) {
            guard = weight->args[0];
            weight = uncast(weight->args[2]);
        }
        if (weight->op != Op::Mul && weight->op != Op::Div) return std::nullopt;
        const Expr exponential = uncast(weight->args[0]);
        Expr total = uncast(weight->args[1]);
        if (weight->op == Op::Mul) {
            if (total->op != Op::Div || !is_number(total->args[0], 1)) return std::nullopt;
            total = uncast(total->args[1]);
        }
        if (exponential->op != Op::Exp || uncast(exponential->args[0])->op != Op::Sub) return std::nullopt;
        const Expr shifted = uncast(exponential->args[0]);
        Expr score = uncast(shifted->args[0]);
        const Expr largest = uncast(shifted->args[1]);
        if (!is_real(score.type()) || !reduces_row(total, Op::Add, exponential) ||
            !reduces_row(largest, Op::Max, score))
            return std::nullopt;
        if (!guard) return score;

        const Expr& test = *guard;
        if (test->op == Op::IsNan && uncast(test->args[0]).key() == weight.key()) zeros_ = Zeros::IfNaN;
        if (test->op == Op::Equal && test->args[0].key() == largest.key() && is_number(test->args[1], -HUGE_VAL))
            zeros_ = Zeros::IfAllMasked;
        return zeros_ == Zeros::Never ? std::nullopt : std::optional(score);
    }

    /// Exporters often scale the queries and the keys. This looks past such a factor, and multiplies `scale` by it.
    Expr unscaled(const Expr& element, double& scale) {
        Expr result = element;
        Expr next = element;
        for (int move = 0; move < kMostMoves && loaded(next).primitive->fusion() == ir::Fusion::Elementwise; ++move) {
            const Expr body = facts_.body_at(next->immediate.integer, coords_of(next));
            if (body->op == Op::Load) {
                next = body;
                continue;
            }
            if (body->op != Op::Mul && body->op != Op::Div) break;
            const size_t side = body->op == Op::Mul && literal_value(body->args[0]) ? 0 : 1;
            const Expr& factor = body->args[side];
            if (!literal_value(factor) || !std::isnormal(factor->immediate.real) ||
                body->args[1 - side]->op != Op::Load)
                break;
            scale *= body->op == Op::Mul ? factor->immediate.real : 1 / factor->immediate.real;
            result = next = body->args[1 - side];
        }
        return result;
    }

    /// Completes the pattern, if `dot` loads the product of this row's query and this position's key.
    std::optional<AttentionPattern> with_product(const Expr& score, const Expr& dot) {
        const auto* first = loaded(dot).as<ir::MatMul>();
        const int rank = weights_.rank();
        if (first == nullptr || !reads_.contains(dot->immediate.integer) || !is_plain_product(*first))
            return std::nullopt;
        const ir::Size depth = program_.value(first->a).shape.back();
        if (!is_head(depth) || dot->args.back().key() != at_.back().expr().key() ||
            uses_variable({dot->args.begin(), dot->args.end() - 1}, rank - 1))
            return std::nullopt;

        Coords query_at = coords_of(dot);
        query_at.back() = ir::coordinate(rank - 1, depth);
        Coords key_at = coords_of(dot);
        key_at.back() = ir::coordinate(rank - 2, positions_);
        key_at[key_at.size() - 2] = query_at.back();
        // All rows of a head must share their keys.
        if (program_.value(first->b).rank() > 2 && uses_variable({dot->args.begin(), dot->args.end() - 2}, rank - 2))
            return std::nullopt;
        Coords value_at = at_;
        value_at[rank - 2] = key_at.back();
        value_at.back() = ir::coordinate(rank - 1, program_.value(product_.b).shape.back());

        double scale = 1;
        const Expr query = unscaled(load(program_.value(first->a), query_at), scale);
        const Expr key = unscaled(load_broadcast(program_.value(first->b), key_at), scale);
        const Expr of_dot = ir::rewrite(score, [&](const Expr& leaf) -> std::optional<Expr> {
            if (leaf.key() != dot.key()) return std::nullopt;
            return cast(ir::variable(rank, Float32) * scale, dot.type());
        });
        const std::vector<ValueId> masks = ir::operands(of_dot);
        if (masks.size() > kMostMasks) return std::nullopt;
        return AttentionPattern{query,  key,   load_broadcast(program_.value(product_.b), value_at), positions_, depth,
                                of_dot, zeros_};
    }

    Facts& facts_;
    const ir::Program& program_;
    const ir::MatMul& product_;
    const ir::Value& weights_;
    ir::Size positions_;
    Coords at_;
    std::map<ValueId, bool> follows_;
    /// For each value that follows from the scores, how many of the values between it and the weights read it.
    std::map<ValueId, int> reads_;
    Zeros zeros_ = Zeros::Never;
};

}  // namespace

std::unordered_map<ValueId, AttentionPattern> find_attentions(const ir::Program& program) {
    std::unordered_map<ValueId, AttentionPattern> found;
    Facts facts(program);
    for (const ir::Definition& definition : program.definitions) {
        if (definition.as<ir::MatMul>() == nullptr) continue;
        if (std::optional<AttentionPattern> pattern = Search(facts, definition).run())
            found.emplace(definition.value.id, std::move(*pattern));
    }
    return found;
}

}  // namespace tp::compile
