#pragma once

#include <glad/gl.h>

#include <atomic>
#include <map>
#include <mutex>
#include <string>

#include "plugin/headless/headless_context.hpp"

namespace tp::test {

/// A GL context, with a loader that counts objects and makes one chosen call go wrong. One may exist at a time.
class FaultyDriver {
public:
    enum class Fault {
        /// A call that makes an object, gives it storage, maps it or links it fails.
        Refusal,
        /// The context is reset at such a call, at a dispatch or at a readback. The driver claims to report resets.
        Reset,
    };

    explicit FaultyDriver(Fault fault = Fault::Refusal);

    static GLADapiproc loader(const char* name);

    /// Makes the fault happen once, after this many calls that could have failed. Calls on any thread count.
    void fail_after(int64_t calls) {
        failed_ = nullptr;
        calls_left_ = calls;
    }
    /// Returns the name of the GL command that failed, or null if none has.
    const char* failed() const { return failed_; }

    /// Simulates a GPU reset. Later commands do nothing, and queries give no answer.
    void reset();

    /// Counts the objects of each kind that were made through the loader and not deleted. Kinds with none are left out.
    std::map<std::string, int64_t> objects() const;
    int64_t deletions() const { return deletions_; }

    HeadlessContext headless;
    /// The driver's own functions, for the host's commands.
    GladGLContext gl{};

private:
    bool strikes(const char* command);
    void count(const char* kind, int64_t change);
    void hook_objects();
    void hook_storage();
    void hook_resets();

    Fault fault_;
    std::atomic<int64_t> calls_left_ = -1;
    std::atomic<const char*> failed_ = nullptr;
    std::atomic<int64_t> deletions_ = 0;
    mutable std::mutex mutex_;
    std::map<std::string, int64_t> objects_;
};

}  // namespace tp::test
