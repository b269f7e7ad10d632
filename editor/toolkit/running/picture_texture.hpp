#pragma once

#include <glad/gl.h>

#include "runtime/model/array.hpp"

namespace tp::toolkit {

/// A GL texture that holds a picture while it is converted to or from a tensor. The function table must outlive it, and
/// its context must be current.
class Texture {
public:
    explicit Texture(const GladGLContext& gl);
    Texture(const Texture&) = delete;
    Texture& operator=(const Texture&) = delete;
    ~Texture() { gl_.DeleteTextures(1, &name_); }

    /// Returns the GL name, which stays the same when the contents are replaced.
    GLuint name() const { return name_; }

    /// Uploads a picture from read_picture_file(), keeping all the bits of each channel.
    void upload(const Array& picture);
    /// Allocates storage with 8 bits for each channel.
    void reserve(int64_t width, int64_t height);
    /// Returns the first 1, 3 or 4 channels as a PNG file. It waits for the GPU.
    Bytes download_png(int channels) const;

private:
    void store(GLint format, GLenum type, int64_t width, int64_t height, const void* pixels);

    const GladGLContext& gl_;
    GLuint name_ = 0;
    GLint width_ = 0;
    GLint height_ = 0;
};

}  // namespace tp::toolkit
