#pragma once

#include <glad/gl.h>

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace tp::test {

/// A GL loader whose functions watch the commands that pass through them, for what a software driver hides: missing
/// barriers, sizes past OpenGL 4.3's minimum limits, waits, and reads of memory that nothing wrote. Bindings are asked
/// of the driver at each command, and what a program reads and writes comes from its GLSL.
///
/// One monitor may exist at a time. Hazards are followed on the thread that made it, whose context must be current.
class GlMonitor {
public:
    struct Counts {
        /// Programs linked from source, and loaded as binaries.
        int64_t links = 0;
        int64_t binaries = 0;
        /// Programs dispatched or drawn with for the first time on any thread; drivers finish compiling then.
        int64_t first_uses = 0;
        int64_t dispatches = 0;
        int64_t draws = 0;
        int64_t barriers = 0;
        /// Calls that can block until the GPU catches up.
        int64_t waits = 0;
        /// Transfers from the GPU to host memory.
        int64_t readbacks = 0;
        /// Questions about bindings and switches.
        int64_t state_queries = 0;
        int64_t debug_groups = 0;

        int64_t compiles() const { return links + binaries + first_uses; }
    };

    GlMonitor();
    GlMonitor(const GlMonitor&) = delete;
    GlMonitor& operator=(const GlMonitor&) = delete;
    ~GlMonitor();

    static GLADapiproc loader(const char* name);

    /// Hazards, broken limits and GL errors since the last call, a line for each of the first few.
    std::string take_problems();

    /// Of this thread's commands. Tests may reset them.
    Counts counts;

    /// Holds commands to the limits that OpenGL 4.3 guarantees.
    bool minimum_limits = false;

    /// Fills buffers that are made without data with NaN.
    bool poison = true;

    /// Fences and queries seem unfinished, as on a GPU that lags.
    bool lagging = false;

    /// The barrier that would make counts.barriers reach this number is left out.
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
