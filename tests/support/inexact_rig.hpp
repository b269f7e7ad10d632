#pragma once

#include "tests/support/rig.hpp"

namespace tp::test {

/// A rig whose driver is as inexact as GLSL allows; llvmpipe alone rounds every quotient and root correctly. Shaders
/// are rewritten on their way to the driver, and the test fails if one divides floats other than by TP_QUOTIENT. It
/// also checks their use of shared memory.
struct InexactRig : Rig {
    InexactRig();
    ~InexactRig();

    /// This is 1 if results err away from zero, -1 if toward it, and 0 if not at all. Changing it recompiles nothing.
    int direction = 1;
    /// The number of dispatches so far whose programs use an inexact built-in.
    int64_t inexact_dispatches = 0;
};

/// Returns true if a compute shader compiles, and its own `/` and `/=` divide only integers and literals. A Rig must
/// exist.
bool divides_floats_only_by_macro(const std::string& glsl);

}  // namespace tp::test
