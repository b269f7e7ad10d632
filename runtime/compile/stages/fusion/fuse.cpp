#include "runtime/compile/stages/fusion/fuse.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <span>

#include "runtime/compile/stages/fusion/layout_choice.hpp"
#include "runtime/ir/building/builder.hpp"
#include "runtime/kernels/families.hpp"
#include "runtime/kernels/writer/access.hpp"
#include "runtime/kernels/writer/glsl.hpp"

namespace tp::compile {
namespace {

using ir::Expr;
using ir::ValueId;
using kernels::Storage;

/// The most nodes in a fused expression. This keeps shaders quick to compile.
constexpr size_t kMaxNodes = 300;
/// The limit for an epilogue is lower, because the shader repeats it for each element of a tile.
constexpr size_t kMaxEpilogueNodes = 80;
/// The most operators that are fused into one value. Views that cancel add no nodes, but each value keeps a list of its
/// operators, so without this limit a long chain would take quadratic time.
constexpr size_t kMaxOperators = 512;

/// A product's tile does about this many multiply-adds with each element that it loads.
constexpr double kReuseInTile = 24;

size_t node_count(const Expr& expr) {
    return ir::post_order({expr}).size();
}

/// Whether a fused body is within the limits on nodes and on operands.
bool is_small(const Expr& body, const kernels::Limits& limits) {
    const std::vector<Expr> nodes = ir::post_order({body});
    std::set<int64_t> operands;
    for (const Expr& node : nodes) {
        if (node->op == ir::Op::Load) operands.insert(node->immediate.integer);
    }
    return nodes.size() <= kMaxNodes && operands.size() <= limits.operands();
}

/// Goes through the program in order, and gives each value a body that loads only stored values. A candidate for fusion
/// starts out virtual, which means that its body is substituted into its readers. It is stored after all if that would
/// cost some reader too much.
class Fuser {
public:
    Fuser(const FoldedProgram& folded, std::vector<kernels::Placement> placements, const Options& options,
          const kernels::Device& device, const Mode& mode)
        : folded_(folded),
          program_(folded.program),
          options_(options),
          placements_(std::move(placements)),
          target_(kernel_target(program_, placements_, device, mode)),
          usage_(analyse_usage(folded, options.fuse, device.tuning.weights_by_depth)),
          states_(program_.definitions.size()) {}

    Tasks run() {
        for (const ir::Definition& definition : program_.definitions) {
            const ValueId id = definition.value.id;
            if (!usage_[id].live) continue;
            if (const ir::Dequantisation* dequantisation = dequantisation_of(definition);
                dequantisation && folded_.folded[dequantisation->quantised])
                placements_[dequantisation->quantised].nibbles |= dequantisation->nibbles;
            if (folded_.folded[id]) {
                placements_[id].layout = usage_[id].demanded.value_or(kernels::Layout{});
                continue;
            }
            switch (definition.primitive->fusion()) {
                case ir::Fusion::Source: break;
                case ir::Fusion::Elementwise:
                case ir::Fusion::Reduction:
                    add_expression(definition, *definition.primitive->stored_expression());
                    break;
                case ir::Fusion::Tiled: add_tiled(definition); break;
                case ir::Fusion::Opaque: add_opaque(definition); break;
            }
        }
        std::vector<FusedTask> tasks = gather_tasks();
        return {std::move(tasks), std::move(placements_)};
    }

private:
    struct State {
        /// A map or reduction has its one body here. A tiled primitive has an expression for each operand.
        std::vector<Expr> bodies;
        /// The operators whose work the bodies hold, in order.
        std::vector<int> operators;
        bool is_virtual = false;
        /// The number of passes that read the value.
        int readers = 0;
    };

    ir::Fusion fusion_of(ValueId id) const { return program_.definitions[id].primitive->fusion(); }

    /// Gives a map or reduction a pass of its own, and chooses its layout unless it is a port.
    void store(ValueId id) {
        states_[id].is_virtual = false;
        if (placements_[id].storage != Storage::Padded || !options_.pack_channels) return;
        placements_[id].layout = choose_layout(target_, usage_[id], program_.value(id), states_[id].bodies[0]);
    }

    /// Replaces each load of a virtual value with that value's body.
    Expr inline_virtuals(const Expr& body) const {
        return ir::rewrite(body, [&](const Expr& leaf) -> std::optional<Expr> {
            if (leaf->op != ir::Op::Load || !states_[leaf->immediate.integer].is_virtual) return std::nullopt;
            const ir::Value& value = program_.value(leaf->immediate.integer);
            const Expr& inlined = states_[value.id].bodies[0];
            // Most loads are in place. Skipping the substitution for those saves traversing all that is fused so far.
            if (leaf.key() == load(value, ir::coordinates(value.shape)).key()) return inlined;
            return ir::substitute(inlined, ir::Coords(leaf->args.begin(), leaf->args.end()));
        });
    }

    /// Records the definition's operator, and those of the virtual values that it reads.
    void note_operators(State& state, const ir::Definition& definition) {
        if (definition.source != ir::kNoOperator) unite(state.operators, {definition.source});
        for (const ValueId id : ir::operands(definition)) {
            if (states_[id].is_virtual) unite(state.operators, states_[id].operators);
        }
    }

    /// Whether the value is larger than a storage block, and so can only be bound in windows.
    bool is_oversized(ValueId id) const {
        return bytes_to_bind(program_.value(id), placements_[id]) > target_.device.limits.block_bytes;
    }

    /// Substitutes the virtual operands into a map or reduction. While the body is too large, it stores the largest.
    void add_expression(const ir::Definition& definition, const Expr& own_body) {
        const ValueId id = definition.value.id;
        std::vector<ValueId> operands = ir::operands(own_body);
        const auto weight = [&](ValueId v) { return states_[v].is_virtual ? node_count(states_[v].bodies[0]) : 0; };
        std::ranges::stable_sort(operands, std::greater{}, weight);
        Expr body = inline_virtuals(own_body);
        for (const ValueId heaviest : operands) {
            if (!states_[heaviest].is_virtual || is_small(body, target_.device.limits)) break;
            store(heaviest);
            body = inline_virtuals(own_body);
        }
        State& state = states_[id];
        state.bodies = {body};
        state.is_virtual = true;
        note_operators(state, definition);
        if (!usage_[id].candidate || state.operators.size() > kMaxOperators || loops_over_texels(target_, own_body))
            store(id);
    }

    /// Whether a tiled kernel should read an operand through its view. That repeats the view's loads for every tile,
    /// while storing the operand first costs a pass.
    bool reads_through(const ir::Definition& product, ValueId id, bool in_passing) const {
        const ir::Value& value = program_.value(id);
        const Expr& body = states_[id].bodies[0];
        const std::vector<ValueId> sources = ir::operands(body);
        if (sources.size() > 2 || !ir::only_moves(body)) return false;
        if (std::ranges::any_of(sources, [&](ValueId source) { return placements_[source].texture.resampled; }))
            return false;
        if (!options_.pack_channels || in_passing) return true;
        const int loads = loads_per_vec4(target_, value, body, usage_[id].demanded.value());
        if (loads > 1 && std::ranges::any_of(sources, [&](ValueId source) { return is_oversized(source); }))
            return false;
        const auto turned = kernels::family_of(product).turned_layout;
        // A cache is read where it lies. Turning all of it in each run would cost as much as the product.
        if (turned != nullptr && !value.shape.is_fixed() &&
            id == stored_operand(folded_, product.primitive->operands()[1]) &&
            loads_per_vec4(target_, value, body, turned(value)) <= 1)
            return true;
        const double reuse = static_cast<double>(multiply_adds(program_, product).typical()) /
                             static_cast<double>(value.count().typical());
        return loads <= 1 || (loads - 1) * std::max(reuse / kReuseInTile, 1.0) <= loads + 3;
    }

    /// Fuses a dequantisation into the tiled kernel that reads it. Call this once it is settled whether the quantised
    /// values are stored. Tables of scales and zero points always are.
    void fuse_dequantisation(const ir::Definition& definition) {
        const ValueId quantised = dequantisation_of(definition)->quantised;
        for (const ValueId id : ir::operands(definition)) {
            if (id != quantised && states_[id].is_virtual) store(id);
        }
        const Expr body = inline_virtuals(*definition.primitive->stored_expression());
        states_[definition.value.id] = {.bodies = {body}, .is_virtual = true};
        note_operators(states_[definition.value.id], definition);
    }

    void add_tiled(const ir::Definition& definition) {
        const kernels::Family& family = kernels::family_of(definition);
        const ValueId result = definition.value.id;
        State& state = states_[result];
        const std::vector<ValueId> operands = definition.primitive->operands();
        for (const ValueId id : operands) {
            const ValueId stored = stored_operand(folded_, id);
            // A view may read two tensors, so with many operands it must leave the others their bindings.
            size_t bindings = read_by(state.bodies).size();
            for (const ValueId later : std::span(operands).subspan(state.bodies.size()))
                bindings +=
                    stored_operand(folded_, later) == later ? 1 : ir::operands(program_.definitions[later]).size();
            const bool crowded = bindings >= target_.device.limits.operands();
            if (states_[stored].is_virtual &&
                (crowded || !reads_through(definition, stored, state.bodies.size() >= family.leading_operands)))
                store(stored);
            if (stored != id) fuse_dequantisation(program_.definitions[id]);
            const ir::Value& operand = program_.value(id);
            state.bodies.push_back(inline_virtuals(load(operand, ir::coordinates(operand.shape))));
        }
        note_operators(state, definition);
        if (options_.pack_channels || element_size(definition.value.type) < 4)
            placements_[result].layout = family.result_layout(definition);

        if (family.scratch == nullptr) return;
        const kernels::Scratch scratch = family.scratch(definition);
        if (scratch == kernels::Scratch::None) return;
        const ValueId id = scratch == kernels::Scratch::Result ? result : ir::operands(state.bodies[0]).at(0);
        placements_[id].span = kernels::Span::Scratch;
    }

    void add_opaque(const ir::Definition& definition) {
        State& state = states_[definition.value.id];
        // A value without bodies would get no pass, so one that has no operands needs this placeholder.
        state.bodies = {ir::literal(definition.value.type, 0.0)};
        for (const ValueId id : ir::operands(definition)) {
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

    /// Whether the stored map `id` can be the epilogue of `anchor`. If it is, the anchor is never stored.
    bool can_be_epilogue(ValueId anchor, ValueId id) const {
        const ir::Definition& definition = program_.definitions[anchor];
        const State& state = states_[anchor];
        const ir::Value& value = program_.value(id);
        const Expr& body = states_[id].bodies[0];
        const bool takes_epilogue =
            fusion_of(anchor) == ir::Fusion::Reduction || fusion_of(anchor) == ir::Fusion::Tiled;
        if (!takes_epilogue || state.bodies.empty() || state.readers != 1 || usage_[anchor].is_root) return false;
        if (!reads_in_place(body, value.shape, definition.value) || kernels::glsl::has_loop(body)) return false;
        if (read_by(state.bodies).size() + ir::operands(body).size() - 1 > target_.device.limits.operands())
            return false;
        const kernels::Placement& placement = placements_[id];
        if (placement.storage == Storage::Texture || node_count(body) > kMaxEpilogueNodes) return false;
        // In any layout but its own, a kernel stores one element at a time. That needs whole words, and no windows.
        const bool same_layout = placement.layout == placements_[anchor].layout && !placement.layout.is_plain();
        return same_layout || (element_size(value.type) >= 4 && !is_oversized(id) && !is_oversized(anchor));
    }

    /// Makes a task for each stored value, and merges each epilogue with its anchor.
    std::vector<FusedTask> gather_tasks() {
        const auto is_pass = [&](ValueId id) { return !states_[id].bodies.empty() && !states_[id].is_virtual; };
        // Simplification may have left a stored value with no reader; its pass is culled later.
        for (ValueId id = 0; id < states_.size(); ++id) {
            for (const ValueId operand : is_pass(id) ? read_by(states_[id].bodies) : std::set<ValueId>{})
                ++states_[operand].readers;
        }
        std::vector<FusedTask> tasks;
        std::vector<bool> absorbed(states_.size());
        for (auto id = static_cast<ValueId>(states_.size()); id-- > 0;) {
            if (!is_pass(id) || absorbed[id]) continue;
            const ir::Value& value = program_.value(id);
            State& state = states_[id];
            kernels::Task task{id, load(value, ir::coordinates(value.shape)), id, state.bodies};
            if (fusion_of(id) == ir::Fusion::Elementwise) {
                task = {id, state.bodies[0]};
                for (const ValueId operand : read_by(state.bodies)) {
                    if (options_.fuse && can_be_epilogue(operand, id)) task.anchor = operand;
                }
            }
            if (task.anchor && task.anchor != id) {
                absorbed[*task.anchor] = true;
                task.operands = states_[*task.anchor].bodies;
                unite(state.operators, states_[*task.anchor].operators);
            }
            tasks.push_back({std::move(task), std::move(state.operators)});
        }
        std::ranges::reverse(tasks);
        return tasks;
    }

    const FoldedProgram& folded_;
    const ir::Program& program_;
    const Options& options_;
    std::vector<kernels::Placement> placements_;
    kernels::Target target_;
    std::vector<Usage> usage_;
    std::vector<State> states_;
};

}  // namespace

void unite(std::vector<int>& operators, const std::vector<int>& more) {
    std::vector<int> all;
    all.reserve(operators.size() + more.size());
    std::ranges::set_union(operators, more, std::back_inserter(all));
    operators = std::move(all);
}

std::vector<kernels::Placement> place_ports(const ir::Program& program, const std::vector<Terminal>& terminals,
                                            const Request& request) {
    std::vector<kernels::Placement> placements(program.definitions.size());
    for (size_t i = 0; i < terminals.size(); ++i) {
        const Terminal& terminal = terminals[i];
        kernels::Placement& placement = placements[terminal_value(program, i)];
        placement.storage = terminal.texture ? Storage::Texture : Storage::Exact;
        if (!terminal.texture) continue;
        const Textures& specs =
            terminal.of_output ? request.output_textures[terminal.port] : request.inputs[terminal.port].textures;
        placement.texture = specs[*terminal.texture].access;
    }
    return placements;
}

Tasks fuse(const FoldedProgram& folded, std::vector<kernels::Placement> placements, const Options& options,
           const kernels::Device& device, const Mode& mode) {
    return Fuser(folded, std::move(placements), options, device, mode).run();
}

}  // namespace tp::compile
