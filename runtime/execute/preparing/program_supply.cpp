#include "runtime/execute/preparing/program_supply.hpp"
#include <algorithm>

namespace tp::execute {

ProgramSupply::ProgramSupply(gl::ProgramCache& cache, const graph::Graph& graph, std::shared_ptr<SharedPrograms> shared)
    : cache_(cache), graph_(graph), shared_(std::move(shared)) {
    for (size_t i = 0; i < graph.passes.size(); ++i) waiting_.push_back(shared_ ? shared_->order()[i] : i);
}

size_t ProgramSupply::next() {
    const auto is_free = [&](size_t pass) { return !shared_ || shared_->try_take(graph_.passes[pass].program); };
    if (const auto found = std::ranges::find_if(waiting_, is_free); found != waiting_.end())
        std::rotate(waiting_.begin(), found, found + 1);
    return waiting_.front();
}

bool ProgramSupply::start_next() {
    while (!shared_ && cache_.compiles_in_parallel() && next_pass_ < graph_.passes.size()) {
        const size_t index = graph_.passes[next_pass_++].program;
        if (started_.contains(index) || cache_.find(graph_.programs[index])) continue;
        started_.emplace(index, cache_.start(graph_.programs[index]));
        return true;
    }
    return false;
}

bool ProgramSupply::is_complete(const graph::Pass& pass) const {
    if (shared_) return shared_->try_take(pass.program);
    const auto found = started_.find(pass.program);
    return found == started_.end() || found->second->is_complete();
}

std::shared_ptr<const gl::Program> ProgramSupply::build(const graph::Pass& pass) {
    if (shared_) {
        shared_->take(pass.program);
        if (std::shared_ptr<const gl::Program> helped = cache_.find(graph_.programs[pass.program])) return helped;
    }
    const auto entry = started_.extract(pass.program);
    const std::shared_ptr<gl::ProgramBuild> build =
        entry ? entry.mapped() : cache_.start(graph_.programs[pass.program]);
    return cache_.finish(*build, pass.label);
}

}  // namespace tp::execute
