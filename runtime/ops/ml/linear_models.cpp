// Linear models and support vector machines, of ai.onnx.ml.
#include "runtime/ir/building/loops.hpp"
#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/reduced_axes.hpp"
#include "runtime/ops/ml/scores.hpp"

namespace tp::ops {
namespace {

using enum ElementType;
using Values = std::vector<Value>;

/// Multiplies the samples by each of `rows` rows of the attribute `name`.
Value products(const Call& c, const Value& x, const std::string& name, int64_t rows) {
    return c.builder.matmul(x, transpose(c.builder, real_table(c, name, {rows, x.shape[1]}), {1, 0}));
}

Value linear_scores(const Call& c, int64_t targets) {
    const Value y = products(c, samples(c), "coefficients", in_range("the number of targets", targets, 1));
    return c.reals("intercepts").empty() ? y : c.apply("Add", {y, real_table(c, "intercepts", {targets})});
}

Value linear_regressor(Call& c) {
    return transformed(c, linear_scores(c, c.integer("targets", 1)), c.text("post_transform"));
}

Value linear_classifier(Call& c) {
    const int64_t classes = std::ssize(class_labels(c));
    const bool one_score = classes == 2 && std::ssize(c.reals("coefficients")) == samples(c).shape[1];
    const Value given = linear_scores(c, one_score ? 1 : classes);
    const Value scores = one_score ? both_classes(c, given, 0) : given;
    const std::string_view transform = c.text("post_transform", "NONE");
    c.set_output(1, one_score && transform == "NONE" ? both_classes(c, given, 1) : transformed(c, scores, transform));
    return best_labels(c, scores);
}

/// Applies the kernel to each sample and each of `count` support vectors.
Value kernels(const Call& c, int64_t count) {
    const Value x = samples(c);
    std::vector<double> parameters = c.reals("kernel_params");
    parameters.resize(3);
    const double gamma = parameters[0];
    const std::string_view kind = c.text("kernel_type", "LINEAR");
    if (kind == "RBF") {
        // Expanding the square into a matrix product would cancel where a sample is near a vector.
        const Value vectors = real_table(c, "support_vectors", {count, x.shape[1]});
        const Value distances =
            c.builder.reduce(Op::Add, {x.shape[0], count}, {x.shape[1]}, [&](const Coords& at, const Coords& over) {
                return square(load(x, {at[0], over[0]}) - load(vectors, {at[1], over[0]}));
            });
        return each(c.builder, distances, [&](const Expr& distance) { return exp(distance * -gamma); });
    }
    return each(c.builder, products(c, x, "support_vectors", count), [&](const Expr& product) {
        const Expr scaled = product * gamma + parameters[1];
        return kind == "LINEAR" ? product
               : kind == "POLY" ? binary(Op::Pow, scaled, number(scaled, parameters[2]))
                                : unary(Op::Tanh, scaled);
    });
}

Value svm_regressor(Call& c) {
    const int64_t vectors = in_range("'n_supports'", c.integer("n_supports"), 0);
    const Value sums = products(c, vectors > 0 ? kernels(c, vectors) : samples(c), "coefficients", 1);
    return c.builder.elementwise({sums, real_table(c, "rho", {1})}, [&](const std::vector<Expr>& e) {
        const Expr score = e[0] + e[1];
        return c.flag("one_class") ? select(less(0, score), number(score, 1), number(score, -1)) : score;
    });
}

/// A support vector classifier makes one decision for each pair of classes, in the order 0-1, 0-2, ..., 1-2, and so on.
/// A positive one favours the first class.
class Pairs {
public:
    Pairs(const Call& c, int64_t classes) : c_(c), classes_(classes), count_(classes * (classes - 1) / 2) {
        Shape numbers(element_count(Shape{classes, classes}));
        c.builder.budget().spend_steps(static_cast<double>(numbers.size()));
        for (int64_t i = 0, next = 0; i < classes; ++i) {
            for (int64_t j = i + 1; j < classes; ++j) numbers[i * classes + j] = numbers[j * classes + i] = next++;
        }
        table_ = c.builder.constant(Array::from_integers(Int32, {classes, classes}, numbers));
        numbers_ = std::move(numbers);
    }

    /// Returns [samples, pairs]. Each class has its own run of support vectors, and each vector has a coefficient for
    /// every other class.
    Value decisions(const Shape& runs) const {
        int64_t vectors = 0;
        for (const int64_t run : runs) vectors += in_range("a number of support vectors", run, 0);
        const std::vector<double> coefficients = c_.reals("coefficients");
        require_length("'coefficients'", coefficients.size(), element_count(Shape{classes_ - 1, vectors}));
        c_.builder.budget().spend_steps(8 * static_cast<double>(vectors) * static_cast<double>(count_));
        std::vector<double> weights(element_count(Shape{vectors, count_}));
        for (int64_t own = 0, vector = 0; own < classes_; ++own) {
            for (const int64_t end = vector + runs[own]; vector < end; ++vector) {
                for (int64_t row = 0; row < classes_ - 1; ++row)
                    weights[vector * count_ + numbers_[own * classes_ + row + (row < own ? 0 : 1)]] =
                        coefficients[row * vectors + vector];
            }
        }
        const Value matrix = c_.builder.constant(Array::from_doubles(Float32, {vectors, count_}, weights));
        return c_.apply("Add", {c_.builder.matmul(kernels(c_, vectors), matrix), real_table(c_, "rho", {count_})});
    }

    /// Returns how many of its pairs each class wins.
    Value votes(const Value& decisions) const {
        return c_.builder.reduce(
            Op::Add, {decisions.shape[0], classes_}, {classes_}, [&](const Coords& at, const Coords& over) {
                const Expr first_wins = less(0, load(decisions, {at[0], pair(at[1], over[0])}));
                return cast((at_least(over[0] - at[1], 1) & first_wins) | (at_least(at[1] - over[0], 1) & !first_wins),
                            Float32);
            });
    }

    /// Gives each pair a probability by Platt's scaling, and couples those by the second method of Wu, Lin and Weng
    /// (2004). It stops where LIBSVM does, since that is up to 0.002 short of the solution.
    Value probabilities(const Value& decisions) const {
        // LIBSVM allows 100 sweeps over the classes. On random decisions, 10 classes took at most 4, and 40 took 9.
        const int64_t sweeps = 20 + classes_ / 2;
        ir::Builder& builder = c_.builder;
        const Size rows = decisions.shape[0];
        const Value first = builder.elementwise(
            {decisions, real_table(c_, "prob_a", {count_}), real_table(c_, "prob_b", {count_})},
            [](const Exprs& e) { return minimum(maximum(logistic(-(e[0] * e[1] + e[2])), 1e-7), 1 - 1e-7); });
        const auto beats = [&](const Index& row, const Index& i, const Index& j) {
            const Expr chance = load(first, {row, pair(i, j)});
            return select(at_least(j - i, 1), chance, select(at_least(i - j, 1), 1 - chance, number(chance, 0)));
        };
        const Value diagonal =
            builder.reduce(Op::Add, {rows, classes_}, {classes_},
                           [&](const Coords& at, const Coords& over) { return square(beats(at[0], over[0], at[1])); });
        const Value q = builder.map({rows, classes_, classes_}, [&](const Coords& at) {
            return select(inside(at[1] - at[2], 0, 1), load(diagonal, {at[0], at[1]}),
                          -beats(at[0], at[1], at[2]) * beats(at[0], at[2], at[1]));
        });
        const ReducedAxes classes(builder, diagonal.shape, {1});
        const auto step = [&](const Index& now, const Values& before) {
            const Value& p = before[0];
            const Index updated = now % classes_;
            const Value qp = builder.reduce(Op::Add, p.shape, {classes_}, [&](const Coords& at, const Coords& over) {
                return load(q, {at[0], at[1], over[0]}) * load(p, {at[0], over[0]});
            });
            const Value pqp = classes.reduce(Op::Add, [&](const Coords& at) { return load(p, at) * load(qp, at); });
            const Value error =
                classes.reduce(Op::Max, [&](const Coords& at) { return abs(load(qp, at) - load(pqp, at)); });
            const Value going = builder.elementwise({before[1], error}, [&](const Exprs& e) {
                return select(at_least(updated, 1), e[0],
                              cast(!less(e[1], 0.005 / static_cast<double>(classes_)), Float32));
            });
            const Value next = builder.map(p.shape, [&](const Coords& at) {
                const Coords own{at[0], updated};
                const Expr change = load(going, at) * (load(pqp, at) - load(qp, own)) / load(diagonal, own);
                return select(inside(at[1] - updated, 0, 1), load(p, at) + change, load(p, at)) / (1 + change);
            });
            return Values{next, going};
        };
        const Values start{filled(builder, diagonal.shape, ir::literal(Float32, 1 / static_cast<double>(classes_))),
                           builder.zeros(Float32, {rows, 1})};
        return iterate(builder, within_step_limit(sweeps * classes_), start, step)[0];
    }

private:
    using Exprs = std::vector<Expr>;

    Index pair(const Index& i, const Index& j) const { return ir::to_index(load(table_, {i, j}), 0, count_ - 1); }

    const Call& c_;
    int64_t classes_;
    int64_t count_;
    /// The number of the pair that any two classes make, on the host and in the program.
    Shape numbers_;
    Value table_;
};

Value svm_classifier(Call& c) {
    const int64_t classes = in_range("the number of classes", std::ssize(class_labels(c)), 2, kMaxSteps);
    const Shape runs = c.integers("vectors_per_class", {}, kMaxSteps);
    const std::string_view transform = c.text("post_transform", "NONE");
    if (runs.empty()) {
        const Value scores =
            c.apply("Add", {products(c, samples(c), "coefficients", classes), real_table(c, "rho", {1})});
        c.set_output(1, transformed(c, scores, transform));
        return best_labels(c, scores);
    }
    require_length("'vectors_per_class'", runs.size(), classes);
    const Pairs pairs(c, classes);
    const Value decisions = pairs.decisions(runs);
    if (c.has_output(1)) {
        const Value scores = !c.reals("prob_a").empty() ? pairs.probabilities(decisions)
                             : classes == 2             ? both_classes(c, decisions, 0)
                                                        : decisions;
        c.set_output(1, transformed(c, scores, transform));
    }
    return best_labels(c, pairs.votes(decisions));
}

using namespace attr;

constexpr AttributeRule kCoefficients = reals("coefficients").required();
constexpr AttributeRule kLabels = integers("classlabels_ints").required();
constexpr AttributeRule kKernel = text("kernel_type", "LINEAR|POLY|RBF|SIGMOID");
constexpr std::array kSupport{kCoefficients, reals("rho").required(), reals("support_vectors"), kKernel,
                              reals("kernel_params")};

constexpr Row kRows[] = {
    {"LinearRegressor",
     1,
     1,
     1,
     linear_regressor,
     {kCoefficients, reals("intercepts"), integer("targets"), kPostTransform},
     kMachineLearning},
    {"LinearClassifier",
     1,
     1,
     {1, 2},
     linear_classifier,
     {kCoefficients, reals("intercepts"), kLabels, integer("multi_class"), kPostTransform},
     kMachineLearning},
    {"SVMRegressor",
     1,
     1,
     1,
     svm_regressor,
     {integer("n_supports"), flag("one_class"), text("post_transform", "NONE")},
     kMachineLearning,
     kSupport},
    {"SVMClassifier",
     1,
     1,
     {1, 2},
     svm_classifier,
     {kLabels, integers("vectors_per_class"), reals("prob_a"), reals("prob_b"), kPostTransform},
     kMachineLearning,
     kSupport},
};

}  // namespace

Family linear_models_family() {
    return {"Linear models and support vector machines", kRows};
}

}  // namespace tp::ops
