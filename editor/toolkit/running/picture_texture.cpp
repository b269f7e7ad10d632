#include "editor/toolkit/running/picture_texture.hpp"

#include <new>

#include "editor/toolkit/files/data_files.hpp"

namespace tp::toolkit {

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
    store(has_floats ? GL_RGBA32F : GL_RGBA16, has_floats ? GL_FLOAT : GL_UNSIGNED_SHORT, picture.shape[1],
          picture.shape[0], picture.bytes.data());
}

void Texture::reserve(int64_t width, int64_t height) {
    store(GL_RGBA8, GL_UNSIGNED_BYTE, width, height, nullptr);
}

Bytes Texture::download_png(int channels) const {
    const GLenum format = channels == 1 ? GL_RED : channels == 3 ? GL_RGB : GL_RGBA;
    std::vector<uint8_t> pixels(int64_t{width_} * height_ * channels);
    gl_.BindTexture(GL_TEXTURE_2D, name_);
    gl_.PixelStorei(GL_PACK_ALIGNMENT, 1);
    gl_.GetTexImage(GL_TEXTURE_2D, 0, format, GL_UNSIGNED_BYTE, pixels.data());
    return encode_png(pixels.data(), width_, height_, channels);
}

}  // namespace tp::toolkit
