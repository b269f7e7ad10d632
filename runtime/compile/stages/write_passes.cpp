#include "runtime/compile/stages/write_passes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "runtime/compile/stages/share_programs.hpp"
#include "runtime/ir/evaluation/evaluator.hpp"
#include "runtime/model/error.hpp"

namespace tp::compile {
namespace {

constexpr int kCommandBytes = 16;

gl::FormatId format_of(const kernels::Binding& binding, const kernels::Placement& placement) {
    if (binding.access == kernels::Access::Image) return placement.texture.image_format;
    return gl::buffer_format(binding.components, binding.floats);
}

/// Hashes the values together with all that decides how they are packed.
Digest weights_key(const ir::Value& value, const Digest& elements, const kernels::Placement& placement) {
    const std::string packing = to_string(value.type) + to_string(value.shape) + to_string(placement.layout) +
                                (placement.nibbles ? " nibbles" : "");
    return digest_of(std::as_bytes(std::span(packing)), elements);
}

/// Estimates the scalar operations of a task, leaving out those in a tiled kernel's inner loop.
int64_t count_operations(const ir::Program& program, const kernels::Task& task) {
    auto each = static_cast<double>(ir::post_order({task.body}).size());
    const ir::Definition* anchor = task.anchor ? &program.definitions[*task.anchor] : nullptr;
    if (anchor != nullptr && anchor->primitive->fusion() == ir::Fusion::Reduction) {
        const int64_t length = element_count(element_expression(program, *anchor).value().extents).capacity();
        each += static_cast<double>(ir::post_order(task.operands).size()) * static_cast<double>(length);
    }
    return static_cast<int64_t>(
        std::min(each * static_cast<double>(program.value(task.result).count().capacity()), 0x1p58));
}

class PassWriter {
public:
    PassWriter(const Model& model, const FoldedProgram& folded, const Tasks& tasks, const LayerTuning& tuning)
        : model_(model),
          program_(folded.program),
          folded_(folded.folded),
          tasks_(tasks),
          tuning_(tuning),
          evaluator_(program_) {}

    Passes run(const Mode& mode) {
        std::map<size_t, const FusedTask*> sharable;
        for (const FusedTask& fused : tasks_.tasks) {
            try {
                const kernels::Device device = tuning_.device_for(main_part(fused).source);
                const kernels::Target target = kernel_target(program_, tasks_.placements, device, mode);
                for (kernels::Kernel& kernel : kernels::write_kernels(target, fused.task)) {
                    require_steady_windows(kernel);
                    const std::optional<graph::ResourceId> command = launch_for(target, kernel);
                    // Extents are in a product's inner loop, and its kernels are chosen for them.
                    const bool may_share = !command && main_part(fused).primitive->stored_expression() != nullptr;
                    if (may_share) sharable.emplace(passes_.graph.passes.size(), &fused);
                    add_work(fused, add_pass(label(fused), std::move(kernel)), command);
                }
            } catch (const Error& error) {
                fail(error.fault(), "{}: {}", label(fused), error.what());
            }
        }
        share_programs(passes_, [&](size_t pass) -> std::optional<kernels::Kernel> {
            if (!sharable.contains(pass)) return std::nullopt;
            const kernels::Device device = tuning_.device_for(main_part(*sharable[pass]).source);
            kernels::Target target = kernel_target(program_, tasks_.placements, device, mode);
            target.any_shape = true;
            return kernels::try_kernel(target, sharable[pass]->task);
        });
        std::ranges::stable_sort(passes_.weights, std::greater(), [&](const Weights& weights) {
            return passes_.graph.resources[weights.resource].bytes;
        });
        return std::move(passes_);
    }

private:
    /// The task's anchor, or its result if it has none.
    const ir::Definition& main_part(const FusedTask& fused) const {
        return program_.definitions[fused.task.anchor.value_or(fused.task.result)];
    }

    /// Names a pass after the operator of its main part, or else after the last operator that it holds.
    std::string label(const FusedTask& fused) const {
        const ir::Definition& main = main_part(fused);
        const int source =
            main.source != ir::kNoOperator || fused.operators.empty() ? main.source : fused.operators.back();
        if (source == ir::kNoOperator) return "copy of " + quote(main.name);
        return describe(model_, model_.main().operators[source]);
    }

    /// The resource that holds a value. The first call declares it, and lists the value as weights if it is folded.
    graph::ResourceId resource(ir::ValueId id) {
        id = program_.definitions[id].primitive->overwrites().value_or(id);
        const auto [entry, added] = passes_.resources.emplace(id, passes_.graph.resources.size());
        if (!added) return entry->second;
        const ir::Definition& definition = program_.definitions[id];
        const kernels::Placement& placement = tasks_.placements[id];
        passes_.graph.resources.push_back(
            {fmt::format("{} {} {} ({})", definition.name.empty() ? "unnamed" : quote(definition.name),
                         to_string(definition.value.type), formula(definition.value.shape),
                         to_string(placement.layout)),
             kernels::bytes_to_bind(definition.value, placement),
             folded_[id] || placement.storage != kernels::Storage::Padded});
        passes_.contents.push_back({entry->second, definition.name, definition.value, placement});
        if (folded_[id]) {
            const ir::Deferred values = defer(program_, id, evaluator_);
            passes_.weights.push_back(
                {entry->second, values, placement, weights_key(definition.value, values.elements, placement)});
        }
        return entry->second;
    }

    /// The resource that holds a texture's TextureView. The first call declares it.
    graph::ResourceId view(ir::ValueId id) {
        const auto [entry, added] = passes_.views.emplace(id, passes_.graph.resources.size());
        if (added)
            passes_.graph.resources.push_back({"view of " + quote(program_.definitions[id].name),
                                               kernels::view_bytes(program_.value(id), tasks_.placements[id].texture),
                                               true});
        return entry->second;
    }

    /// Refuses a kernel whose windows or rings are right only for the capacities, unless the plan serves no other
    /// lengths. compile() then tries with less room.
    void require_steady_windows(const kernels::Kernel& kernel) const {
        const auto moves = [](const kernels::Footprint& each) { return each.follows_lengths; };
        if (std::ranges::none_of(kernel.footprints, moves)) return;
        if (!program_.symbols->keeps_lengths()) fail(Fault::Unsupported, "its windows depend on the lengths");
        const auto is_count = [&](const kernels::Binding& each) {
            return std::ranges::count(program_.counts, each.value) > 0;
        };
        if (std::ranges::any_of(kernel.bindings, is_count))
            throw ir::Undecided("it is larger than a storage block, and has a size that the GPU decides");
    }

    /// If the GPU decides a kernel's items and there may be many, gives the resource of its indirect dispatch. The
    /// first call for that number of workgroups adds the pass that writes it.
    std::optional<graph::ResourceId> launch_for(const kernels::Target& target, const kernels::Kernel& kernel) {
        if (!kernel.counted_items || kernel.bands.size() != 1 || !kernel.sizing.period.is(0)) return std::nullopt;
        const ir::Size workgroups = ceil_div(*kernel.counted_items, kernel.launch.items_in_workgroup());
        if (uncounted(workgroups).capacity() * kernel.launch.workgroup < target.device.tuning.indirect_invocations)
            return std::nullopt;
        graph::Graph& graph = passes_.graph;
        const auto [entry, added] = commands_.emplace(workgroups.key(), graph.resources.size());
        if (!added) return entry->second;
        graph.resources.push_back({"dispatch of " + formula(workgroups) + " workgroups", kCommandBytes});
        add_use(add_pass("indirect dispatch", kernels::write_launch(target, workgroups)), entry->second,
                kernels::Access::StorageWrite);
        return entry->second;
    }

    void add_use(graph::Pass& pass, graph::ResourceId command, kernels::Access access) {
        pass.uses.push_back({command, access});
        pass.bands[0].windows.push_back({0, kCommandBytes});
        passes_.footprints[pass.tag].push_back({kCommandBytes, kCommandBytes});
    }

    graph::Pass& add_pass(std::string name, kernels::Kernel kernel) {
        graph::Graph& graph = passes_.graph;
        const auto [program, added] = programs_.emplace(kernel.source, graph.programs.size());
        if (added) graph.programs.push_back(std::move(kernel.source));
        graph::Pass pass{.label = std::move(name),
                         .program = program->second,
                         .launch = kernel.launch,
                         .bands = std::move(kernel.bands),
                         .tag = passes_.notes.size(),
                         .kernel = passes_.sizings.size(),
                         .iterations = kernel.sizing.iterations.length()};
        PassNote note{.kernel = kernel.name,
                      .variant = kernel.variant,
                      .operations = kernel.operations,
                      .dwindles = kernel.dwindles,
                      .depth = kernel.sizing.depth.capacity()};
        for (const kernels::Binding& binding : kernel.bindings) {
            const kernels::Placement& placement = tasks_.placements[binding.value];
            const bool is_view =
                placement.storage == kernels::Storage::Texture &&
                (binding.access == kernels::Access::Uniform || binding.access == kernels::Access::StorageRead);
            pass.uses.push_back({is_view ? view(binding.value) : resource(binding.value), binding.access, binding.slot,
                                 format_of(binding, placement)});
            note.bytes += graph.resources[pass.uses.back().resource].bytes;
        }
        passes_.notes.push_back(std::move(note));
        passes_.footprints.push_back(std::move(kernel.footprints));
        passes_.sizings.push_back(std::move(kernel.sizing));
        return graph.passes.emplace_back(std::move(pass));
    }

    /// Completes the pass of a task with what it computes.
    void add_work(const FusedTask& fused, graph::Pass& pass, std::optional<graph::ResourceId> command) {
        if (command) add_use(pass, *command, kernels::Access::Command);
        pass.feeds_back = main_part(fused).primitive->overwrites().has_value();
        PassNote& note = passes_.notes[pass.tag];
        note.operators = fused.operators;
        note.layer = tuning_.key(main_part(fused).source);
        note.operations += count_operations(program_, fused.task);
        ir::Size total = multiply_adds(program_, main_part(fused));
        for (const kernels::Task& inner : fused.task.inner) {
            note.operations += count_operations(program_, inner);
            if (inner.anchor) total += multiply_adds(program_, program_.definitions[*inner.anchor]);
        }
        if (const auto& computed = fused.task.computed_operand) {
            total += multiply_adds(program_, program_.definitions[*computed]);
            note.variant += ", with depthwise";
        }
        note.all_multiply_adds = total;
        note.multiply_adds = total.capacity();
    }

    const Model& model_;
    const ir::Program& program_;
    const std::vector<bool>& folded_;
    const Tasks& tasks_;
    const LayerTuning& tuning_;
    ir::Evaluator evaluator_;
    Passes passes_;
    /// The index of each distinct shader source, so that equal layers share a program.
    std::unordered_map<std::string, size_t> programs_;
    /// The resource of each indirect dispatch, by the key of its number of workgroups.
    std::map<uint64_t, graph::ResourceId> commands_;
};

}  // namespace

Passes write_passes(const Model& model, const FoldedProgram& folded, const Tasks& tasks, const LayerTuning& tuning,
                    const Mode& mode) {
    return PassWriter(model, folded, tasks, tuning).run(mode);
}

Signature connect_ports(Signature signature, const ir::Program& program, const Passes& passes) {
    for (size_t i = 0; i < signature.terminals.size(); ++i) {
        const Terminal& terminal = signature.terminals[i];
        const ir::ValueId id = terminal_value(program, i);
        if (!passes.resources.contains(id)) continue;
        Port& port = terminal.port == Terminal::kRandomKey
                         ? signature.random_key
                         : (terminal.of_output ? signature.outputs : signature.inputs)[terminal.port];
        if (terminal.texture) {
            port.textures[*terminal.texture] = {passes.resources.at(id), passes.views.at(id)};
        } else {
            (terminal.is_count ? port.count : port.resource) = passes.resources.at(id);
        }
    }
    return signature;
}

}  // namespace tp::compile
