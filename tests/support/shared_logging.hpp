#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Rewrites a shader that uses the macros of shaders/library/shared.glsl, so that each invocation of its first and last
// workgroups logs its loads, stores and barriers. The shader only appends to the log, which keeps it quick to compile
// and adds no loop. shared_hazards.hpp finds the mistakes afterwards.
namespace tp::test {

/// The storage block that a rewritten shader fills. It has a part for each of the two workgroups.
struct SharedLog {
    static constexpr const char* kBlockName = "TpSharedLog";
    /// The first binding that kernels never use.
    static constexpr uint32_t kBinding = 8;
    static constexpr uint32_t kMaxInvocations = 256;
    /// A workgroup's invocations divide these equally. What does not fit is counted, but not logged.
    static constexpr uint32_t kEvents = 1 << 20;

    enum class Kind : uint8_t { Load, Store, Barrier, OutOfRange };

    struct Event {
        uint32_t bits;

        Kind kind() const { return static_cast<Kind>(bits & 3); }
        /// The position in all the shader's arrays, laid end to end.
        uint32_t element() const { return bits >> 2 & 0x3fff; }
        /// The line of the rewritten shader, from 1.
        uint32_t line() const { return bits >> 16; }
    };

    struct Totals {
        /// This is 0 if the invocation never reached the end of the shader.
        uint32_t finished;
        uint32_t events;
        uint32_t barriers;
    };

    /// The host clears this before each dispatch.
    struct Header {
        uint32_t source_id;
        /// This is 0 if no workgroup used this part.
        uint32_t invocations;
        uint32_t shared_bytes;
        Totals totals[kMaxInvocations];
    };

    Header headers[2];
    Event events[2][kEvents];
};

/// Returns the number by which the log names the rewritten form of this source.
uint32_t shared_source_id(const std::string& glsl);

/// Returns the rewritten shader, or nothing if it does not use the macros.
std::optional<std::string> with_shared_logging(const std::string& glsl);

/// Returns the lines that declare shared memory or call barrier() without the macros.
std::vector<std::string> lines_outside_macros(const std::string& glsl);

}  // namespace tp::test
