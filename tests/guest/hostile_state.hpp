#pragma once

#include <vector>

#include "tests/support/host.hpp"

namespace tp::test {

/// Puts the GL context in a state that would spoil any careless draw, dispatch or transfer, for as long as it lives.
class HostileState {
public:
    explicit HostileState(const Host& host);
    HostileState(const HostileState&) = delete;
    HostileState& operator=(const HostileState&) = delete;
    /// Restores only the state that the test's own downloads need.
    ~HostileState();

    /// Names the first piece of state that is not as the constructor left it, or gives "".
    std::string first_change() const;

private:
    struct Entry {
        GLenum name = 0;
        GLuint index = 0;
        std::array<GLint64, 4> values{};

        bool operator==(const Entry&) const = default;
    };

    void bind_everywhere(const Host& host) const;
    void spoil_drawing() const;
    void find_state_names();
    std::vector<Entry> snapshot() const;

    /// The driver's own functions.
    GladGLContext gl_{};
    /// The enums that glGet accepts, without an index and with one.
    std::vector<GLenum> names_;
    std::vector<std::pair<GLenum, GLuint>> indexed_names_;
    std::vector<Entry> expected_;
};

}  // namespace tp::test
