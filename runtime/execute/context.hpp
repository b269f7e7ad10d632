#pragma once

#include <set>

#include "runtime/execute/memory.hpp"
#include "runtime/execute/preparing/worker.hpp"

namespace tp::execute {

enum class PrepareMode : uint8_t { Blocking, Incremental, SharedContext };

struct Settings {
    gl::Loader loader = nullptr;
    bool minimal_device = false;
    bool restore_state = true;
    PrepareMode mode = PrepareMode::Blocking;
    /// For SharedContext: makes the second context current on the calling thread, or releases it. False if it failed.
    std::function<bool(bool current)> bind_shared_context;
    /// May be null.
    std::unique_ptr<gl::ProgramStore> program_store;
    /// The text of a tuning file, or none.
    std::string tuning;
    /// For failures that no call returns. May be empty.
    std::function<void(const char* message)> log_error;
};

/// What the instances of one GL context share. For the GL thread, except where noted.
class Context {
public:
    explicit Context(Settings settings);

    const gl::Driver& driver() const { return driver_; }
    const kernels::Device& device() const { return device_; }
    const kernels::Limits& limits() const { return device_.limits; }
    PrepareMode mode() const { return settings_.mode; }

    /// All GL work starts here, so this refuses a context that is lost or not current.
    graph::Queue open_queue() const;
    gl::ProgramCache& programs() { return programs_; }
    Memory& memory() { return memory_; }
    const gl::Blitter& blitter() const { return blitter_; }

    void post(std::function<void()> job) { worker_.post(std::move(job)); }

    /// For jobs: makes the host's second context current on the worker, the first time. Throws if it cannot.
    void enter_shared_context();

    void log_error(const std::string& message) const;

    /// Each living plan reports its arenas' total size, so that they shrink when the largest plans are gone.
    void add_demand(int64_t bytes) { demands_.insert(bytes); }
    void remove_demand(int64_t bytes);

private:
    void leave_shared_context();

    Settings settings_;
    gl::Driver driver_;
    kernels::Device device_;
    gl::ProgramCache programs_;
    Memory memory_;
    gl::Blitter blitter_{driver_};
    std::multiset<int64_t> demands_;
    /// Touched only by the worker.
    bool shared_context_current_ = false;
    /// Last, so that its jobs end before all that they use.
    Worker worker_{[this] { leave_shared_context(); }};
};

}  // namespace tp::execute
