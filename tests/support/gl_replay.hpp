#pragma once

#include <functional>

#include "tests/support/hazards.hpp"

namespace tp::test {

/// Works out what memory a command reaches, from the bindings of the current context, and enters it in a hazard log.
class GlReplay {
public:
    /// `gl` must hold the driver's own functions, without hooks.
    GlReplay(const GladGLContext& gl, std::function<void(const std::string&)> report)
        : gl_(gl), report_(std::move(report)) {}

    HazardLog log;

    GLint integer(GLenum name) const;
    GlObject bound_buffer(GLenum target) const;
    GlObject bound_texture(GLenum target) const;

    /// Logs an access, and reports any hazard. It does nothing for the object 0.
    void touch(const Touch& access);

    /// Logs the accesses to the resources that the current program declares.
    void run_program(const std::vector<Declaration>& declarations, bool minimum_limits);

    void read_vertices();
    void read_framebuffer();
    void write_framebuffer();

private:
    void use_block(const Declaration& block);
    void use_sampler(const Declaration& sampler);
    void use_range(Touch access, int64_t largest);
    void use_attachment(GLenum target, GLenum attachment, bool writes);
    void require_within(const char* what, int64_t value, int64_t limit);
    int64_t buffer_size(GLuint buffer) const;

    const GladGLContext& gl_;
    std::function<void(const std::string&)> report_;
    bool minimum_limits_ = false;
};

}  // namespace tp::test
