#pragma once

#include <set>

#include "runtime/execute/memory.hpp"
#include "runtime/execute/preparing/helpers.hpp"

namespace tp::execute {

enum class PrepareMode : uint8_t { Blocking, Incremental, SharedContext };

struct Settings {
    gl::Loader loader = nullptr;
    bool minimal_device = false;
    bool restore_state = true;
    PrepareMode mode = PrepareMode::Blocking;
    /// For SharedContext and helpers: makes another context current on the calling thread, or releases it. False if it
    /// failed.
    std::function<bool(bool current)> bind_shared_context;
    size_t helper_threads = 0;
    /// Keeps programs between starts. It may be null.
    std::unique_ptr<gl::ProgramStore> program_store;
    /// The text of a tuning file, or empty.
    std::string tuning;
    /// Hears of the failures that no call can return. It may be empty.
    std::function<void(const char* message)> log_error;
};

/// What the instances of one GL context share. Only the GL thread may use it, except where noted.
class Context {
public:
    explicit Context(Settings settings);

    const gl::Driver& driver() const { return driver_; }
    const kernels::Device& device() const { return device_; }
    const kernels::Limits& limits() const { return device_.limits; }
    PrepareMode mode() const { return settings_.mode; }

    /// All GL work starts with this, so it refuses a context that is lost or not current.
    graph::Queue open_queue() const;
    gl::ProgramCache& programs() { return programs_; }
    /// Any thread may use these.
    Helpers& helpers() { return helpers_; }
    Memory& memory() { return memory_; }
    const gl::Blitter& blitter() const { return blitter_; }

    /// Host memory in which to convert elements, which lasts until the next call. It is kept so that a steady frame
    /// allocates nothing, and has room for at least `capacity` bytes.
    std::span<std::byte> scratch(size_t bytes, size_t capacity);

    /// Runs a job on the worker thread.
    void post(std::function<void()> job) { worker_.post(std::move(job)); }

    /// Makes the host's second context current on the worker thread, unless it is already. Only jobs may call it.
    /// Throws if the host's callback fails.
    void enter_shared_context();

    void log_error(const std::string& message) const;

    /// Each executable reports the total size of its arenas while it lives, so that the arenas can shrink when the
    /// largest plans are gone.
    void add_demand(int64_t bytes) { demands_.insert(bytes); }
    void remove_demand(int64_t bytes);

    /// Frees the memory and the programs that nothing is using now.
    void trim();

private:
    void leave_shared_context();

    Settings settings_;
    gl::Driver driver_;
    kernels::Device device_;
    gl::ProgramCache programs_;
    Memory memory_;
    gl::Blitter blitter_{driver_};
    std::multiset<int64_t> demands_;
    std::vector<std::byte> scratch_;
    /// Only the worker thread touches this.
    bool shared_context_current_ = false;
    Helpers helpers_;
    /// This is the last member, so that its jobs end before anything that they use is destroyed.
    Worker worker_{[this] { leave_shared_context(); }};
};

}  // namespace tp::execute
