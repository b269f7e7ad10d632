// RNN, GRU and LSTM, unrolled over time. One product projects the inputs of all time steps, and both directions advance
// together.
#include <algorithm>
#include <cctype>

#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

struct Activation {
    std::string_view name;
    Expr (*function)(const Expr& x, double alpha, double beta);
    /// The defaults of alpha and beta. Each is unset if the function does not take that parameter.
    std::optional<double> alpha;
    std::optional<double> beta;
};

constexpr Activation kActivations[] = {
    {"Relu", [](const Expr& x, double, double) { return not_below(x, number(x, 0)); }},
    {"Tanh", [](const Expr& x, double, double) { return unary(Op::Tanh, x); }},
    {"Sigmoid", [](const Expr& x, double, double) { return logistic(x); }},
    {"Affine", [](const Expr& x, double a, double b) { return x * a + b; }, 1, 0},
    {"LeakyRelu", [](const Expr& x, double a, double) { return select(less(x, 0), x * a, x); }, 0.01},
    {"ThresholdedRelu", [](const Expr& x, double a, double) { return select(less(a, x), x, number(x, 0)); }, 1},
    {"ScaledTanh", [](const Expr& x, double a, double b) { return unary(Op::Tanh, x * b) * a; }, 1, 1},
    {"HardSigmoid", ramp, 0.2, 0.5},
    {"Elu", [](const Expr& x, double a, double) { return select(less(x, 0), expm1(x) * a, x); }, 1},
    {"Softsign", [](const Expr& x, double, double) { return x / (1 + abs(x)); }},
    {"Softplus", [](const Expr& x, double, double) { return soft_maximum(x); }},
};

/// Returns the activations of the first direction, then those of the second. The entries of 'activation_alpha' and
/// 'activation_beta' go, in order, to the activations that take them.
std::vector<Activation> read_activations(const Call& c, const std::vector<std::string>& defaults, int64_t directions) {
    std::vector<std::string> names = c.texts("activations");
    if (names.empty()) names = directions == 2 ? joined(defaults, defaults) : defaults;
    // Exporters write out RNN's default, which lists two activations even for one direction.
    if (defaults.size() == 1 && names.size() == 2) names.resize(directions);
    require_length("'activations'", names.size(), defaults.size() * directions);
    std::vector<double> alphas = c.reals("activation_alpha");
    std::vector<double> betas = c.reals("activation_beta");
    const auto take = [](std::vector<double>& list, std::optional<double>& parameter) {
        if (!parameter || list.empty()) return;
        parameter = list.front();
        list.erase(list.begin());
    };
    const auto lower = [](unsigned char letter) { return std::tolower(letter); };
    std::vector<Activation> activations;
    for (const std::string& name : names) {
        const auto* found = std::ranges::find_if(
            kActivations, [&](const Activation& a) { return std::ranges::equal(a.name, name, {}, lower, lower); });
        if (found == std::end(kActivations)) {
            fail(Fault::Unsupported, "the activation {} is not one of those that ONNX defines", quote(name));
        }
        activations.push_back(*found);
        take(alphas, activations.back().alpha);
        take(betas, activations.back().beta);
    }
    return activations;
}

/// What RNN, GRU and LSTM share. A state holds reals of the shape [directions, batch, hidden], and `at` always means
/// coordinates in a state.
class Recurrence {
public:
    using Element = std::function<Expr(const Coords& at)>;

    Recurrence(Call& c, int64_t gates, const std::vector<std::string>& default_activations)
        : c_(c),
          builder_(c.builder),
          type_(c.floats(0).type),
          batch_first_(c.flag("layout")),
          directions_(c.text("direction") == "bidirectional" ? 2 : 1),
          activations_(read_activations(c, default_activations, directions_)) {
        require_rank(c.input(0), 3, 3);
        require_rank(c.input(2), 3, 3);
        const Value x = moved_axis(builder_, as_reals(builder_, c.input(0)), batch_first_ ? 1 : 0, 0);
        steps_ = unrolled(x.shape[0]);
        hidden_ = in_range("'hidden_size'", c.integer("hidden_size", c.input(2).shape[2]), 1);
        width_ = in_range("the number of gate units", gates * hidden_, 1);
        shape_ = {directions_, x.shape[1], hidden_};
        const Value weights = given(1, "the tensor W", {directions_, width_, x.shape[2]});
        recurrent_ = transpose(builder_, given(2, "the tensor R", {directions_, width_, hidden_}), {0, 2, 1});
        bias_ = given(3, "the tensor B", {directions_, 2 * width_});
        if (c.has_input(4)) require_shape("the list of sequence lengths", c.indices(4), {x.shape[1]});
        const Value columns = reshape(builder_, weights, {directions_ * width_, x.shape[2]});
        const Value product = builder_.matmul(x, transpose(builder_, columns, {1, 0}));
        const int64_t merged = c.flag("linear_before_reset") ? width_ - hidden_ : width_;
        const Value offsets = builder_.map({directions_ * width_}, [&](const Coords& at) {
            const Index unit = at[0] % width_;
            const Expr own = load(bias_, {at[0] / width_, unit});
            return select(at_least(unit, merged), own, own + load(bias_, {at[0] / width_, unit + width_}));
        });
        projected_ = builder_.elementwise({product, offsets}, [](const std::vector<Expr>& e) { return e[0] + e[1]; });
    }

    /// Returns an input as reals, or zeros if it is omitted.
    Value given(size_t i, const char* what, const Shape& shape) const {
        if (!c_.has_input(i)) return filled(builder_, shape, ir::literal(real_type(type_), 0.0));
        require_same_type(c_.input(0), c_.input(i));
        require_shape(what, c_.input(i), shape);
        return as_reals(builder_, c_.input(i));
    }

    Value initial(size_t i) const {
        const Shape shape = batch_first_ ? Shape{shape_[1], directions_, hidden_} : shape_;
        return moved_axis(builder_, given(i, "an initial state", shape), batch_first_ ? 1 : 0, 0);
    }

    /// Returns the columns of R for `count` gates from `first` on, ready to multiply a state by.
    Value weights(int64_t first, int64_t count) const {
        return section(builder_, recurrent_, 2, first * hidden_, count * hidden_);
    }

    /// Loads one gate's element from the product of a state with weights(first, ...).
    Expr from_state(const Value& product, int gate, const Coords& at, int first = 0) const {
        return load(product, {at[0], at[1], at[2] + (gate - first) * hidden_});
    }

    /// Loads one gate's element of this time step's projected input. It includes both biases, except for any
    /// reset_bias().
    Expr from_input(int gate, const Coords& at) const {
        return load(projected_, {directed(now_, at), at[1], at[0] * width_ + at[2] + gate * hidden_});
    }

    /// Loads R's bias for the last gate, which is added separately with 'linear_before_reset'.
    Expr reset_bias(const Coords& at) const { return load(bias_, {at[0], at[2] + 2 * width_ - hidden_}); }

    Expr activation(size_t which, const Expr& x, const Coords& at) const {
        const auto in_direction = [&](int64_t direction) {
            const Activation& a = activations_[direction * activations_.size() / directions_ + which];
            return a.function(x, a.alpha.value_or(0), a.beta.value_or(0));
        };
        return select(at_least(at[0], 1), in_direction(directions_ - 1), in_direction(0));
    }

    /// Like activation(), but first clips `x` if the attribute 'clip' is given.
    Expr gate(size_t which, const Expr& x, const Coords& at) const {
        const double limit = c_.real("clip");
        return activation(which, limit > 0 ? not_above(not_below(x, number(x, -limit)), number(x, limit)) : x, at);
    }

    Value map(const Element& element) const { return builder_.map(shape_, element); }

    /// Returns a state's next value. A sequence that has already ended keeps its old value.
    Value advanced(const Value& state, const Element& element) const {
        return map([&](const Coords& at) { return select(is_running(now_, at), element(at), load(state, at)); });
    }

    /// Unrolls `step`, which computes one hidden state from the last, then sets the output Y_h and returns Y.
    Value run(const std::function<Value(const Value& hidden)>& step) {
        std::vector<Value> states{initial(5)};
        for (int64_t t = 0; t < steps_; ++t) {
            now_ = step_index(builder_, t, steps_);
            states.push_back(step(states.back()));
        }
        set_final(1, states.back());
        const Value history = stacked(builder_, part(states, steps_ > 0 ? 1 : 0));
        const Value y = builder_.map(joined({steps_}, shape_), [&](const Coords& whole) {
            const Coords at = part(whole, 1);
            return output(is_running(whole[0], at), load(history, joined({directed(whole[0], at)}, at)));
        });
        return batch_first_ ? moved_axis(builder_, y, 2, 0) : y;
    }

    /// Sets the output `i` to a final state. As in ONNX Runtime, a sequence of length 0 ends in zeros.
    void set_final(size_t i, const Value& state) const {
        const Value last = map([&](const Coords& at) { return output(is_running(0, at), load(state, at)); });
        c_.set_output(i, moved_axis(builder_, last, 0, batch_first_ ? 1 : 0));
    }

    int64_t directions() const { return directions_; }
    int64_t hidden() const { return hidden_; }

private:
    Index length(const Coords& at) const {
        return c_.has_input(4) ? ir::to_index(load(c_.input(4), {at[1]}), 0, steps_) : Index(steps_);
    }

    Expr is_running(const Index& step, const Coords& at) const { return at_least(length(at) - step, 1); }

    /// Maps a time step to the position in the sequence that it reads, which is reversed for the backward direction.
    /// The mapping is its own inverse.
    Index directed(const Index& step, const Coords& at) const {
        const Expr backward = at_least(at[0], c_.text("direction") == "reverse" ? 0 : 1);
        return choose(backward, clamp(length(at) - 1 - step, 0, steps_ - 1), step);
    }

    Expr output(const Expr& valid, const Expr& x) const { return cast(select(valid, x, number(x, 0)), type_); }

    Call& c_;
    ir::Builder& builder_;
    ElementType type_;
    bool batch_first_;
    int64_t directions_;
    std::vector<Activation> activations_;
    int64_t steps_ = 0;
    int64_t hidden_ = 0;
    int64_t width_ = 0;
    Shape shape_;
    /// R, transposed to [directions, hidden, width].
    Value recurrent_;
    Value bias_;
    /// The input times W, plus the biases: [steps, batch, directions * width].
    Value projected_;
    Index now_ = 0;
};

Value rnn(Call& c) {
    Recurrence r(c, 1, {"Tanh"});
    const Value weights = r.weights(0, 1);
    return r.run([&](const Value& h) {
        const Value product = c.builder.matmul(h, weights);
        return r.advanced(
            h, [&](const Coords& at) { return r.gate(0, r.from_input(0, at) + r.from_state(product, 0, at), at); });
    });
}

Value gru(Call& c) {
    enum Gate { kUpdate, kReset, kCandidate };
    Recurrence r(c, 3, {"Sigmoid", "Tanh"});
    const bool reset_last = c.flag("linear_before_reset");
    const Value weights = r.weights(0, reset_last ? 3 : 2);
    const Value candidate_weights = r.weights(kCandidate, 1);
    return r.run([&](const Value& h) {
        const Value product = c.builder.matmul(h, weights);
        const auto gate = [&](Gate which, const Coords& at) {
            return r.gate(0, r.from_input(which, at) + r.from_state(product, which, at), at);
        };
        const auto reset = [&](const Coords& at) { return gate(kReset, at) * load(h, at); };
        const Value second = reset_last ? product : c.builder.matmul(r.map(reset), candidate_weights);
        return r.advanced(h, [&](const Coords& at) {
            const Expr recalled = reset_last
                                      ? gate(kReset, at) * (r.from_state(product, kCandidate, at) + r.reset_bias(at))
                                      : r.from_state(second, kCandidate, at, kCandidate);
            const Expr kept = gate(kUpdate, at);
            return (1 - kept) * r.gate(1, r.from_input(kCandidate, at) + recalled, at) + kept * load(h, at);
        });
    });
}

Value lstm(Call& c) {
    enum Gate { kInput, kOutput, kForget, kCell };
    Recurrence r(c, 4, {"Sigmoid", "Tanh", "Tanh"});
    const Value weights = r.weights(0, 4);
    const Value peepholes = r.given(7, "the tensor P", {r.directions(), 3 * r.hidden()});
    Value cell = r.initial(6);
    Value y = r.run([&](const Value& h) {
        const Value product = c.builder.matmul(h, weights);
        const auto gate = [&](Gate which, const Coords& at) {
            const Expr sum = r.from_input(which, at) + r.from_state(product, which, at);
            if (which == kCell || !c.has_input(7)) return r.gate(which == kCell ? 1 : 0, sum, at);
            return r.gate(0, sum + load(peepholes, {at[0], at[2] + which * r.hidden()}) * load(cell, at), at);
        };
        cell = r.advanced(cell, [&](const Coords& at) {
            const Expr admitted = gate(kInput, at);
            const Expr kept = c.flag("input_forget") ? 1 - admitted : gate(kForget, at);
            return kept * load(cell, at) + admitted * gate(kCell, at);
        });
        return r.advanced(h, [&](const Coords& at) { return gate(kOutput, at) * r.activation(2, load(cell, at), at); });
    });
    r.set_final(2, cell);
    return y;
}

using namespace attr;

constexpr std::array<AttributeRule, 9> attributes(AttributeRule own = {}) {
    return {integer("hidden_size"),
            text("direction", "forward|reverse|bidirectional"),
            texts("activations"),
            reals("activation_alpha"),
            reals("activation_beta"),
            real("clip"),
            flag("layout").from(14),
            flag("output_sequence").before(7),
            own};
}

constexpr Row kRows[] = {
    {"RNN", 1, {3, 6}, {0, 2}, rnn, attributes()},
    {"GRU", 1, {3, 6}, {0, 2}, gru, attributes(integer("linear_before_reset").from(3))},
    {"LSTM", 1, {3, 8}, {0, 3}, lstm, attributes(flag("input_forget"))},
};

}  // namespace

Family recurrent_family() {
    return {"Recurrence", kRows};
}

}  // namespace tp::ops
