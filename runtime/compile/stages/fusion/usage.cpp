#include "runtime/compile/stages/fusion/usage.hpp"

#include <algorithm>

#include "runtime/ir/primitives/map.hpp"
#include "runtime/ir/primitives/reduce.hpp"
#include "runtime/kernels/families.hpp"
#include "runtime/kernels/writer/glsl.hpp"

namespace tp::compile {
namespace {

using ir::Expr;
using ir::Op;
using ir::ValueId;

constexpr int64_t kNobody = -1;
constexpr int64_t kSeveral = -2;
/// This is enough for the scale of a dynamic quantisation, times that of the weights.
constexpr size_t kMaxScalarNodes = 20;

/// What the readers of a value do with it.
struct Demand {
    /// The stored value whose pass would compute this one if it were fused, or kNobody, or kSeveral.
    int64_t owner = kNobody;
    /// How many elements would be computed in all if it were fused, counting repeats.
    double evaluations = 0;
    /// Whether all its readers are maps of the same shape that read it in place.
    bool in_place = true;
};

std::vector<Expr> loads_in(const Expr& body) {
    std::vector<Expr> loads = ir::post_order({body});
    std::erase_if(loads, [](const Expr& node) { return node->op != Op::Load; });
    return loads;
}

/// Whether repeating the expression costs no more than a load or two.
bool is_cheap(const Expr& body) {
    return loads_in(body).size() <= 2 && ir::only_moves(body);
}

/// The axis of the loaded value whose coordinate follows the reader's `axis`, or -1.
int axis_following(const Expr& load, int axis) {
    const auto is_it = [&](const Expr& e) { return e->op == Op::Coordinate && e->immediate.integer == axis; };
    const auto found = std::ranges::find_if(load->args, [&](const Expr& arg) {
        return is_it(arg) || (arg->op == Op::Linear && arg->args.size() == 1 && is_it(arg->args[0]));
    });
    return found == load->args.end() ? -1 : static_cast<int>(found - load->args.begin());
}

/// Says for each value whether it is an anchor, or could be an anchor's epilogue because only in-place maps lie
/// between.
std::vector<bool> find_anchored(const FoldedProgram& folded, const std::vector<Demand>& demands) {
    std::vector<bool> anchored;
    for (const ir::Definition& definition : folded.program.definitions) {
        const ir::Fusion fusion = definition.primitive->fusion();
        const auto leads_here = [&](ValueId id) { return anchored[id] && demands[id].in_place; };
        const bool computed = !folded.folded[definition.value.id] && fusion != ir::Fusion::Source;
        anchored.push_back(computed && (fusion != ir::Fusion::Elementwise ||
                                        std::ranges::any_of(ir::operands(definition), leads_here)));
    }
    return anchored;
}

/// Finds the maps that lie between two statistics of a row, such as x - mean in a norm that an exporter has spelled
/// out. They have several readers, but those will share a pass, so computing such a map again is cheaper than storing
/// it.
std::vector<bool> find_centred(const FoldedProgram& folded, const std::vector<Usage>& usage) {
    const ir::Program& program = folded.program;
    const size_t size = program.definitions.size();
    const auto fusion_of = [&](size_t id) { return program.definitions[id].primitive->fusion(); };
    std::vector<bool> feeds_reduction(size);
    std::vector<bool> must_be_stored(size);
    for (size_t id = size; id-- > 0;) {
        if (!usage[id].live || folded.folded[id]) continue;
        const ir::Definition& reader = program.definitions[id];
        const auto* reduce = reader.as<ir::Reduce>();
        const bool fuses = reduce != nullptr || (fusion_of(id) == ir::Fusion::Elementwise && !usage[id].demanded);
        const int64_t reads =
            reader.value.count().typical() * (reduce != nullptr ? element_count(reduce->extents).typical() : 1);
        feeds_reduction[id] = feeds_reduction[id] && !must_be_stored[id] && fusion_of(id) == ir::Fusion::Elementwise;
        for (const ValueId operand : ir::operands(reader)) {
            const int64_t count = program.value(operand).count().typical();
            if (!fuses || reads > count + count / 4) must_be_stored[operand] = true;
            if ((reduce != nullptr && reduce->op == Op::Add) || feeds_reduction[id]) feeds_reduction[operand] = true;
        }
    }
    std::vector<bool> is_statistic(size);
    std::vector<bool> centred(size);
    for (size_t id = 0; id < size; ++id) {
        const ir::Definition& definition = program.definitions[id];
        if (!usage[id].live || folded.folded[id]) continue;
        is_statistic[id] = fusion_of(id) == ir::Fusion::Reduction;
        if (fusion_of(id) != ir::Fusion::Elementwise) continue;
        for (const ValueId operand : ir::operands(definition)) {
            const bool broadcasts = program.value(operand).count().typical() < definition.value.count().typical();
            if (is_statistic[operand] && !broadcasts) is_statistic[id] = true;
            // A number for the whole tensor, such as a scale of quantisation, is no statistic of a row.
            const bool of_rows = program.value(operand).rank() > 0;
            if ((is_statistic[operand] && broadcasts && of_rows) || centred[operand]) centred[id] = feeds_reduction[id];
        }
    }
    return centred;
}

/// Finds the single numbers that take so few steps from stored values that each reader may compute them for itself.
std::vector<bool> find_short_scalars(const FoldedProgram& folded) {
    std::vector<size_t> nodes;
    std::vector<bool> found;
    for (const ir::Definition& definition : folded.program.definitions) {
        const bool is_scalar = definition.value.rank() == 0 && !folded.folded[definition.value.id] &&
                               definition.primitive->fusion() == ir::Fusion::Elementwise;
        const Expr* body = definition.primitive->stored_expression();
        size_t count = is_scalar ? ir::post_order({*body}).size() : 0;
        for (const ValueId id : is_scalar ? ir::operands(definition) : std::vector<ValueId>()) count += nodes[id];
        found.push_back(is_scalar && count <= kMaxScalarNodes && !kernels::glsl::has_loop(*body));
        nodes.push_back(found.back() ? count : 0);
    }
    return found;
}

/// Records the layouts that a tiled kernel wants for its operands.
void demand_layouts(const FoldedProgram& folded, const ir::Definition& tiled, bool weights_by_depth,
                    std::vector<Usage>& usage) {
    const ir::Program& program = folded.program;
    const std::vector<ValueId> operands = tiled.primitive->operands();
    for (size_t i = 0; i < operands.size(); ++i) {
        const ValueId stored = stored_operand(folded, operands[i]);
        const kernels::Operand role{static_cast<int>(i), weights_by_depth && folded.folded[stored]};
        const kernels::Layout layout = kernels::family_of(tiled).operand_layout(program, tiled, role);
        usage[stored].demanded = layout;
        usage[stored].preferred_axis = layout.is_plain() ? -1 : static_cast<int>(layout.order.back());
        if (stored == operands[i]) continue;
        // Tables of scales and zero points have few entries along the summed axis, so that is never their innermost.
        for (const ValueId table : ir::operands(program.definitions[operands[i]])) {
            if (folded.folded[table] && program.value(table).rank() == program.value(stored).rank())
                usage[table].demanded = kernels::family_of(tiled).operand_layout(program, tiled, {role.index, false});
        }
    }
}

}  // namespace

ValueId stored_operand(const FoldedProgram& folded, ValueId operand) {
    const ir::Dequantisation* dequantisation = dequantisation_of(folded.program.definitions[operand]);
    return dequantisation != nullptr && !folded.folded[operand] ? dequantisation->quantised : operand;
}

bool reads_in_place(const Expr& body, const ir::Sizes& shape, const ir::Value& operand) {
    if (!operand.shape.is(shape)) return false;
    const uint64_t in_place = load(operand, ir::coordinates(shape)).key();
    return std::ranges::all_of(loads_in(body), [&](const Expr& node) {
        return node->immediate.integer != operand.id || node.key() == in_place;
    });
}

std::vector<Usage> analyse_usage(const FoldedProgram& folded, bool fuse, bool weights_by_depth) {
    const ir::Program& program = folded.program;
    const size_t size = program.definitions.size();
    std::vector<Usage> usage(size);
    std::vector<Demand> demands(size);
    for (const ValueId id : program.roots()) usage[id].live = usage[id].is_root = true;

    // Both loops go from the last value to the first, so that all readers of a value are seen before the value is.
    for (size_t id = size; id-- > 0;) {
        if (!usage[id].live || folded.folded[id]) continue;
        const ir::Definition& definition = program.definitions[id];
        const ir::Primitive& primitive = *definition.primitive;
        const bool elementwise = primitive.fusion() == ir::Fusion::Elementwise;
        for (const ValueId operand : ir::operands(definition)) {
            usage[operand].live = true;
            demands[operand].in_place &=
                elementwise && !usage[id].demanded &&
                reads_in_place(*primitive.stored_expression(), definition.value.shape, program.value(operand));
        }
        if (primitive.fusion() == ir::Fusion::Tiled) demand_layouts(folded, definition, weights_by_depth, usage);
    }

    const std::vector<bool> anchored = find_anchored(folded, demands);
    const std::vector<bool> centred = find_centred(folded, usage);
    const std::vector<bool> short_scalars = find_short_scalars(folded);

    for (size_t id = size; id-- > 0;) {
        const ir::Definition& definition = program.definitions[id];
        const Expr* body = definition.primitive->stored_expression();
        if (!usage[id].live || folded.folded[id] || body == nullptr) continue;
        Demand& demand = demands[id];
        const auto count = static_cast<double>(definition.value.count().typical());
        if (usage[id].demanded) demand.owner = kSeveral;
        if (definition.primitive->fusion() == ir::Fusion::Elementwise && !usage[id].is_root) {
            // Padding reads a little more than there is, so up to a quarter more still counts as once.
            const bool once =
                demand.owner >= 0 && demand.evaluations <= 1.25 * count && !kernels::glsl::has_loop(*body);
            // A map that could be an epilogue is better off in its anchor's pass than in a reader's. It is merged only
            // into maps that read it in place, since those can be part of the same epilogue.
            const bool pays = is_cheap(*body) || short_scalars[id] || (once && (demand.in_place || !anchored[id])) ||
                              (centred[id] && !kernels::glsl::has_loop(*body));
            usage[id].candidate = usage[id].demanded || dequantisation_of(definition) || (fuse && pays);
        }
        if (!usage[id].candidate) {
            const int64_t length = element_count(element_expression(program, definition).value().extents).typical();
            demand.owner = static_cast<int64_t>(id);
            demand.evaluations = count * static_cast<double>(length);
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
