#pragma once

#include <array>
#include <cstdint>

#include "runtime/gl/driver.hpp"

namespace tp::gl {

/// Sets the host's current program aside while it lives, and then makes it current again. That takes more than
/// glUseProgram, which resets every subroutine uniform and is an error while transform feedback is recording.
class HostProgram {
public:
    explicit HostProgram(const Api& gl);
    HostProgram(const HostProgram&) = delete;
    HostProgram& operator=(const HostProgram&) = delete;
    ~HostProgram();

private:
    /// The subroutine that each subroutine uniform of one shader stage has selected.
    struct Subroutines {
        int32_t count = 0;
        /// GL_MAX_SUBROUTINE_UNIFORM_LOCATIONS is 1,024 in the specification and in the drivers that we know.
        std::array<uint32_t, 1024> selected;
    };

    void save_subroutines();

    const Api& gl_;
    Name program_;
    bool paused_feedback_;
    std::array<Subroutines, 6> stages_;
};

}  // namespace tp::gl
