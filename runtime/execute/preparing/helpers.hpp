#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>

#include "runtime/compile/plan.hpp"
#include "runtime/execute/preparing/worker.hpp"
#include "runtime/graph/runner.hpp"

namespace tp::execute {

/// The programs of one plan, shared out among threads. Each takes the longest that is left, so that all finish at about
/// the same time.
class SharedPrograms {
public:
    /// `textures` says what each resource that is a texture is like.
    SharedPrograms(std::shared_ptr<const compile::Plan> plan, std::vector<graph::TextureKind> textures);

    /// The plan's passes, with those of the longest programs first.
    const std::vector<size_t>& order() const { return order_; }

    /// Keeps helpers from starting on a program. Returns false while one is at work on it.
    bool try_take(size_t program);
    /// The same, but waits for that helper.
    void take(size_t program);

    /// Builds and warms up the next program in the calling thread's context, unless it is taken. Returns false at the
    /// end.
    bool help(const gl::Driver& driver, gl::ProgramCache& cache);

private:
    enum class State : uint8_t { Free, Helped, Taken };

    struct Entry {
        std::atomic<State> state = State::Free;
        /// This keeps it in the cache until the plan has it.
        std::shared_ptr<const gl::Program> program;
    };

    std::shared_ptr<const compile::Plan> plan_;
    std::vector<graph::TextureKind> textures_;
    std::vector<Entry> entries_;
    std::vector<size_t> order_;
    /// The place in `order_` that helpers go on from. The first is left to the thread that needs the programs.
    std::atomic<size_t> next_ = 1;
    /// These signal that a helper has finished a program. std::atomic::wait can miss that on Windows, with GCC 12.
    std::mutex mutex_;
    std::condition_variable finished_;
};

/// Threads that compile programs, each in a GL context of its own.
class Helpers {
public:
    /// `bind` makes a context current on the calling thread, or releases it.
    Helpers(size_t count, std::function<bool(bool current)> bind, const gl::Driver& driver, gl::ProgramCache& cache);

    bool empty() const { return threads_.empty(); }

    /// They work on these for as long as somebody else holds them. Any thread may call this.
    void start(const std::weak_ptr<SharedPrograms>& programs);

private:
    struct Thread {
        explicit Thread(Helpers& helpers);

        /// Whether it has a context, once it has asked for one.
        std::optional<bool> bound;
        Worker worker;
    };

    std::function<bool(bool current)> bind_;
    const gl::Driver& driver_;
    gl::ProgramCache& cache_;
    std::deque<Thread> threads_;
};

}  // namespace tp::execute
