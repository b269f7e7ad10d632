#include "runtime/compile/stages/fusion/usage.hpp"

#include <algorithm>

#include "runtime/kernels/writer/glsl.hpp"

namespace tp::compile {
namespace {

using ir::Expr;
using ir::Op;
using ir::ValueId;

constexpr int64_t kNobody = -1;
constexpr int64_t kSeveral = -2;

/// What the readers of a value do with it, gathered from the last value back.
struct Demand {
    /// The one stored value whose pass would compute it, if there is only one.
    int64_t owner = kNobody;
    /// How many times an element would be computed, all told, if it were fused.
    double evaluations = 0;
    /// All readers are maps of its own shape that read it in place.
    bool in_place = true;
};

std::vector<Expr> loads_in(const Expr& body) {
    std::vector<Expr> loads = ir::post_order({body});
    std::erase_if(loads, [](const Expr& node) { return node->op != Op::Load; });
    return loads;
}

/// Costs no more to repeat than a load or two.
bool is_cheap(const Expr& body) {
    return loads_in(body).size() <= 2 && ir::only_moves(body);
}

/// The axis of a load that steps with the reader's `axis`, or -1.
int axis_following(const Expr& load, int axis) {
    const auto is_it = [&](const Expr& e) { return e->op == Op::Coordinate && e->immediate.integer == axis; };
    const auto found = std::ranges::find_if(load->args, [&](const Expr& arg) {
        return is_it(arg) || (arg->op == Op::Linear && arg->args.size() == 1 && is_it(arg->args[0]));
    });
    return found == load->args.end() ? -1 : static_cast<int>(found - load->args.begin());
}

/// By value: it could be a product's or reduction's epilogue, since elementwise maps alone lead to it from one.
std::vector<bool> find_epilogues(const Work& work, const std::vector<Demand>& demands) {
    std::vector<bool> anchored;
    for (const ir::Definition& definition : work.program.definitions) {
        const ir::Primitive& primitive = definition.primitive;
        const auto leads_here = [&](ValueId id) { return anchored[id] && demands[id].in_place; };
        const bool is_map = std::holds_alternative<ir::Map>(primitive);
        const bool computed = !work.folded[definition.value.id] && !std::holds_alternative<ir::Input>(primitive);
        anchored.push_back(computed && (!is_map || std::ranges::any_of(ir::operands(primitive), leads_here)));
    }
    return anchored;
}

}  // namespace

const Expr* body_of(const ir::Definition& definition) {
    if (const auto* map = std::get_if<ir::Map>(&definition.primitive)) return &map->body;
    const auto* reduce = std::get_if<ir::Reduce>(&definition.primitive);
    return reduce ? &reduce->body : nullptr;
}

std::vector<ValueId> product_operands(const ir::Definition& definition) {
    if (const auto* conv = std::get_if<ir::Conv>(&definition.primitive)) return {conv->input, conv->weights};
    if (const auto* matmul = std::get_if<ir::MatMul>(&definition.primitive)) return {matmul->a, matmul->b};
    if (const auto* end = std::get_if<ir::Winograd>(&definition.primitive)) return {end->source};
    return {};
}

ValueId held_operand(const Work& work, ValueId operand) {
    const ir::Dequantisation* dequantisation = dequantisation_of(work.program.definitions[operand]);
    return dequantisation != nullptr && !work.folded[operand] ? dequantisation->quantised : operand;
}

bool reads_in_place(const Expr& body, const Shape& shape, const ir::Value& operand) {
    if (operand.shape != shape) return false;
    const uint64_t in_place = load(operand, ir::coordinates(shape)).key();
    return std::ranges::all_of(loads_in(body), [&](const Expr& node) {
        return node->immediate.integer != operand.id || node.key() == in_place;
    });
}

std::vector<Usage> analyse_usage(const Work& work) {
    const ir::Program& program = work.program;
    const size_t size = program.definitions.size();
    std::vector<Usage> usage(size);
    std::vector<Demand> demands(size);
    std::vector<bool> is_output(size);
    for (const ValueId id : program.outputs) usage[id].live = is_output[id] = true;

    for (size_t id = size; id-- > 0;) {
        if (!usage[id].live || work.folded[id]) continue;
        const ir::Definition& definition = program.definitions[id];
        const auto* map = std::get_if<ir::Map>(&definition.primitive);
        for (const ValueId operand : ir::operands(definition.primitive)) {
            usage[operand].live = true;
            demands[operand].in_place &=
                map && !usage[id].demanded && reads_in_place(map->body, definition.value.shape, program.value(operand));
        }
        const std::vector<ValueId> operands = product_operands(definition);
        for (size_t i = 0; i < operands.size(); ++i) {
            const kernels::Layout layout = kernels::operand_layout(program, definition, static_cast<int>(i));
            const ValueId held = held_operand(work, operands[i]);
            usage[held].demanded = layout;
            usage[held].preferred_axis = static_cast<int>(layout.order.back());
            if (held == operands[i]) continue;
            // Scales and zero points by the block are read beside the levels.
            for (const ValueId table : ir::operands(program.definitions[operands[i]].primitive)) {
                if (work.folded[table] && program.value(table).rank() == program.value(held).rank())
                    usage[table].demanded = layout;
            }
        }
    }

    const std::vector<bool> anchored = find_epilogues(work, demands);

    for (size_t id = size; id-- > 0;) {
        const ir::Definition& definition = program.definitions[id];
        const Expr* body = body_of(definition);
        if (!usage[id].live || work.folded[id] || body == nullptr) continue;
        const auto* reduce = std::get_if<ir::Reduce>(&definition.primitive);
        Demand& demand = demands[id];
        const auto count = static_cast<double>(definition.value.count());
        if (usage[id].demanded) demand.owner = kSeveral;
        if (!reduce && !is_output[id]) {
            // Padding reads a little more than there is, so a quarter over still counts as once.
            const bool once =
                demand.owner >= 0 && demand.evaluations <= 1.25 * count && !kernels::glsl::has_loop(*body);
            // An epilogue joins only another map in place; it is better off in its anchor's pass than in a reader's.
            const bool pays = is_cheap(*body) || (once && (demand.in_place || !anchored[id]));
            usage[id].candidate =
                usage[id].demanded || dequantisation_of(definition) || (work.request.options.fuse && pays);
        }
        if (!usage[id].candidate) {
            demand.owner = static_cast<int64_t>(id);
            demand.evaluations = count * (reduce ? static_cast<double>(element_count(reduce->extents)) : 1);
        }
        const std::vector<Expr> loads = loads_in(*body);
        for (const Expr& node : loads) {
            const int64_t operand = node->immediate.integer;
            Demand& next = demands[operand];
            const auto sites =
                std::ranges::count_if(loads, [&](const Expr& e) { return e->immediate.integer == operand; });
            next.owner = next.owner == kNobody || next.owner == demand.owner ? demand.owner : kSeveral;
            next.evaluations = std::max(next.evaluations, demand.evaluations * static_cast<double>(sites));
            int& preferred = usage[operand].preferred_axis;
            if (preferred < 0) preferred = axis_following(node, usage[id].preferred_axis);
        }
    }
    return usage;
}

}  // namespace tp::compile
