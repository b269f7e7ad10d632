#include "runtime/execute/preparing/program_supply.hpp"

namespace tp::execute {

bool ProgramSupply::start_next() {
    while (cache_.compiles_in_parallel() && next_pass_ < graph_.passes.size()) {
        const size_t index = graph_.passes[next_pass_++].program;
        if (started_.contains(index) || cache_.find(graph_.programs[index])) continue;
        started_.emplace(index, cache_.start(graph_.programs[index]));
        return true;
    }
    return false;
}

bool ProgramSupply::is_complete(const graph::Pass& pass) const {
    const auto found = started_.find(pass.program);
    return found == started_.end() || found->second->is_complete();
}

std::shared_ptr<const gl::Program> ProgramSupply::build(const graph::Pass& pass) {
    const auto entry = started_.extract(pass.program);
    const std::shared_ptr<gl::ProgramBuild> build =
        entry ? entry.mapped() : cache_.start(graph_.programs[pass.program]);
    return cache_.finish(*build, pass.label);
}

}  // namespace tp::execute
