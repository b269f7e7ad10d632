#include "runtime/execute/preparing/helpers.hpp"
#include <algorithm>
#include <numeric>

namespace tp::execute {

SharedPrograms::SharedPrograms(std::shared_ptr<const compile::Plan> plan, std::vector<graph::TextureKind> textures)
    : plan_(std::move(plan)),
      textures_(std::move(textures)),
      entries_(plan_->graph.programs.size()),
      order_(plan_->graph.passes.size()) {
    const graph::Graph& graph = plan_->graph;
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, std::greater(),
                             [&](size_t pass) { return graph.programs[graph.passes[pass].program].size(); });
}

bool SharedPrograms::try_take(size_t program) {
    State state = State::Free;
    return entries_[program].state.compare_exchange_strong(state, State::Taken) || state == State::Taken;
}

void SharedPrograms::take(size_t program) {
    std::unique_lock lock(mutex_);
    finished_.wait(lock, [&] { return try_take(program); });
}

bool SharedPrograms::help(const gl::Driver& driver, gl::ProgramCache& cache) {
    const size_t place = next_++;
    if (place >= order_.size()) return false;
    const graph::Pass& pass = plan_->graph.passes[order_[place]];
    Entry& entry = entries_[pass.program];
    const bool is_first = pass.program == plan_->graph.passes[order_[0]].program;
    if (State free = State::Free; is_first || !entry.state.compare_exchange_strong(free, State::Helped)) return true;
    try {
        const std::string& source = plan_->graph.programs[pass.program];
        if (!cache.find(source)) {
            entry.program = cache.finish(*cache.start(source), pass.label);
            graph::warm_up_alone(driver, pass, *entry.program, textures_);
            cache.add(source, entry.program);
        }
    } catch (...) {
        // The thread that needs the program will try it again, and can report a failure.
        next_ = order_.size();
    }
    const std::lock_guard lock(mutex_);
    entry.state = State::Taken;
    finished_.notify_all();
    return true;
}

Helpers::Thread::Thread(Helpers& helpers)
    : worker([this, &helpers] {
          if (bound.value_or(false)) helpers.bind_(false);
      }) {}

Helpers::Helpers(size_t count, std::function<bool(bool current)> bind, const gl::Driver& driver,
                 gl::ProgramCache& cache)
    : bind_(std::move(bind)), driver_(driver), cache_(cache) {
    while (threads_.size() < count) threads_.emplace_back(*this);
}

void Helpers::start(const std::weak_ptr<SharedPrograms>& programs) {
    for (Thread& thread : threads_) {
        thread.worker.post([this, &thread, programs] {
            if (!thread.bound) thread.bound = bind_(true);
            for (bool more = *thread.bound; more;) {
                const std::shared_ptr<SharedPrograms> held = programs.lock();
                more = held && held->help(driver_, cache_);
            }
        });
    }
}

}  // namespace tp::execute
