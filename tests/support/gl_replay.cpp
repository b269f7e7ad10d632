#include "tests/support/gl_replay.hpp"

#include <fmt/format.h>

namespace tp::test {
namespace {

// What OpenGL 4.3 guarantees.
constexpr int64_t kStorageBlockBytes = 1 << 24;
constexpr int64_t kUniformBlockBytes = 1 << 14;
constexpr int64_t kBufferTexels = 65536;
constexpr int64_t kOffsetAlignment = 256;
constexpr int kStorageBlocks = 8;
constexpr int kUniformBlocks = 12;
constexpr int kTextureUnits = 16;
constexpr int kImageUnits = 8;
constexpr int kVertexAttributes = 16;

GLenum binding_query(GLenum target) {
    switch (target) {
        case GL_ARRAY_BUFFER: return GL_ARRAY_BUFFER_BINDING;
        case GL_ELEMENT_ARRAY_BUFFER: return GL_ELEMENT_ARRAY_BUFFER_BINDING;
        case GL_UNIFORM_BUFFER: return GL_UNIFORM_BUFFER_BINDING;
        case GL_SHADER_STORAGE_BUFFER: return GL_SHADER_STORAGE_BUFFER_BINDING;
        case GL_PIXEL_PACK_BUFFER: return GL_PIXEL_PACK_BUFFER_BINDING;
        case GL_PIXEL_UNPACK_BUFFER: return GL_PIXEL_UNPACK_BUFFER_BINDING;
        case GL_DISPATCH_INDIRECT_BUFFER: return GL_DISPATCH_INDIRECT_BUFFER_BINDING;
        case GL_DRAW_INDIRECT_BUFFER: return GL_DRAW_INDIRECT_BUFFER_BINDING;
        default: return target;  // The copy targets and GL_TEXTURE_BUFFER are their own queries.
    }
}

}  // namespace

GLint GlReplay::integer(GLenum name) const {
    GLint value = 0;
    gl_.GetIntegerv(name, &value);
    return value;
}

GlObject GlReplay::bound_buffer(GLenum target) const {
    return {GL_BUFFER, static_cast<GLuint>(integer(binding_query(target)))};
}

GlObject GlReplay::bound_texture(GLenum target) const {
    const GLenum query = target == GL_TEXTURE_BUFFER     ? GL_TEXTURE_BINDING_BUFFER
                         : target == GL_TEXTURE_2D_ARRAY ? GL_TEXTURE_BINDING_2D_ARRAY
                         : target == GL_TEXTURE_3D       ? GL_TEXTURE_BINDING_3D
                                                         : GL_TEXTURE_BINDING_2D;
    return {GL_TEXTURE, static_cast<GLuint>(integer(query))};
}

int64_t GlReplay::buffer_size(GLuint buffer) const {
    const GLuint before = bound_buffer(GL_COPY_READ_BUFFER).name;
    GLint64 size = 0;
    gl_.BindBuffer(GL_COPY_READ_BUFFER, buffer);
    gl_.GetBufferParameteri64v(GL_COPY_READ_BUFFER, GL_BUFFER_SIZE, &size);
    gl_.BindBuffer(GL_COPY_READ_BUFFER, before);
    return size;
}

void GlReplay::touch(const Touch& access) {
    if (access.object.name == 0) return;
    if (const auto hazard = log.touch(access)) report_(*hazard);
}

void GlReplay::require_within(const char* what, int64_t value, int64_t limit) {
    if (minimum_limits_ && value > limit) report_(fmt::format("{} is {}, past the limit of {}", what, value, limit));
}

void GlReplay::use_range(Touch access, int64_t largest) {
    if (access.object.name == 0) return report_("a program declares a buffer, but none is bound");
    if (!gl_.IsBuffer(access.object.name)) return report_("a program uses a buffer that was deleted");
    const int64_t size = buffer_size(access.object.name);
    if (access.end == access.begin) access.end = size;
    if (access.end > size) report_(fmt::format("a range ends at {} in a buffer of {} bytes", access.end, size));
    require_within("a bound range", access.end - access.begin, largest);
    require_within("an offset's distance from alignment", access.begin % kOffsetAlignment, 0);
    touch(access);
}

void GlReplay::use_block(const Declaration& block) {
    const bool storage = block.kind == Declaration::Kind::Storage;
    const auto ask = [&](GLenum of_storage, GLenum of_uniform) {
        GLint64 value = 0;
        gl_.GetInteger64i_v(storage ? of_storage : of_uniform, block.binding, &value);
        return value;
    };
    const auto name = static_cast<GLuint>(ask(GL_SHADER_STORAGE_BUFFER_BINDING, GL_UNIFORM_BUFFER_BINDING));
    const int64_t start = ask(GL_SHADER_STORAGE_BUFFER_START, GL_UNIFORM_BUFFER_START);
    const int64_t size = ask(GL_SHADER_STORAGE_BUFFER_SIZE, GL_UNIFORM_BUFFER_SIZE);
    const GLbitfield bit = storage ? GL_SHADER_STORAGE_BARRIER_BIT : GL_UNIFORM_BARRIER_BIT;
    require_within("a block's binding", block.binding, (storage ? kStorageBlocks : kUniformBlocks) - 1);
    use_range({{GL_BUFFER, name}, bit, block.writes, start, start + size},
              storage ? kStorageBlockBytes : kUniformBlockBytes);
}

void GlReplay::use_sampler(const Declaration& sampler) {
    const GLint active = integer(GL_ACTIVE_TEXTURE);
    gl_.ActiveTexture(GL_TEXTURE0 + sampler.binding);
    require_within("a texture unit", sampler.binding, kTextureUnits - 1);
    if (sampler.target == GL_TEXTURE_BUFFER) {
        const auto ask = [&](GLenum name) {
            GLint value = 0;
            gl_.GetTexLevelParameteriv(GL_TEXTURE_BUFFER, 0, name, &value);
            return int64_t{value};
        };
        const int64_t texel_bits = ask(GL_TEXTURE_RED_SIZE) + ask(GL_TEXTURE_GREEN_SIZE) + ask(GL_TEXTURE_BLUE_SIZE) +
                                   ask(GL_TEXTURE_ALPHA_SIZE);
        const GlObject buffer{GL_BUFFER, static_cast<GLuint>(ask(GL_TEXTURE_BUFFER_DATA_STORE_BINDING))};
        const int64_t start = ask(GL_TEXTURE_BUFFER_OFFSET);
        use_range({buffer, GL_TEXTURE_FETCH_BARRIER_BIT, false, start, start + ask(GL_TEXTURE_BUFFER_SIZE)},
                  kBufferTexels * texel_bits / 8);
    } else {
        touch({bound_texture(sampler.target), GL_TEXTURE_FETCH_BARRIER_BIT});
    }
    gl_.ActiveTexture(active);
}

void GlReplay::run_program(const std::vector<Declaration>& declarations, bool minimum_limits) {
    minimum_limits_ = minimum_limits;
    for (const Declaration& declaration : declarations) {
        if (declaration.kind == Declaration::Kind::Sampler) {
            use_sampler(declaration);
        } else if (declaration.kind == Declaration::Kind::Image) {
            GLint name = 0;
            gl_.GetIntegeri_v(GL_IMAGE_BINDING_NAME, declaration.binding, &name);
            require_within("an image unit", declaration.binding, kImageUnits - 1);
            touch({{GL_TEXTURE, static_cast<GLuint>(name)}, GL_SHADER_IMAGE_ACCESS_BARRIER_BIT, declaration.writes});
        } else {
            use_block(declaration);
        }
    }
}

void GlReplay::read_vertices() {
    for (GLuint attribute = 0; attribute < kVertexAttributes; ++attribute) {
        GLint enabled = 0;
        GLint buffer = 0;
        gl_.GetVertexAttribiv(attribute, GL_VERTEX_ATTRIB_ARRAY_ENABLED, &enabled);
        gl_.GetVertexAttribiv(attribute, GL_VERTEX_ATTRIB_ARRAY_BUFFER_BINDING, &buffer);
        if (enabled != 0) touch({{GL_BUFFER, static_cast<GLuint>(buffer)}, GL_VERTEX_ATTRIB_ARRAY_BARRIER_BIT});
    }
}

void GlReplay::use_attachment(GLenum target, GLenum attachment, bool writes) {
    if (attachment < GL_COLOR_ATTACHMENT0) return;
    GLint value = 0;
    gl_.GetFramebufferAttachmentParameteriv(target, attachment, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE, &value);
    if (value != GL_TEXTURE) return;
    gl_.GetFramebufferAttachmentParameteriv(target, attachment, GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME, &value);
    touch({{GL_TEXTURE, static_cast<GLuint>(value)}, GL_FRAMEBUFFER_BARRIER_BIT, writes});
}

void GlReplay::read_framebuffer() {
    use_attachment(GL_READ_FRAMEBUFFER, integer(GL_READ_BUFFER), false);
}

void GlReplay::write_framebuffer() {
    use_attachment(GL_DRAW_FRAMEBUFFER, integer(GL_DRAW_BUFFER0), true);
}

}  // namespace tp::test
