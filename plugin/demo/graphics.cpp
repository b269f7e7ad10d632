#include "plugin/demo/graphics.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

namespace tp::demo {

Program::Program(const Gl& gl, std::initializer_list<Stage> stages) : GlOwner(gl), program_(gl.CreateProgram()) {
    std::string log;
    std::array<char, 4096> text{};
    for (const Stage& stage : stages) {
        const GLuint shader = gl.CreateShader(stage.type);
        gl.ShaderSource(shader, static_cast<GLsizei>(stage.sources.size()), stage.sources.data(), nullptr);
        gl.CompileShader(shader);
        gl.GetShaderInfoLog(shader, text.size(), nullptr, text.data());
        log += text.data();
        gl.AttachShader(program_, shader);
        gl.DeleteShader(shader);
    }
    gl.LinkProgram(program_);
    GLint linked = GL_FALSE;
    gl.GetProgramiv(program_, GL_LINK_STATUS, &linked);
    if (linked) return;
    gl.GetProgramInfoLog(program_, text.size(), nullptr, text.data());
    gl.DeleteProgram(program_);
    throw std::runtime_error("The driver refused a shader:\n" + log + text.data());
}

Buffer::Buffer(const Gl& gl, size_t bytes) : GlOwner(gl) {
    gl.GenBuffers(1, &buffer_);
    gl.BindBuffer(GL_COPY_WRITE_BUFFER, buffer_);
    gl.BufferData(GL_COPY_WRITE_BUFFER, static_cast<GLsizeiptr>(bytes), nullptr, GL_DYNAMIC_DRAW);
}

Target::Target(const Gl& gl) : GlOwner(gl) {
    gl.GenTextures(1, &texture_);
    gl.GenFramebuffers(1, &framebuffer_);
    gl.BindTexture(GL_TEXTURE_2D, texture_);
    gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
}

Target::~Target() {
    gl_.DeleteFramebuffers(1, &framebuffer_);
    gl_.DeleteTextures(1, &texture_);
}

bool Target::resize(Size size) {
    if (size == size_) return false;
    gl_.BindTexture(GL_TEXTURE_2D, texture_);
    gl_.TexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, size.width, size.height, 0, GL_RGBA, GL_UNSIGNED_BYTE, nullptr);
    GLint width = 0;
    GLint height = 0;
    gl_.GetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_WIDTH, &width);
    gl_.GetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_HEIGHT, &height);
    size_ = {width, height};
    if (size_ != size) {
        throw std::runtime_error("The driver cannot make a texture of " + std::to_string(size.width) + "x" +
                                 std::to_string(size.height) + ". Choose a smaller size.");
    }
    gl_.BindFramebuffer(GL_FRAMEBUFFER, framebuffer_);
    gl_.FramebufferTexture(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, texture_, 0);
    return true;
}

std::vector<uint8_t> read_pixels(const Gl& gl, GLuint framebuffer, Size size) {
    std::vector<uint8_t> pixels(size_t{3} * size.width * size.height);
    gl.BindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
    gl.PixelStorei(GL_PACK_ALIGNMENT, 1);
    gl.ReadPixels(0, 0, size.width, size.height, GL_RGB, GL_UNSIGNED_BYTE, pixels.data());
    return pixels;
}

GpuTimer::GpuTimer(const Gl& gl) : GlOwner(gl) {
    gl.GenQueries(2 * kPairs, queries_.data());
}

GpuTimer::~GpuTimer() {
    gl_.DeleteQueries(2 * kPairs, queries_.data());
}

void GpuTimer::poll() {
    for (; collected_ < issued_; ++collected_) {
        const GLuint* pair = &queries_[collected_ % kPairs * 2];
        GLint available = GL_FALSE;
        gl_.GetQueryObjectiv(pair[1], GL_QUERY_RESULT_AVAILABLE, &available);
        if (!available) return;
        GLint64 start = 0;
        GLint64 end = 0;
        gl_.GetQueryObjecti64v(pair[0], GL_QUERY_RESULT, &start);
        gl_.GetQueryObjecti64v(pair[1], GL_QUERY_RESULT, &end);
        history_[collected_ % kHistory] = static_cast<double>(end - start) / 1e6;
    }
}

double GpuTimer::milliseconds() const {
    auto sorted = history_;
    const size_t count = std::clamp<size_t>(collected_, 1, kHistory);
    std::sort(sorted.begin(), sorted.begin() + count);
    return sorted[(count - 1) / 2];
}

}  // namespace tp::demo
