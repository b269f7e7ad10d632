#pragma once

#include <glad/gl.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tp::test {

class SharedMemoryChecker;

/// A GL loader that watches commands for the mistakes that a software driver hides: missing barriers, sizes past OpenGL
/// 4.3's minimum limits, waits, and reads of memory that nothing wrote. It asks the driver for the bindings at each
/// command, and learns what a program reads and writes from its GLSL.
///
/// Only one monitor may exist at a time. It follows hazards on the thread that made it, whose context must be current.
class GlMonitor {
public:
    struct Counts {
        /// Programs that were linked from source, and programs that were loaded as binaries.
        int64_t links = 0;
        int64_t binaries = 0;
        /// Programs that were dispatched or drawn with for the first time on any thread, which is when drivers finish
        /// compiling.
        int64_t first_uses = 0;
        int64_t dispatches = 0;
        /// These are among the dispatches too.
        int64_t indirect_dispatches = 0;
        int64_t draws = 0;
        /// The bytes that were copied from one buffer to another.
        int64_t copied_bytes = 0;
        int64_t barriers = 0;
        /// Calls that can block until the GPU catches up.
        int64_t waits = 0;
        /// Transfers from the GPU to host memory.
        int64_t readbacks = 0;
        /// Queries of bindings and other state.
        int64_t state_queries = 0;
        int64_t debug_groups = 0;

        int64_t compiles() const { return links + binaries + first_uses; }
    };

    GlMonitor();
    GlMonitor(const GlMonitor&) = delete;
    GlMonitor& operator=(const GlMonitor&) = delete;
    ~GlMonitor();

    static GLADapiproc loader(const char* name);

    /// Returns the hazards, broken limits and GL errors since the last call, with a line for each of the first few.
    std::string take_problems();

    /// Also finds mistakes with shared memory and barrier(), in the shaders that are compiled from now on. It makes
    /// those that use shared memory slower. Calling it again does nothing more.
    const SharedMemoryChecker& check_shared_memory();

    /// Counts of this thread's commands. Tests may reset them.
    Counts counts;

    /// Whether to report commands that exceed the limits that OpenGL 4.3 guarantees.
    bool minimum_limits = false;

    /// Whether to fill buffers that are created without data with NaN.
    bool poison = true;

    /// Whether fences and queries appear unfinished, as on a GPU that lags behind.
    bool lagging = false;

    /// If set, the barrier that would bring counts.barriers to this number is dropped.
    std::optional<int64_t> dropped_barrier;

    /// If set, timestamps come from `clock_ns`, which each dispatch advances by this function's result.
    std::function<uint64_t(GLuint program, uint64_t workgroups)> dispatch_ns;
    uint64_t clock_ns = 0;

    /// The bits of the barriers issued since the last dispatch, draw or copy.
    GLbitfield trailing_barriers = 0;

private:
    class Hooks;
    std::unique_ptr<Hooks> hooks_;
};

}  // namespace tp::test
