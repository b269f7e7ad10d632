#include "runtime/gl/programs.hpp"

#include <algorithm>
#include <array>

namespace tp::gl {
namespace {

constexpr int kMaxIdlePrograms = 256;

}  // namespace

Program::Program(const Api& gl, const std::string& source) : gl_(gl), name_(gl.CreateProgram()) {
    const GLuint shader = gl.CreateShader(GL_COMPUTE_SHADER);
    const char* text = source.c_str();
    gl.ShaderSource(shader, 1, &text, nullptr);
    gl.CompileShader(shader);
    gl.AttachShader(name_, shader);
    gl.LinkProgram(name_);
    GLint linked = GL_FALSE;
    gl.GetProgramiv(name_, GL_LINK_STATUS, &linked);
    std::array<char, 600> shader_log{};
    std::array<char, 200> link_log{};
    if (!linked) {
        gl.GetShaderInfoLog(shader, shader_log.size(), nullptr, shader_log.data());
        gl.GetProgramInfoLog(name_, link_log.size(), nullptr, link_log.data());
    }
    gl.DetachShader(name_, shader);
    gl.DeleteShader(shader);
    if (!linked) {
        gl.DeleteProgram(name_);
        throw Error("the driver (" + gl.renderer + ") could not compile a shader: " + shader_log.data() +
                    link_log.data());
    }
    has_numbers_ = gl.GetUniformLocation(name_, "u_numbers") >= 0;
}

std::shared_ptr<const Program> ProgramCache::get(const std::string& source) {
    if (const auto found = programs_.find(source); found != programs_.end()) return found->second;
    const auto idle = [](const auto& entry) { return entry.second.use_count() == 1; };
    if (std::ranges::count_if(programs_, idle) > kMaxIdlePrograms) std::erase_if(programs_, idle);
    auto program = std::make_shared<const Program>(gl_, source);
    ++compiled_;
    return programs_[source] = std::move(program);
}

}  // namespace tp::gl
