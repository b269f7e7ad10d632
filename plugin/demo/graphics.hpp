#pragma once

#include <glad/gl.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

// The few OpenGL wrappers that the examples and the editor need. Objects keep a reference to the function table, and
// must be destroyed while their context is current.
namespace tp::demo {

using Gl = GladGLContext;

struct Size {
    int width = 0;
    int height = 0;

    bool operator==(const Size&) const = default;
};

/// A base for owners of GL objects, which are neither copied nor moved.
class GlOwner {
public:
    GlOwner(const GlOwner&) = delete;
    GlOwner& operator=(const GlOwner&) = delete;

protected:
    explicit GlOwner(const Gl& gl) : gl_(gl) {}
    ~GlOwner() = default;

    const Gl& gl_;
};

class Program : GlOwner {
public:
    struct Stage {
        GLenum type;
        /// These strings are joined in order, and the first has the #version line.
        std::vector<const char*> sources;
    };

    /// Compiles and links the stages. On failure it throws std::runtime_error with the driver's log.
    Program(const Gl& gl, std::initializer_list<Stage> stages);
    ~Program() { gl_.DeleteProgram(program_); }

    void use() const { gl_.UseProgram(program_); }

private:
    GLuint program_;
};

/// A buffer whose contents start out undefined.
class Buffer : GlOwner {
public:
    Buffer(const Gl& gl, size_t bytes);
    ~Buffer() { gl_.DeleteBuffers(1, &buffer_); }

    GLuint name() const { return buffer_; }

private:
    GLuint buffer_ = 0;
};

/// An RGBA8 texture, filtered bilinearly, and a framebuffer that draws to it.
class Target : GlOwner {
public:
    explicit Target(const Gl& gl);
    ~Target();

    /// Gives the texture new storage if the size differs, and says whether it did. Throws if the driver cannot.
    bool resize(Size size);

    Size size() const { return size_; }
    GLuint texture() const { return texture_; }
    GLuint framebuffer() const { return framebuffer_; }

private:
    Size size_;
    GLuint texture_ = 0;
    GLuint framebuffer_ = 0;
};

/// Reads a framebuffer as RGB bytes, starting with its row 0. It waits for the GPU.
std::vector<uint8_t> read_pixels(const Gl& gl, GLuint framebuffer, Size size);

/// Times GL commands without ever waiting for them. It uses pairs of timestamps, since llvmpipe reports no
/// GL_TIME_ELAPSED for compute work.
class GpuTimer : GlOwner {
public:
    explicit GpuTimer(const Gl& gl);
    ~GpuTimer();

    /// Calls `work`, and times its commands unless every pair of queries is still in flight.
    template <typename Work>
    void measure(const Work& work) {
        poll();
        if (issued_ - collected_ == kPairs) return work();
        const GLuint* pair = &queries_[issued_++ % kPairs * 2];
        gl_.QueryCounter(pair[0], GL_TIMESTAMP);
        work();
        gl_.QueryCounter(pair[1], GL_TIMESTAMP);
    }

    /// Returns the median of the latest results, or 0 before the first. The median ignores a frame that had to compile.
    double milliseconds() const;

private:
    static constexpr size_t kPairs = 8;
    static constexpr size_t kHistory = 15;

    void poll();

    std::array<GLuint, 2 * kPairs> queries_{};
    std::array<double, kHistory> history_{};
    size_t issued_ = 0;
    size_t collected_ = 0;
};

}  // namespace tp::demo
