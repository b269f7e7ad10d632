// Writes the kernel that runs the time steps of a recurrent cell in one workgroup.
#include "runtime/ir/primitives/recurrent.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/kernels/writer/tiling.hpp"

namespace tp::kernels {
namespace {

using ir::Coords;
using ir::Expr;
using ir::Index;
using ir::Recurrent;

constexpr int64_t kMostSlices = 8;
/// Each multiply-add loads a weight of its own, so it costs this many operations.
constexpr int64_t kOperationsPerWeight = 4;

std::optional<Kernel> write_recurrent(const Target& target, const Task& /*task*/, const ir::Definition& definition) {
    const auto& cell = *definition.as<Recurrent>();
    const ir::Value& result = definition.value;
    const ir::Value& weights = target.program.value(cell.weights);
    const Size batch = result.shape[2];
    const int64_t hidden = result.shape[3];
    const int64_t gates = weights.shape[2] / hidden;
    const Size sequences = result.shape[1] * batch;
    const Size steps = cell.steps(result);
    const int64_t hidden_vec4s = ceil_div(hidden, 4);
    const int64_t column_vec4s = ceil_div(weights.shape[2], 4);
    const int most = target.device.tuning.team_workgroup;
    const int64_t slices = std::clamp<int64_t>(most / column_vec4s, 1, std::min(hidden_vec4s, kMostSlices));
    const int team = power_of_two_for(std::max(column_vec4s * slices, hidden), 8, most);

    Writer writer(target);
    writer.define("INTEGERS", 0);
    writer.define("HIDDEN", hidden);
    writer.define("HIDDEN_VEC4S", hidden_vec4s);
    writer.define("GATES", gates);
    writer.define("STATES", std::ssize(cell.next));
    writer.define("SLICES", slices);
    writer.define_extent("STEPS", steps);
    writer.define_workspace(result.id);

    const std::vector<Parameter> of_unit{{"sequence", sequences}, {"unit", hidden}, {"step", steps}};
    const Coords v = Accessor{"", of_unit}.variables();
    Coords variables{v[0] / batch, v[0] % batch, v[1], v[2]};
    for (const Expr& state : writer.add_variables("state", result.type, std::ssize(cell.next)))
        variables.emplace_back(state);
    variables.resize(Recurrent::kSum, 0);
    for (const Expr& sum : writer.add_variables("gate_sum", result.type, gates)) variables.emplace_back(sum);
    const auto add_unit_accessor = [&](const std::string& name, const char* type, std::vector<Expr> values) {
        for (Expr& value : values) value = ir::substitute(value, variables);
        writer.add_load({name, of_unit}, type, values);
    };
    add_unit_accessor("initial_state", "float[STATES]", cell.initial);
    add_unit_accessor("next_state", "float[STATES]", cell.next);

    std::string calls;
    for (size_t i = 0; i < cell.multiplications.size(); ++i) {
        const Recurrent::Multiplication& each = cell.multiplications[i];
        const std::string number = fmt::to_string(i);
        writer.define("FIRST" + number, i == 0);
        writer.define("FIRST_GATE" + number, each.first_gate);
        writer.define("COLUMNS" + number, each.gates * hidden);
        add_unit_accessor("input_of" + number, "float", {each.input});
        const Accessor block{"load_weights" + number,
                             {of_unit[0], {"k", hidden_vec4s}, {"out_vec4", ceil_div(each.gates * hidden, 4)}}};
        const Coords w = block.variables();
        writer.add_load(block, "mat4", masked_block(w[1], hidden, w[2], [&](const Index& in, const Index& out) {
                            return load(weights, {w[0] / batch, in, out + each.first_gate * hidden});
                        }));
        writer.add_copy("recurrent_product.glsl", i);
        calls += fmt::format("multiply{}(sequence, step); ", number);
    }
    writer.define_text("MULTIPLY_ALL(sequence, step)", calls);

    std::optional<Kernel> kernel =
        writer.finish("recurrent.comp", steps * sequences, Teams{.workgroup = team, .size = team, .period = sequences});
    if (!kernel) return std::nullopt;
    const int64_t loop_steps = (ceil_div(column_vec4s * slices, team) + 1) * (ceil_div(hidden_vec4s, slices) + 2) +
                               4 * ceil_div(hidden + 3, team) + 8;
    kernel->launch.most_periods = periods_within_limit(loop_steps);
    kernel->name = "recurrent";
    kernel->variant = fmt::format("{} steps of {} units", formula(steps), hidden);
    kernel->operations = kOperationsPerWeight * multiply_adds(target.program, definition).capacity();
    return kernel;
}

}  // namespace

constinit const Family kRecurrentFamily{.primitive = typeid(Recurrent), .write = write_recurrent};

}  // namespace tp::kernels
