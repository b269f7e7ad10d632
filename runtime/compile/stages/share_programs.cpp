#include "runtime/compile/stages/share_programs.hpp"

#include <map>
#include <set>

namespace tp::compile {
namespace {

/// A pass is light if it does at most this share of a plan's operations.
constexpr double kLightShare = 0.02;

double work_of(const PassNote& note) {
    return static_cast<double>(note.operations) + static_cast<double>(note.multiply_adds);
}

/// Drops the programs that no pass uses, and numbers the others in the order of their first use.
void renumber_programs(graph::Graph& graph) {
    std::vector<std::string> used;
    std::map<size_t, size_t> numbers;
    for (graph::Pass& pass : graph.passes) {
        const auto [entry, added] = numbers.emplace(pass.program, used.size());
        if (added) used.push_back(std::move(graph.programs[pass.program]));
        pass.program = entry->second;
    }
    graph.programs = std::move(used);
}

}  // namespace

void share_programs(Passes& passes, const AnyShape& rewrite) {
    graph::Graph& graph = passes.graph;
    double total = 0;
    for (const PassNote& note : passes.notes) total += work_of(note);
    std::map<size_t, std::vector<size_t>> users;
    std::set<size_t> heavy;
    for (size_t i = 0; i < graph.passes.size(); ++i) {
        users[graph.passes[i].program].push_back(i);
        if (work_of(passes.notes[i]) > kLightShare * total) heavy.insert(graph.passes[i].program);
    }
    std::map<std::string, std::vector<size_t>> alike;
    for (const auto& [program, indices] : users) {
        std::optional<kernels::Kernel> kernel = heavy.contains(program) ? std::nullopt : rewrite(indices[0]);
        if (kernel) alike[std::move(kernel->source)].push_back(program);
    }
    for (const auto& [source, programs] : alike) {
        if (programs.size() < 2) continue;
        graph.programs.push_back(source);
        for (const size_t program : programs) {
            for (const size_t index : users[program]) {
                std::optional<kernels::Kernel> kernel = rewrite(index);
                if (!kernel || kernel->source != source) continue;
                graph.passes[index].program = graph.programs.size() - 1;
                graph.passes[index].bands = std::move(kernel->bands);
                passes.footprints[index] = std::move(kernel->footprints);
                passes.sizings[index] = std::move(kernel->sizing);
            }
        }
    }
    renumber_programs(graph);
}

}  // namespace tp::compile
