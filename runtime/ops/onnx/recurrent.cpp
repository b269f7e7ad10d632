// RNN, GRU and LSTM. One product projects the inputs of all time steps, and both directions advance together.
#include <algorithm>
#include <cctype>

#include "runtime/ir/primitives/recurrent.hpp"
#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/helpers/quantised_inputs.hpp"
#include "runtime/ops/helpers/quantised_values.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

using ir::Recurrent;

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
/// coordinates in a state. The expressions that it gives are in the variables of ir::Recurrent.
class Recurrence {
public:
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
        steps_ = x.shape[0];
        within_step_limit(steps_);
        hidden_ = in_range("'hidden_size'", c.integer("hidden_size", c.input(2).shape[2]), 1);
        width_ = in_range("the number of gate units", gates * hidden_, 1);
        shape_ = {directions_, x.shape[1], hidden_};
        const Value weights = given(1, "the tensor W", {directions_, width_, x.shape[2]});
        recurrent_ = transpose(builder_, given(2, "the tensor R", {directions_, width_, hidden_}), {0, 2, 1});
        at_ = ir::coordinates(shape_);
        now_ = ir::coordinate(Recurrent::kStep, steps_);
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
    Value given(size_t i, const char* what, const Sizes& shape) const {
        if (!c_.has_input(i)) return filled(builder_, shape, ir::literal(real_type(type_), 0.0));
        require_same_type(c_.input(0), c_.input(i));
        require_shape(what, c_.input(i), shape);
        return as_reals(builder_, c_.input(i));
    }

    Expr initial(size_t i) const {
        if (!c_.has_input(i)) return ir::literal(real_type(type_), 0.0);
        if (!batch_first_) return load(given(i, "an initial state", shape_), at_);
        return load(given(i, "an initial state", {shape_[1], directions_, hidden_}), {at_[1], at_[0], at_[2]});
    }

    Expr state(int which) const { return ir::variable(Recurrent::kState + which, real_type(type_)); }

    /// One gate's share of the product with the recurrent weights.
    Expr from_state(int gate) const { return ir::variable(Recurrent::kSum + gate, real_type(type_)); }

    /// Loads one gate's element of this time step's projected input. It includes both biases, except for any
    /// reset_bias().
    Expr from_input(int gate) const {
        return load(projected_, {directed(now_, at_), at_[1], at_[0] * width_ + at_[2] + gate * hidden_});
    }

    /// Loads one gate's entry of a tensor that has the shape [directions, gates * hidden].
    Expr of_gate(const Value& table, int64_t gate) const { return load(table, {at_[0], at_[2] + gate * hidden_}); }

    /// Adds R's bias for the last gate, which 'linear_before_reset' keeps apart from the others.
    Expr with_reset_bias(const Expr& x) const {
        return c_.has_input(3) ? x + of_gate(bias_, 2 * width_ / hidden_ - 1) : x;
    }

    Expr activation(size_t which, const Expr& x) const {
        const auto in_direction = [&](int64_t direction) {
            const Activation& a = activations_[direction * activations_.size() / directions_ + which];
            return a.function(x, a.alpha.value_or(0), a.beta.value_or(0));
        };
        return select(at_least(at_[0], 1), in_direction(directions_ - 1), in_direction(0));
    }

    /// Like activation(), but first clips `x` if the attribute 'clip' is given.
    Expr gate(size_t which, const Expr& x) const {
        const double limit = c_.real("clip");
        return activation(which, limit > 0 ? not_above(not_below(x, number(x, -limit)), number(x, limit)) : x);
    }

    /// Runs a cell whose states become `next` in each step. Sets the outputs of the final states, and returns Y.
    Value run(std::vector<Recurrent::Multiplication> multiplications, std::vector<Expr> next) {
        std::vector<Expr> first;
        for (int i = 0; i < std::ssize(next); ++i) {
            first.push_back(initial(5 + i));
            // A sequence that has already ended keeps its old state.
            next[i] = select(is_running(now_, at_), next[i], state(i));
        }
        const Size layers = steps_ > 0 ? steps_ + std::ssize(next) - 1 : Size(0);
        const Value history = builder_.add(real_type(type_), joined({layers}, shape_),
                                           Recurrent{recurrent_.id, std::move(multiplications), first, next});
        const auto after = [&](const Expr& valid, const Index& layer, const Coords& at) {
            if (steps_ == 0) return ir::literal(type_, 0.0);
            return cast(select(valid, load(history, joined({layer}, at)), ir::literal(history.type, 0.0)), type_);
        };
        const Value y = builder_.map(joined({steps_}, shape_), [&](const Coords& whole) {
            const Coords at = part(whole, 1);
            return after(is_running(whole[0], at), directed(whole[0], at), at);
        });
        // As in ONNX Runtime, a sequence of length 0 ends in zeros.
        for (int i = 0; i < std::ssize(next); ++i) {
            const Value last =
                builder_.map(shape_, [&](const Coords& at) { return after(is_running(0, at), steps_ - 1 + i, at); });
            c_.set_output(1 + i, moved_axis(builder_, last, 0, batch_first_ ? 1 : 0));
        }
        return batch_first_ ? moved_axis(builder_, y, 2, 0) : y;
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

    Call& c_;
    ir::Builder& builder_;
    ElementType type_;
    bool batch_first_;
    int64_t directions_;
    std::vector<Activation> activations_;
    Size steps_;
    int64_t hidden_ = 0;
    int64_t width_ = 0;
    Sizes shape_;
    /// R, transposed to [directions, hidden, width].
    Value recurrent_;
    Value bias_;
    /// The input times W, plus the biases: [steps, batch, directions * width].
    Value projected_;
    Coords at_;
    Index now_ = 0;
};

Value rnn(Call& c) {
    Recurrence r(c, 1, {"Tanh"});
    return r.run({{r.state(0), 0, 1}}, {r.gate(0, r.from_input(0) + r.from_state(0))});
}

Value gru(Call& c) {
    enum Gate { kUpdate, kReset, kCandidate };
    Recurrence r(c, 3, {"Sigmoid", "Tanh"});
    const bool reset_last = c.flag("linear_before_reset");
    const Expr h = r.state(0);
    const Expr kept = r.gate(0, r.from_input(kUpdate) + r.from_state(kUpdate));
    const Expr reset = r.gate(0, r.from_input(kReset) + r.from_state(kReset));
    const Expr recalled = reset_last ? reset * r.with_reset_bias(r.from_state(kCandidate)) : r.from_state(kCandidate);
    const Expr next = (1 - kept) * r.gate(1, r.from_input(kCandidate) + recalled) + kept * h;
    if (reset_last) return r.run({{h, 0, 3}}, {next});
    return r.run({{h, 0, 2}, {reset * h, kCandidate, 1}}, {next});
}

Value lstm(Call& c) {
    enum Gate { kInput, kOutput, kForget, kCell };
    Recurrence r(c, 4, {"Sigmoid", "Tanh", "Tanh"});
    const Value peepholes = r.given(7, "the tensor P", {r.directions(), 3 * r.hidden()});
    const auto gate = [&](Gate which, const Expr& cell) {
        const Expr sum = r.from_input(which) + r.from_state(which);
        return r.gate(0, c.has_input(7) ? sum + r.of_gate(peepholes, which) * cell : sum);
    };
    const Expr admitted = gate(kInput, r.state(1));
    const Expr kept = c.flag("input_forget") ? 1 - admitted : gate(kForget, r.state(1));
    Expr cell = kept * r.state(1) + admitted * r.gate(1, r.from_input(kCell) + r.from_state(kCell));
    if (const double limit = c.real("cell_clip"); limit > 0)
        cell = not_above(not_below(cell, number(cell, -limit)), number(cell, limit));
    return r.run({{r.state(0), 0, 4}}, {gate(kOutput, cell) * r.activation(2, cell), cell});
}

/// The weights are dequantised, and the rest is computed in floats. ONNX Runtime also quantises each step's inputs.
Value dynamic_quantize_lstm(Call& c) {
    // The scale and the zero point have an entry for each direction, or for each direction and gate unit.
    const auto weights = [&](size_t i, size_t scale) {
        const Value& stored = c.input(i);
        require_rank(stored, 3, 3);
        const Coords at = ir::coordinates(stored.shape);
        const auto element = [&](const Value& table) {
            const bool per_unit = table.rank() == 2;
            require_shape("a scale or zero point", table,
                          per_unit ? Sizes{stored.shape[0], stored.shape[2]} : Sizes{stored.shape[0]});
            return load(table, per_unit ? Coords{at[0], at[2]} : Coords{at[0]});
        };
        const Expr zero = element(zero_point(c, scale + 1, quantised_type(stored.type, 1)));
        return transpose(c.builder, dequantised(c.builder, stored, zero, element(c.floats(scale)), c.floats(0).type),
                         {0, 2, 1});
    };
    Call::Given inputs{c.input(0), weights(1, 8), weights(2, 10)};
    while (inputs.size() < 8) inputs.push_back(c.optional_input(inputs.size()));
    return c.hand_over("LSTM", 14, inputs);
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
    {"DynamicQuantizeLSTM", 1, {3, 12}, {0, 3}, dynamic_quantize_lstm, attributes(flag("input_forget")), kMicrosoft},
    // TFLite's LSTM limits the cell's state, which ONNX's cannot do.
    {"LSTM", 1, {3, 8}, {0, 3}, lstm, attributes(real("cell_clip")), kOwnDomain},
};

}  // namespace

Family recurrent_family() {
    return {"Recurrence", kRows};
}

}  // namespace tp::ops
