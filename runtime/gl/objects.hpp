#pragma once

#include <span>
#include <utility>

#include "runtime/gl/state.hpp"

// GL objects that are deleted with their owners. The context must be current then.
namespace tp::gl {

/// An object made by a glGen* function and deleted by its glDelete*.
template <auto generate, auto destroy>
class Object {
public:
    Object() = default;
    explicit Object(const Api& gl) : gl_(&gl) { (gl.*generate)(1, &name_); }
    Object(Object&& other) noexcept : gl_(other.gl_), name_(std::exchange(other.name_, 0)) {}
    Object& operator=(Object&& other) noexcept {
        std::swap(gl_, other.gl_);
        std::swap(name_, other.name_);
        return *this;
    }
    ~Object() {
        if (name_ != 0) (gl_->*destroy)(1, &name_);
    }

    GLuint name() const { return name_; }

private:
    const Api* gl_ = nullptr;
    GLuint name_ = 0;
};

using Texture = Object<&Api::GenTextures, &Api::DeleteTextures>;
using Sampler = Object<&Api::GenSamplers, &Api::DeleteSamplers>;
using Query = Object<&Api::GenQueries, &Api::DeleteQueries>;

class Buffer {
public:
    Buffer() = default;

    /// The contents are undefined. Throws OutOfMemory.
    Buffer(StateGuard& state, int64_t size, GLenum usage);

    GLuint name() const { return object_.name(); }
    int64_t size() const { return size_; }

    void write(StateGuard& state, int64_t offset, std::span<const std::byte> bytes) const;

private:
    Object<&Api::GenBuffers, &Api::DeleteBuffers> object_;
    int64_t size_ = 0;
};

/// Of any buffer; -1 if the name is not a buffer's.
int64_t buffer_size(StateGuard& state, GLuint buffer);

/// Waits for the GPU.
void read_buffer(StateGuard& state, GLuint buffer, int64_t offset, std::span<std::byte> bytes);

}  // namespace tp::gl
