// Control flow that can be resolved during lowering, by choosing a branch, or by rolling or unrolling a loop. Any other
// control flow throws ir::Undecided here, and is run by runtime/execute/running/control_flow.cpp.
#include <algorithm>

#include "runtime/ir/building/loops.hpp"
#include "runtime/ops/graph_walker.hpp"
#include "runtime/ops/helpers/axes.hpp"
#include "runtime/ops/helpers/empty_loop.hpp"
#include "runtime/ops/helpers/math.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

using enum ElementType;
using Values = std::vector<Value>;

/// This limits nested loops, which kMaxSteps alone does not.
constexpr size_t kMaxUnrolledPrimitives = size_t{1} << 17;

/// A Loop with more iterations is not unrolled. Its body is planned once and run repeatedly instead.
constexpr int64_t kMaxUnrolledIterations = 256;

const Graph& subgraph(const Call& c, std::string_view name, size_t inputs, size_t outputs) {
    const Graph& graph = c.graph(name);
    if (graph.inputs.size() != inputs || graph.outputs.size() != outputs) {
        fail(Fault::BadModel, "its '{}' has {} input(s) and {} output(s), but needs {} and {}", name,
             graph.inputs.size(), graph.outputs.size(), inputs, outputs);
    }
    return graph;
}

Values run(const Call& c, std::string_view name, const Values& inputs, size_t outputs) {
    return c.walker().graph(subgraph(c, name, inputs.size(), outputs), inputs);
}

Values run_iteration(const Call& c, const Values& inputs, size_t outputs) {
    if (c.builder.program().definitions.size() > kMaxUnrolledPrimitives) {
        fail(Fault::Unsupported, "unrolling it passes the limit of {} primitives; run it in parts, with fewer steps",
             kMaxUnrolledPrimitives);
    }
    return run(c, "body", inputs, outputs);
}

/// For a loop with no iterations, returns the `scans` outputs that follow the body's `states`. Only their types and
/// shapes are meaningful.
Values untaken_iteration(const Call& c, const Values& inputs, size_t states, size_t scans) {
    const Graph& body = subgraph(c, "body", inputs.size(), states + scans);
    try {
        Values results = part(run_iteration(c, inputs, states + scans), states);
        if (std::ranges::none_of(results,
                                 [&](const Value& one) { return std::ranges::any_of(one.shape, &Size::is_counted); }))
            return results;
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
        // The body picks from an empty list, or has sizes that the GPU would decide, so made-up data is needed.
    }
    return empty_loop_outputs(c, body, inputs, states);
}

Values inputs_from(const Call& c, size_t first) {
    Values values;
    for (size_t i = first; i < c.input_count(); ++i) values.push_back(c.input(i));
    return values;
}

Value set_outputs(Call& c, const Values& values) {
    for (size_t i = 1; i < values.size(); ++i) c.set_output(i, values[i]);
    return values[0];
}

/// Returns the one element of a condition or trip count. Throws ir::Undecided if its origin is `undecided_from` or
/// later.
Size decided(const Call& c, const char* what, const Value& value, ElementType type, Origin undecided_from) {
    require_length(what, value.count(), 1);
    if (value.type != type) fail(Fault::Type, "{} is {}, but must be {}", what, to_string(value.type), to_string(type));
    if (!c.walker().on_cpu() && c.walker().origin(value) >= undecided_from)
        throw ir::Undecided(fmt::format("{} follows from data on the GPU", what));
    return c.walker().host_sizes(value)[0];
}

/// Computes both branches of an If, and selects between their results on the GPU.
Values both_branches(const Call& c) {
    const Values yes = run(c, "then_branch", {}, c.output_count());
    const Values no = run(c, "else_branch", {}, c.output_count());
    const Expr condition = c.scalar(0);
    Values chosen;
    for (size_t i = 0; i < yes.size(); ++i) {
        require_shape("a result of 'else_branch'", no[i], yes[i].shape);
        chosen.push_back(c.builder.map(
            yes[i].shape, [&](const Coords& at) { return select(condition, load(yes[i], at), load(no[i], at)); }));
    }
    return chosen;
}

Value branch(Call& c) {
    if (c.walker().origin(c.booleans(0)) != Origin::Settings && !c.walker().on_cpu()) {
        try {
            return set_outputs(c, both_branches(c));
        } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
            // The branches differ in shape, or one cannot be lowered for these shapes. Only the taken branch can then
            // run.
        }
    }
    const bool taken = decided(c, "the condition", c.input(0), Bool, Origin::Data) != 0;
    return set_outputs(c, run(c, taken ? "then_branch" : "else_branch", {}, c.output_count()));
}

/// Stacks each of the `count` results over all iterations. With no iterations, `dry_run` supplies the types and shapes.
Values gathered(const Call& c, const std::vector<Values>& iterations, size_t count,
                const std::function<Values()>& dry_run) {
    Values results;
    if (iterations.empty() && count > 0) {
        for (const Value& one : dry_run()) results.push_back(c.builder.zeros(one.type, joined({0}, one.shape)));
    }
    while (results.size() < count) {
        Values layers;
        for (const Values& iteration : iterations) layers.push_back(iteration[results.size()]);
        results.push_back(stacked(c.builder, layers));
    }
    return results;
}

size_t scan_output_count(const Call& c, size_t states) {
    return in_range("the number of outputs", static_cast<int64_t>(c.output_count()), static_cast<int64_t>(states)) -
           states;
}

/// Throws ir::Undecided if a Loop of this many iterations is too long to unroll.
void require_short(const Call& c, int64_t iterations) {
    const bool too_long =
        iterations > kMaxUnrolledIterations || c.builder.program().definitions.size() > kMaxUnrolledPrimitives / 4;
    if (too_long && !c.walker().on_cpu()) throw ir::Undecided("it is too long to unroll");
    within_step_limit(iterations);
}

/// Rolls a Loop whose condition stays true. Integer states that the CPU can follow may decide shapes, so such a loop is
/// left to be unrolled.
std::optional<Values> rolled_loop(const Call& c, const Size& trips) {
    ir::Builder& builder = c.builder;
    const Values states = inputs_from(c, 2);
    const auto is_true = [&](const Value& value) {
        return value.type == Bool && value.count().is(1) && builder.is_constant(value) &&
               c.walker().host(value).integer(0) != 0;
    };
    const auto may_steer = [&](const Value& state) {
        return !is_float(state.type) && c.walker().origin(state) != Origin::Data;
    };
    if (!c.has_input(0) || (c.has_input(1) && !is_true(c.input(1))) || std::ranges::any_of(states, may_steer))
        return std::nullopt;
    const size_t outputs = 1 + states.size() + scan_output_count(c, states.size());
    return try_rolled(builder, trips, states, [&](const Index& step, const Values& before) {
        const Values control{filled(builder, {}, cast(step.expr(), Int64)),
                             builder.constant(Array::from_integers(Bool, {}, {1}))};
        const Values results = run_iteration(c, joined(control, before), outputs);
        if (!is_true(results[0])) throw ir::Undecided("its condition changes");
        return part(results, 1);
    });
}

Value loop(Call& c) {
    const auto scalar = [&](ElementType type, int64_t n) {
        return c.builder.constant(Array::from_integers(type, {}, {n}));
    };
    const Size most =
        c.has_input(0) ? decided(c, "the trip count", c.input(0), Int64, Origin::Number) : Size(INT64_MAX);
    if (const std::optional<Values> rolled = rolled_loop(c, most)) return set_outputs(c, *rolled);
    const int64_t trips = most;
    // A loop without a condition input ignores the condition that its body outputs.
    const bool conditional = c.has_input(1);
    if (!conditional) require_short(c, trips);
    Values carried = joined({conditional ? c.input(1) : scalar(Bool, 1)}, inputs_from(c, 2));
    const size_t scans = scan_output_count(c, carried.size() - 1);
    std::vector<Values> iterations;
    const auto given = [&] { return joined({scalar(Int64, std::ssize(iterations))}, carried); };
    while (std::ssize(iterations) < trips &&
           (!conditional || decided(c, "the condition", carried[0], Bool, Origin::Number) != 0)) {
        require_short(c, std::ssize(iterations) + 1);
        const Values results = run_iteration(c, given(), carried.size() + scans);
        iterations.push_back(part(results, carried.size()));
        carried = part(results, 0, carried.size());
    }
    const Values stacks =
        gathered(c, iterations, scans, [&] { return untaken_iteration(c, given(), carried.size(), scans); });
    return set_outputs(c, joined(part(carried, 1), stacks));
}

/// Returns an attribute that has an entry for each of `count` tensors. The entries default to 0.
Shape entries(const Call& c, std::string_view name, size_t count) {
    Shape values = c.integers(name, Shape(count, 0), kMaxElements);
    require_length(fmt::format("'{}'", name), values.size(), count);
    return values;
}

size_t state_count(const Call& c, const Values& inputs) {
    return inputs.size() - in_range("'num_scan_inputs'", c.integer("num_scan_inputs"), 1, std::ssize(inputs));
}

Values scanned(const Call& c, const Values& inputs) {
    Values states = part(inputs, 0, state_count(c, inputs));
    Values sequences = part(inputs, states.size());
    const size_t scans = scan_output_count(c, states.size());
    const Shape axes = entries(c, "scan_input_axes", sequences.size());
    const Shape backward = entries(c, c.opset < 9 ? "directions" : "scan_input_directions", sequences.size());
    for (size_t i = 0; i < sequences.size(); ++i) {
        Value& sequence = sequences[i];
        sequence = moved_axis(c.builder, sequence, normalise_axis(axes[i], sequence.rank()), 0);
        if (in_range("a direction", backward[i], 0, 1) == 1) sequence = reversed(c.builder, sequence, 0);
        require_length("a scanned axis", sequence.shape[0], sequences[0].shape[0]);
    }
    const Size length = within_step_limit(sequences[0].shape[0]);
    const auto given = [&](const Index& now, Values values) {
        for (const Value& sequence : sequences) values.push_back(picked(c.builder, sequence, 0, now));
        return values;
    };
    Values stacks;
    if (length > 0) {
        const Values last = iterate(c.builder, length, states, [&](const Index& now, const Values& before) {
            return run_iteration(c, given(now, before), states.size() + scans);
        });
        stacks = part(last, states.size());
        states = part(last, 0, states.size());
    } else {
        stacks = gathered(c, {}, scans, [&] { return untaken_iteration(c, given(0, states), states.size(), scans); });
    }
    const Shape output_axes = entries(c, "scan_output_axes", scans);
    const Shape prepended = entries(c, "scan_output_directions", scans);
    for (size_t i = 0; i < scans; ++i) {
        Value& stack = stacks[i];
        if (in_range("a direction", prepended[i], 0, 1) == 1) stack = reversed(c.builder, stack, 0);
        stack = moved_axis(c.builder, stack, 0, normalise_axis(output_axes[i], stack.rank()));
    }
    return joined(states, stacks);
}

Value scan(Call& c) {
    return set_outputs(c, scanned(c, inputs_from(c, 0)));
}

/// Lowers Scan in opset 8, where every tensor has a batch axis whose entries are scanned separately.
Value batched_scan(Call& c) {
    if (c.has_input(0)) fail(Fault::Unsupported, "'sequence_lens' is not supported; export it in opset 9 or later");
    const Values inputs = inputs_from(c, 1);
    state_count(c, inputs);
    for (const Value& input : inputs) {
        require_rank(input, 1);
        require_length("a batch axis", input.shape[0], inputs[0].shape[0]);
    }
    const int64_t batch = within_step_limit(inputs[0].shape[0]);
    std::vector<Values> entries;
    const auto entry = [&] {
        const Index index = step_index(c.builder, std::ssize(entries), batch);
        Values given;
        for (const Value& input : inputs) given.push_back(picked(c.builder, input, 0, index));
        return scanned(c, given);
    };
    while (std::ssize(entries) < batch) entries.push_back(entry());
    return set_outputs(c, gathered(c, entries, c.output_count(), entry));
}

using namespace attr;

constexpr AttributeRule kBody = graph("body").required();
constexpr AttributeRule kScanInputs = integer("num_scan_inputs").required();

constexpr Row kRows[] = {
    {"If", 1, 1, {1, kUnlimited}, branch, {graph("then_branch").required(), graph("else_branch").required()}},
    {"Loop", 1, {0, kUnlimited}, {1, kUnlimited}, loop, {kBody}},
    {"Scan", 8, {0, kUnlimited}, {1, kUnlimited}, batched_scan, {kBody, kScanInputs, integers("directions")}},
    {"Scan",
     9,
     {1, kUnlimited},
     {1, kUnlimited},
     scan,
     {kBody, kScanInputs, integers("scan_input_axes"), integers("scan_input_directions"), integers("scan_output_axes"),
      integers("scan_output_directions")}},
};

}  // namespace

Family control_family() {
    return {"Control flow", kRows};
}

}  // namespace tp::ops
