#include "editor/toolkit/running/picture_texture.hpp"

#include <cstring>
#include <new>

#include "editor/toolkit/files/data_files.hpp"

namespace tp::toolkit {
namespace {

/// OpenGL ES has textures of 16 bits a channel only by extension.
bool has_16_bits(const GladGLContext& gl) {
    const auto holds = [&](GLenum name, const char* part) {
        return std::strstr(reinterpret_cast<const char*>(gl.GetString(name)), part) != nullptr;
    };
    return !holds(GL_VERSION, "OpenGL ES") || holds(GL_EXTENSIONS, "GL_EXT_texture_norm16");
}

}  // namespace

Texture::Texture(const GladGLContext& gl) : gl_(gl) {
    gl.GenTextures(1, &name_);
    gl.BindTexture(GL_TEXTURE_2D, name_);
    // The default filter would need mipmaps, which this texture lacks.
    gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
}

void Texture::store(GLint format, GLenum type, int64_t width, int64_t height, const void* pixels) {
    gl_.BindTexture(GL_TEXTURE_2D, name_);
    gl_.TexImage2D(GL_TEXTURE_2D, 0, format, width, height, 0, GL_RGBA, type, pixels);
    gl_.GetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_WIDTH, &width_);
    gl_.GetTexLevelParameteriv(GL_TEXTURE_2D, 0, GL_TEXTURE_HEIGHT, &height_);
    if (gl_.GetError() == GL_OUT_OF_MEMORY || width_ != width || height_ != height) throw std::bad_alloc();
}

void Texture::upload(const Array& picture) {
    const bool has_floats = is_float(picture.type);
    if (!has_floats && !has_16_bits(gl_)) {
        std::vector<uint8_t> rounded(picture.count());
        for (int64_t i = 0; i < std::ssize(rounded); ++i)
            rounded[i] = static_cast<uint8_t>((picture.real(i) + 128) / 257);
        return store(GL_RGBA8, GL_UNSIGNED_BYTE, picture.shape[1], picture.shape[0], rounded.data());
    }
    store(has_floats ? GL_RGBA32F : GL_RGBA16, has_floats ? GL_FLOAT : GL_UNSIGNED_SHORT, picture.shape[1],
          picture.shape[0], picture.bytes.data());
}

void Texture::reserve(int64_t width, int64_t height) {
    store(GL_RGBA8, GL_UNSIGNED_BYTE, width, height, nullptr);
}

Bytes Texture::download_png(int channels) const {
    // OpenGL ES reads a texture only through a framebuffer, and with all four channels.
    const int64_t count = int64_t{width_} * height_;
    std::vector<uint8_t> pixels(4 * count);
    GLuint framebuffer = 0;
    gl_.GenFramebuffers(1, &framebuffer);
    gl_.BindFramebuffer(GL_READ_FRAMEBUFFER, framebuffer);
    gl_.FramebufferTexture2D(GL_READ_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D, name_, 0);
    gl_.ReadPixels(0, 0, width_, height_, GL_RGBA, GL_UNSIGNED_BYTE, pixels.data());
    gl_.DeleteFramebuffers(1, &framebuffer);
    for (int64_t i = 0; i < count; ++i) std::memmove(&pixels[i * channels], &pixels[i * 4], channels);
    return encode_png(pixels.data(), width_, height_, channels);
}

}  // namespace tp::toolkit
