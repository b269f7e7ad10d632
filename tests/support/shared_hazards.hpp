#pragma once

#include <glad/gl.h>

#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace tp::test {

/// Finds mistakes with shared memory and barrier() in the first and last workgroups of each dispatch: races, loads of
/// what was never stored, indices out of range, barriers that only some invocations reach, more than 32 KiB, and any
/// use that bypasses the macros of shaders/library/shared.glsl.
///
/// It sits between the hooks of gl_hooks.hpp and the driver. So the hooks see neither its commands nor its changes to
/// shaders, and it leaves the GL state as it found it. Use it through GlMonitor::check_shared_memory().
class SharedMemoryChecker {
public:
    using Report = std::function<void(const std::string& problem)>;

    /// `report` is called only on the watched thread, after a dispatch.
    explicit SharedMemoryChecker(Report report);
    SharedMemoryChecker(const SharedMemoryChecker&) = delete;
    SharedMemoryChecker& operator=(const SharedMemoryChecker&) = delete;
    ~SharedMemoryChecker();

    /// The number of loads and stores that have been checked.
    int64_t accesses() const { return accesses_; }

private:
    void set_source(GLuint shader, const std::string& glsl);
    void dispatch(const std::function<void()>& issue);
    void dispatch_with_log(const std::function<void()>& issue);

    Report report_;
    GladGLContext gl_;
    GLuint log_ = 0;
    int64_t accesses_ = 0;

    /// Guards the next two members, since any thread may compile.
    std::mutex mutex_;
    /// The rewritten shaders, by their numbers in the log.
    std::map<uint32_t, std::string> sources_;
    std::vector<std::string> unreported_lines_;
};

}  // namespace tp::test
