#include "runtime/compile/stages/write_passes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "runtime/ir/evaluation/evaluator.hpp"
#include "runtime/model/error.hpp"

namespace tp::compile {
namespace {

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
        const int64_t length = element_count(element_expression(program, *anchor).value().extents);
        each += static_cast<double>(ir::post_order(task.operands).size()) * static_cast<double>(length);
    }
    return static_cast<int64_t>(std::min(each * static_cast<double>(program.value(task.result).count()), 0x1p58));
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
        for (const FusedTask& fused : tasks_.tasks) {
            try {
                const kernels::Device device = tuning_.device_for(main_part(fused).source);
                add_pass(fused,
                         kernels::write_kernel(kernel_target(program_, tasks_.placements, device, mode), fused.task));
            } catch (const Error& error) {
                fail(error.fault(), "{}: {}", label(fused), error.what());
            }
        }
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
        const auto [entry, added] = passes_.resources.emplace(id, passes_.graph.resources.size());
        if (!added) return entry->second;
        const ir::Definition& definition = program_.definitions[id];
        const kernels::Placement& placement = tasks_.placements[id];
        passes_.graph.resources.push_back(
            {fmt::format("{} {} {} ({})", definition.name.empty() ? "unnamed" : quote(definition.name),
                         to_string(definition.value.type), to_string(definition.value.shape),
                         to_string(placement.layout)),
             stored_bytes(definition.value, placement), folded_[id] || placement.storage != kernels::Storage::Padded});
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
            passes_.graph.resources.push_back(
                {"view of " + quote(program_.definitions[id].name), kernels::kViewBytes, true});
        return entry->second;
    }

    void add_pass(const FusedTask& fused, kernels::Kernel kernel) {
        graph::Graph& graph = passes_.graph;
        const auto [program, added] = programs_.emplace(kernel.source, graph.programs.size());
        if (added) graph.programs.push_back(std::move(kernel.source));
        graph::Pass pass{
            .label = label(fused), .program = program->second, .launch = kernel.launch, .tag = passes_.notes.size()};
        for (const kernels::Binding& binding : kernel.bindings) {
            pass.uses.push_back(
                {binding.access == kernels::Access::Uniform ? view(binding.value) : resource(binding.value),
                 binding.access, binding.slot, format_of(binding, tasks_.placements[binding.value])});
        }
        pass.bands = std::move(kernel.bands);
        int64_t bytes = 0;
        for (const graph::Use& use : pass.uses) bytes += graph.resources[use.resource].bytes;
        graph.passes.push_back(std::move(pass));
        passes_.footprints.push_back(std::move(kernel.footprints));
        PassNote note{kernel.name,
                      kernel.variant,
                      fused.operators,
                      multiply_adds(program_, main_part(fused)),
                      bytes,
                      tuning_.key(main_part(fused).source),
                      count_operations(program_, fused.task) + kernel.operations,
                      kernel.dwindles};
        for (const kernels::Task& inner : fused.task.inner) {
            note.operations += count_operations(program_, inner);
            if (inner.anchor) note.multiply_adds += multiply_adds(program_, program_.definitions[*inner.anchor]);
        }
        if (const auto& computed = fused.task.computed_operand) {
            note.multiply_adds += multiply_adds(program_, program_.definitions[*computed]);
            note.variant += ", with depthwise";
        }
        passes_.notes.push_back(std::move(note));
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
