#pragma once

#include <glad/gl.h>

#include "runtime/model/array.hpp"

namespace tp::toolkit {

/// A picture on its way to or from a tensor. The function table must outlive it, and its context be current.
class Texture {
public:
    explicit Texture(const GladGLContext& gl);
    Texture(const Texture&) = delete;
    Texture& operator=(const Texture&) = delete;
    ~Texture() { gl_.DeleteTextures(1, &name_); }

    /// Stays the same when the contents are replaced.
    GLuint name() const { return name_; }

    /// Takes what read_picture_file() gives, with all sixteen bits.
    void upload(const Array& picture);
    /// Makes room for eight bits a channel.
    void reserve(int64_t width, int64_t height);
    /// Of the first 1, 3 or 4 channels. Waits for the GPU.
    Bytes download_png(int channels) const;

private:
    void store(GLint format, int64_t width, int64_t height, const void* pixels);

    const GladGLContext& gl_;
    GLuint name_ = 0;
    GLint width_ = 0;
    GLint height_ = 0;
};

}  // namespace tp::toolkit
