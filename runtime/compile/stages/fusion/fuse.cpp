#include <algorithm>
#include <iterator>
#include <set>

#include "runtime/compile/stages/fusion/layout_choice.hpp"
#include "runtime/kernels/writer/glsl.hpp"

namespace tp::compile {
namespace {

using ir::Expr;
using ir::ValueId;
using kernels::Storage;

/// Bounds on a fused expression, which keep shaders quick to compile. An epilogue is repeated for a whole tile.
constexpr size_t kMaxNodes = 300;
constexpr size_t kMaxEpilogueNodes = 80;
/// Views can cancel, and then add no nodes; but every value and pass lists the operators that it holds.
constexpr size_t kMaxOperators = 512;

/// A product's tile does about this many multiply-adds with each element that it loads.
constexpr double kReuseInTile = 24;

size_t node_count(const Expr& expr) {
    return ir::post_order({expr}).size();
}

bool is_small(const Expr& body) {
    const std::vector<Expr> nodes = ir::post_order({body});
    std::set<int64_t> operands;
    for (const Expr& node : nodes) {
        if (node->op == ir::Op::Load) operands.insert(node->immediate.integer);
    }
    return nodes.size() <= kMaxNodes && operands.size() <= ir::kMaxOperands;
}

/// Both are sorted, and so is the result.
void unite(std::vector<int>& operators, const std::vector<int>& more) {
    std::vector<int> all;
    all.reserve(operators.size() + more.size());
    std::ranges::set_union(operators, more, std::back_inserter(all));
    operators = std::move(all);
}

/// Its kernel may read any element any number of times, so its inputs are stored; and it has no epilogue.
bool is_opaque(const ir::Definition& definition) {
    return std::holds_alternative<ir::Custom>(definition.primitive) ||
           std::holds_alternative<ir::Suppress>(definition.primitive);
}

/// Walks the program forward. Each value gets a body in terms of stored values alone; a candidate stays virtual unless
/// some reader cannot afford it.
class Fuser {
public:
    explicit Fuser(Work& work)
        : work_(work), program_(work.program), usage_(analyse_usage(work)), states_(program_.definitions.size()) {}

    void run() {
        place_ports();
        for (const ir::Definition& definition : program_.definitions) {
            const ValueId id = definition.value.id;
            if (!usage_[id].live || std::holds_alternative<ir::Input>(definition.primitive)) continue;
            if (const ir::Dequantisation* dequantisation = dequantisation_of(definition);
                dequantisation && work_.folded[dequantisation->quantised])
                work_.placements[dequantisation->quantised].nibbles |= dequantisation->nibbles;
            if (work_.folded[id]) {
                work_.placements[id].layout = usage_[id].demanded.value_or(kernels::Layout{});
            } else if (is_opaque(definition)) {
                visit_opaque(definition);
            } else if (const Expr* body = body_of(definition)) {
                visit_expression(definition, *body);
            } else {
                visit_product(definition);
            }
        }
        gather_tasks();
    }

private:
    struct State {
        /// Of a map or reduction, its one body; of a product, its two operands.
        std::vector<Expr> bodies;
        std::vector<int> operators;
        bool is_virtual = false;
        int readers = 0;
    };

    void place_ports() {
        const Request& request = work_.request;
        work_.placements.resize(states_.size());
        for (size_t i = 0; i < work_.terminals.size(); ++i) {
            const Terminal& terminal = work_.terminals[i];
            kernels::Placement& placement = work_.placements[work_.terminal_value(i)];
            placement.storage = terminal.texture ? Storage::Texture : Storage::Exact;
            if (!terminal.texture) continue;
            const Textures& specs =
                terminal.of_output ? request.output_textures[terminal.port] : request.inputs[terminal.port].textures;
            placement.texture = specs[*terminal.texture].access;
        }
    }

    void store(ValueId id) {
        states_[id].is_virtual = false;
        if (work_.placements[id].storage != Storage::Padded) return;
        work_.placements[id].layout = choose_layout(work_, usage_[id], program_.value(id), states_[id].bodies[0]);
    }

    Expr inline_virtuals(const Expr& body) const {
        return ir::rewrite(body, [&](const Expr& leaf) -> std::optional<Expr> {
            if (leaf->op != ir::Op::Load || !states_[leaf->immediate.integer].is_virtual) return std::nullopt;
            const ir::Value& value = program_.value(leaf->immediate.integer);
            const Expr& inlined = states_[value.id].bodies[0];
            // Most loads are in place, and need no walk over all that has been fused so far.
            if (leaf.key() == load(value, ir::coordinates(value.shape)).key()) return inlined;
            return ir::substitute(inlined, ir::Coords(leaf->args.begin(), leaf->args.end()));
        });
    }

    void note_operators(State& state, const ir::Definition& definition) {
        if (definition.source != ir::kNoOperator) unite(state.operators, {definition.source});
        for (const ValueId id : ir::operands(definition.primitive)) {
            if (states_[id].is_virtual) unite(state.operators, states_[id].operators);
        }
    }

    bool is_oversized(ValueId id) const {
        return stored_bytes(program_.value(id), work_.placements[id]) > work_.request.device.limits.block_bytes;
    }

    void visit_expression(const ir::Definition& definition, const Expr& own_body) {
        const ValueId id = definition.value.id;
        std::vector<ValueId> operands = ir::operands(own_body);
        const auto weight = [&](ValueId v) { return states_[v].is_virtual ? node_count(states_[v].bodies[0]) : 0; };
        std::ranges::stable_sort(operands, std::greater{}, weight);
        Expr body = inline_virtuals(own_body);
        for (const ValueId heaviest : operands) {
            if (!states_[heaviest].is_virtual || is_small(body)) break;
            store(heaviest);
            body = inline_virtuals(own_body);
        }
        State& state = states_[id];
        state.bodies = {body};
        state.is_virtual = true;
        note_operators(state, definition);
        if (!usage_[id].candidate || state.operators.size() > kMaxOperators) store(id);
    }

    /// Reading through a view repeats its loads for every tile; storing it costs a pass.
    bool reads_through(const ir::Definition& product, ValueId id) const {
        const ir::Value& value = program_.value(id);
        const Expr& body = states_[id].bodies[0];
        const std::vector<ValueId> sources = ir::operands(body);
        if (sources.size() > 2 || !ir::only_moves(body)) return false;
        if (std::ranges::any_of(sources, [&](ValueId source) { return work_.placements[source].texture.resampled; }))
            return false;
        if (!work_.request.options.pack_channels) return true;
        const int loads = loads_per_vec4(work_, value, body, usage_[id].demanded.value());
        if (loads > 1 && std::ranges::any_of(sources, [&](ValueId source) { return is_oversized(source); }))
            return false;
        const double reuse = static_cast<double>(multiply_adds(program_, product)) / static_cast<double>(value.count());
        // Under free extents, reuse that follows from a matrix's size must not change the choice.
        const bool steady = !std::holds_alternative<ir::MatMul>(product.primitive) || !work_.free_extents;
        return loads <= 1 || (steady && (loads - 1) * std::max(reuse / kReuseInTile, 1.0) <= loads + 3);
    }

    /// For a product's operand, once it is settled whether its levels are stored. Its tables always are.
    void widen(const ir::Definition& definition) {
        const ValueId levels = dequantisation_of(definition)->quantised;
        for (const ValueId id : ir::operands(definition.primitive)) {
            if (id != levels && states_[id].is_virtual) store(id);
        }
        states_[definition.value.id] = {.bodies = {inline_virtuals(*body_of(definition))}, .is_virtual = true};
        note_operators(states_[definition.value.id], definition);
    }

    void visit_product(const ir::Definition& definition) {
        State& state = states_[definition.value.id];
        for (const ValueId id : product_operands(definition)) {
            const ValueId held = held_operand(work_, id);
            if (states_[held].is_virtual && !reads_through(definition, held)) store(held);
            if (held != id) widen(program_.definitions[id]);
            const ir::Value& operand = program_.value(id);
            state.bodies.push_back(inline_virtuals(load(operand, ir::coordinates(operand.shape))));
        }
        note_operators(state, definition);
        if (work_.request.options.pack_channels || element_size(definition.value.type) < 4) {
            work_.placements[definition.value.id].layout = kernels::result_layout(definition);
        }
        if (const auto* end = std::get_if<ir::Winograd>(&definition.primitive);
            end && (work_.by_rows || !work_.request.partial_batches)) {
            const ValueId terms = end->to_domain ? definition.value.id : ir::operands(state.bodies[0]).at(0);
            work_.placements[terms].span = kernels::Span::Scratch;
        }
    }

    void visit_opaque(const ir::Definition& definition) {
        State& state = states_[definition.value.id];
        // One body makes it a pass, even with no input.
        state.bodies = {ir::literal(definition.value.type, 0.0)};
        for (const ValueId id : ir::operands(definition.primitive)) {
            if (states_[id].is_virtual) store(id);
            state.bodies.push_back(load(program_.value(id), ir::coordinates(program_.value(id).shape)));
        }
        note_operators(state, definition);
    }

    std::set<ValueId> read_by(const std::vector<Expr>& bodies) const {
        std::set<ValueId> ids;
        for (const Expr& body : bodies) {
            for (const ValueId id : ir::operands(body)) ids.insert(id);
        }
        return ids;
    }

    /// True if the stored map `id` can be the epilogue of `anchor`, which is then never stored.
    bool can_finish(ValueId anchor, ValueId id) const {
        const ir::Definition& definition = program_.definitions[anchor];
        const State& state = states_[anchor];
        const ir::Value& value = program_.value(id);
        const Expr& body = states_[id].bodies[0];
        if (state.bodies.empty() || state.readers != 1 || std::holds_alternative<ir::Map>(definition.primitive))
            return false;
        if (is_opaque(definition)) return false;
        if (!reads_in_place(body, value.shape, definition.value) || kernels::glsl::has_loop(body)) return false;
        if (read_by(state.bodies).size() + ir::operands(body).size() - 1 > ir::kMaxOperands) return false;
        const kernels::Placement& placement = work_.placements[id];
        if (placement.storage == Storage::Texture || node_count(body) > kMaxEpilogueNodes) return false;
        // A product stores elements one at a time where their layout is not its own.
        const bool same_layout = placement.layout == work_.placements[anchor].layout && !placement.layout.is_plain();
        return same_layout || (element_size(value.type) >= 4 && !is_oversized(id) && !is_oversized(anchor));
    }

    void gather_tasks() {
        const auto is_pass = [&](ValueId id) { return !states_[id].bodies.empty() && !states_[id].is_virtual; };
        // Simplification may have left a stored value with no reader; its pass is culled later.
        for (ValueId id = 0; id < states_.size(); ++id) {
            for (const ValueId operand : is_pass(id) ? read_by(states_[id].bodies) : std::set<ValueId>{})
                ++states_[operand].readers;
        }
        std::vector<bool> absorbed(states_.size());
        for (auto id = static_cast<ValueId>(states_.size()); id-- > 0;) {
            if (!is_pass(id) || absorbed[id]) continue;
            const ir::Value& value = program_.value(id);
            State& state = states_[id];
            kernels::Task task{id, load(value, ir::coordinates(value.shape)), id, state.bodies};
            if (std::holds_alternative<ir::Map>(program_.definitions[id].primitive)) {
                task = {id, state.bodies[0]};
                for (const ValueId operand : read_by(state.bodies)) {
                    if (work_.request.options.fuse && can_finish(operand, id)) task.anchor = operand;
                }
            }
            if (task.anchor && task.anchor != id) {
                absorbed[*task.anchor] = true;
                task.operands = states_[*task.anchor].bodies;
                unite(state.operators, states_[*task.anchor].operators);
            }
            work_.tasks.push_back({std::move(task), std::move(state.operators)});
        }
        std::ranges::reverse(work_.tasks);
    }

    Work& work_;
    const ir::Program& program_;
    std::vector<Usage> usage_;
    std::vector<State> states_;
};

}  // namespace

void fuse(Work& work) {
    Fuser(work).run();
}

}  // namespace tp::compile
