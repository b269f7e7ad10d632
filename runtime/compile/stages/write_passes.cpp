#include <fmt/format.h>
#include <xxhash.h>

#include <map>
#include <unordered_map>

#include "runtime/compile/stages.hpp"
#include "runtime/model/error.hpp"

namespace tp::compile {
namespace {

gl::FormatId format_of(const kernels::Binding& binding, const kernels::Placement& placement) {
    if (binding.access == kernels::Access::Image) return placement.texture.image_format;
    return gl::buffer_format(binding.components, binding.floats);
}

std::pair<uint64_t, uint64_t> weights_key(const Array& values, const kernels::Placement& placement) {
    const std::string recipe = to_string(values.type) + to_string(values.shape) + to_string(placement.layout) +
                               (placement.nibbles ? " nibbles" : "");
    const XXH128_hash_t hash =
        XXH3_128bits_withSeed(values.bytes.data(), values.bytes.size(), XXH3_64bits(recipe.data(), recipe.size()));
    return {hash.high64, hash.low64};
}

int64_t count_operations(const ir::Program& program, const kernels::Task& task) {
    auto each = static_cast<double>(ir::post_order({task.body}).size());
    if (const auto* reduce =
            task.anchor ? std::get_if<ir::Reduce>(&program.definitions[*task.anchor].primitive) : nullptr)
        each += static_cast<double>(ir::post_order(task.operands).size()) *
                static_cast<double>(element_count(reduce->extents));
    return static_cast<int64_t>(std::min(each * static_cast<double>(program.value(task.result).count()), 0x1p62));
}

class PassWriter {
public:
    explicit PassWriter(Work& work) : work_(work), plan_(work.plan), evaluator_(work.program) {}

    void run() {
        for (const FusedTask& fused : work_.tasks) {
            try {
                add_pass(fused,
                         kernels::write_kernel(work_.target(work_.device_for(main_part(fused).source)), fused.task));
            } catch (const Error& error) {
                fail(error.fault(), "{}: {}", label(fused), error.what());
            }
        }
        for (size_t i = 0; i < work_.terminals.size(); ++i) {
            const Terminal& terminal = work_.terminals[i];
            const ir::ValueId id = work_.terminal_value(i);
            Port& port = terminal.port == Terminal::kRandomKey
                             ? plan_.random_key
                             : (terminal.of_output ? plan_.outputs : plan_.inputs)[terminal.port];
            if (!resources_.contains(id)) continue;
            if (terminal.texture) {
                port.textures[*terminal.texture] = {resources_[id], views_.at(id)};
            } else {
                (terminal.is_count ? port.count : port.resource) = resources_[id];
            }
        }
    }

private:
    const ir::Definition& main_part(const FusedTask& fused) const {
        return work_.program.definitions[fused.task.anchor.value_or(fused.task.result)];
    }

    std::string label(const FusedTask& fused) const {
        const ir::Definition& main = main_part(fused);
        const int source =
            main.source != ir::kNoOperator || fused.operators.empty() ? main.source : fused.operators.back();
        if (source == ir::kNoOperator) return "copy of " + quote(main.name);
        return describe(work_.model, work_.model.main().operators[source]);
    }

    graph::ResourceId resource(ir::ValueId id) {
        const auto [entry, added] = resources_.emplace(id, plan_.graph.resources.size());
        if (!added) return entry->second;
        const ir::Definition& definition = work_.program.definitions[id];
        const kernels::Placement& placement = work_.placements[id];
        plan_.graph.resources.push_back(
            {fmt::format("{} {} {} ({})", definition.name.empty() ? "unnamed" : quote(definition.name),
                         to_string(definition.value.type), to_string(definition.value.shape),
                         to_string(placement.layout)),
             stored_bytes(definition.value, placement),
             work_.folded[id] || placement.storage != kernels::Storage::Padded});
        plan_.contents.push_back({entry->second, definition.name, definition.value, placement});
        if (work_.folded[id]) {
            const Array& values = evaluator_.evaluate(id);
            plan_.weights.push_back({entry->second, values, placement, weights_key(values, placement)});
        }
        return entry->second;
    }

    graph::ResourceId view(ir::ValueId id) {
        const auto [entry, added] = views_.emplace(id, plan_.graph.resources.size());
        if (added)
            plan_.graph.resources.push_back(
                {"view of " + quote(work_.program.definitions[id].name), kernels::kViewBytes, true});
        return entry->second;
    }

    void add_pass(const FusedTask& fused, kernels::Kernel kernel) {
        graph::Graph& graph = plan_.graph;
        const auto [program, added] = programs_.emplace(kernel.source, graph.programs.size());
        if (added) graph.programs.push_back(std::move(kernel.source));
        graph::Pass pass{.label = label(fused),
                         .program = program->second,
                         .workgroup = kernel.workgroup,
                         .tag = plan_.notes.size()};
        for (const kernels::Binding& binding : kernel.bindings) {
            pass.uses.push_back(
                {binding.access == kernels::Access::Uniform ? view(binding.value) : resource(binding.value),
                 binding.access, binding.slot, format_of(binding, work_.placements[binding.value])});
        }
        pass.bands = std::move(kernel.bands);
        int64_t bytes = 0;
        for (const graph::Use& use : pass.uses) bytes += graph.resources[use.resource].bytes;
        graph.passes.push_back(std::move(pass));
        work_.footprints.push_back(std::move(kernel.footprints));
        const auto layer = work_.layers.find(main_part(fused).source);
        plan_.notes.push_back(
            {kernel.name, kernel.variant, fused.operators, multiply_adds(work_.program, main_part(fused)), bytes,
             layer == work_.layers.end() ? "" : layer->second, count_operations(work_.program, fused.task)});
    }

    Work& work_;
    Plan& plan_;
    ir::Evaluator evaluator_;
    std::map<ir::ValueId, graph::ResourceId> resources_;
    std::map<ir::ValueId, graph::ResourceId> views_;
    std::unordered_map<std::string, size_t> programs_;
};

}  // namespace

void write_passes(Work& work) {
    PassWriter(work).run();
}

}  // namespace tp::compile
