#include "runtime/gl/commands.hpp"

#include <algorithm>
#include <cstring>
#include <vector>

#include "runtime/gl/internal/api.hpp"

namespace tp::gl {
namespace {

static_assert(barrier::kVertices == GL_VERTEX_ATTRIB_ARRAY_BARRIER_BIT);
static_assert(barrier::kIndices == GL_ELEMENT_ARRAY_BARRIER_BIT);
static_assert(barrier::kUniforms == GL_UNIFORM_BARRIER_BIT);
static_assert(barrier::kTextureFetch == GL_TEXTURE_FETCH_BARRIER_BIT);
static_assert(barrier::kImages == GL_SHADER_IMAGE_ACCESS_BARRIER_BIT);
static_assert(barrier::kIndirectCommands == GL_COMMAND_BARRIER_BIT);
static_assert(barrier::kPixelBuffers == GL_PIXEL_BUFFER_BARRIER_BIT);
static_assert(barrier::kTextureTransfers == GL_TEXTURE_UPDATE_BARRIER_BIT);
static_assert(barrier::kBufferTransfers == GL_BUFFER_UPDATE_BARRIER_BIT);
static_assert(barrier::kFramebuffers == GL_FRAMEBUFFER_BARRIER_BIT);
static_assert(barrier::kStorage == GL_SHADER_STORAGE_BARRIER_BIT);

/// By PixelOrder.
constexpr std::array<GLenum, 5> kPixelOrders{GL_BGRA, GL_RGBA, GL_RGB, GL_RED, GL_BGR};
constexpr std::array<GLenum, 4> kSwizzles{GL_TEXTURE_SWIZZLE_R, GL_TEXTURE_SWIZZLE_G, GL_TEXTURE_SWIZZLE_B,
                                          GL_TEXTURE_SWIZZLE_A};

/// OpenGL ES cannot clear a buffer, and one of the host's may take nothing but copies.
void copy_zeros(StateGuard& state, BufferPlace to, int64_t size) {
    constexpr int64_t kZeros = 1 << 18;
    const Api& gl = state.gl();
    if (gl.zeros == 0) {
        const std::vector<std::byte> zeros(kZeros);
        gl.GenBuffers(1, &gl.zeros);
        gl.require_made(gl.zeros != 0);
        state.bind_buffer(GL_COPY_READ_BUFFER, gl.zeros);
        gl.BufferData(GL_COPY_READ_BUFFER, kZeros, zeros.data(), GL_STATIC_COPY);
        if (buffer_size(state, gl.zeros) != kZeros) {
            gl.DeleteBuffers(1, &gl.zeros);
            gl.zeros = 0;
            ++gl.deletions;
            gl.require_made(false);
        }
    }
    for (int64_t done = 0; done < size; done += kZeros)
        copy_buffer(state, {gl.zeros}, {to.name, to.offset + done}, std::min(kZeros, size - done));
}

/// OpenGL ES can read the bound buffer only by mapping it.
void read_by_mapping(const Api& gl, int64_t offset, std::span<std::byte> bytes) {
    GLint is_mapped = GL_FALSE;
    gl.GetBufferParameteriv(GL_COPY_READ_BUFFER, GL_BUFFER_MAPPED, &is_mapped);
    if (is_mapped) throw Error("OpenGL ES cannot read a buffer that is mapped; read it through your own mapping");
    const void* mapped =
        gl.MapBufferRange(GL_COPY_READ_BUFFER, offset, static_cast<GLsizeiptr>(bytes.size()), GL_MAP_READ_BIT);
    if (mapped == nullptr) {
        gl.require_context();
        throw Error("the driver could not map a buffer to read it; immutable storage needs GL_MAP_READ_BIT");
    }
    std::memcpy(bytes.data(), mapped, bytes.size());
    gl.UnmapBuffer(GL_COPY_READ_BUFFER);
}

void attach(const Api& gl, GLenum framebuffer, GLenum attachment, const TexturePlace& place) {
    if (place.target == TextureTarget::Plain2D) {
        gl.FramebufferTexture2D(framebuffer, attachment, GL_TEXTURE_2D, place.texture, place.level);
    } else {
        gl.FramebufferTextureLayer(framebuffer, attachment, place.texture, place.level, place.layer);
    }
}

}  // namespace

void memory_barrier(StateGuard& state, Barriers barriers) {
    // A context that has no persistent maps takes their bit for an error.
    if (barriers != barrier::kAll && !state.gl().has_persistent_maps) barriers &= ~barrier::kPersistentMaps;
    state.gl().MemoryBarrier(barriers);
}

void flush(StateGuard& state) {
    state.gl().Flush();
}

void finish(StateGuard& state) {
    state.gl().Finish();
}

void copy_buffer(StateGuard& state, BufferPlace from, BufferPlace to, int64_t size) {
    state.bind_buffer(GL_COPY_READ_BUFFER, from.name);
    state.bind_buffer(GL_COPY_WRITE_BUFFER, to.name);
    state.gl().CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, from.offset, to.offset, size);
}

void write_buffer(StateGuard& state, BufferPlace to, std::span<const std::byte> bytes) {
    state.bind_buffer(GL_COPY_WRITE_BUFFER, to.name);
    state.gl().BufferSubData(GL_COPY_WRITE_BUFFER, to.offset, static_cast<GLsizeiptr>(bytes.size()), bytes.data());
}

void zero_buffer(StateGuard& state, BufferPlace to, int64_t size) {
    if (state.gl().es) return copy_zeros(state, to, size);
    state.bind_buffer(GL_COPY_WRITE_BUFFER, to.name);
    state.gl().ClearBufferSubData(GL_COPY_WRITE_BUFFER, GL_R8UI, to.offset, size, GL_RED_INTEGER, GL_UNSIGNED_BYTE,
                                  nullptr);
}

void read_buffer(StateGuard& state, BufferPlace from, std::span<std::byte> bytes) {
    state.bind_buffer(GL_COPY_READ_BUFFER, from.name);
    if (state.gl().es) {
        read_by_mapping(state.gl(), from.offset, bytes);
    } else {
        state.gl().GetBufferSubData(GL_COPY_READ_BUFFER, from.offset, static_cast<GLsizeiptr>(bytes.size()),
                                    bytes.data());
    }
    // A reset during the wait leaves the bytes unwritten.
    if (state.gl().reports_resets()) state.gl().require_context();
}

void write_pixels(StateGuard& state, Name buffer, const HostImage& image) {
    const int64_t row = image.row_bytes();
    state.bind_buffer(GL_PIXEL_UNPACK_BUFFER, buffer);
    auto* mapped = static_cast<std::byte*>(state.gl().MapBufferRange(GL_PIXEL_UNPACK_BUFFER, 0, row * image.height,
                                                                     GL_MAP_WRITE_BIT | GL_MAP_INVALIDATE_BUFFER_BIT));
    if (mapped == nullptr)
        throw OutOfMemory("the driver has no room to map a buffer for a picture; free memory and try again");
    for (const HostPlane& plane : image.planes) {
        for (int64_t y = 0; y < plane.rows; ++y)
            std::memcpy(mapped + (plane.top + y) * row + plane.left, plane.first_row + y * plane.pitch,
                        plane.row_bytes);
    }
    state.gl().UnmapBuffer(GL_PIXEL_UNPACK_BUFFER);
}

void unpack_pixels(StateGuard& state, Name buffer, Name texture, const HostImage& image) {
    state.bind_buffer(GL_PIXEL_UNPACK_BUFFER, buffer);
    state.prepare_upload();
    state.bind_texture(0, GL_TEXTURE_2D, texture);
    const Api& gl = state.gl();
    GLenum order = kPixelOrders[static_cast<size_t>(image.order)];
    if (gl.es) {
        // An upload cannot swap red and blue there, so shaders read them swapped.
        const bool swaps = order == GL_BGRA || order == GL_BGR;
        gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_R, swaps ? GL_BLUE : GL_RED);
        gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_B, swaps ? GL_RED : GL_BLUE);
        if (swaps) order = order == GL_BGRA ? GL_RGBA : GL_RGB;
    }
    gl.TexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, image.width, image.height, order, GL_UNSIGNED_BYTE, nullptr);
}

void Blitter::copy(StateGuard& state, const TexturePlace& from, const TexturePlace& to, int width, int height,
                   bool depth) const {
    const Api& gl = state.gl();
    const GLenum attachment = depth ? GL_DEPTH_ATTACHMENT : GL_COLOR_ATTACHMENT0;
    state.prepare_blit(read_.name(), draw_.name());
    attach(gl, GL_READ_FRAMEBUFFER, attachment, from);
    attach(gl, GL_DRAW_FRAMEBUFFER, attachment, to);
    gl.BlitFramebuffer(from.x, from.y, from.x + width, from.y + height, to.x, to.y, to.x + width, to.y + height,
                       depth ? GL_DEPTH_BUFFER_BIT : GL_COLOR_BUFFER_BIT, GL_NEAREST);
    // An attachment would keep a texture's memory alive after the host has deleted it.
    attach(gl, GL_READ_FRAMEBUFFER, attachment, {});
    attach(gl, GL_DRAW_FRAMEBUFFER, attachment, {});
}

void copy_layers(StateGuard& state, const TexturePlace& from, Name to, int width, int height, int layers) {
    const Api& gl = state.gl();
    const auto target = static_cast<GLenum>(from.target);
    // GL copies only a complete texture, and one that lacks mipmaps is complete only with a filter that needs none.
    GLint filter = 0;
    state.bind_texture(0, target, from.texture);
    gl.GetTexParameteriv(target, GL_TEXTURE_MIN_FILTER, &filter);
    const bool swaps_filter = filter != GL_NEAREST && filter != GL_LINEAR;
    if (swaps_filter) gl.TexParameteri(target, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    gl.CopyImageSubData(from.texture, target, from.level, 0, 0, from.layer, to, target, 0, 0, 0, 0, width, height,
                        layers);
    if (swaps_filter) gl.TexParameteri(target, GL_TEXTURE_MIN_FILTER, filter);
}

void copy_swizzle(StateGuard& state, TextureTarget target, Name from, Name to) {
    const auto point = static_cast<GLenum>(target);
    std::array<GLint, 4> swizzle{};
    state.bind_texture(0, point, from);
    for (size_t i = 0; i < swizzle.size(); ++i) state.gl().GetTexParameteriv(point, kSwizzles[i], &swizzle[i]);
    state.bind_texture(0, point, to);
    for (size_t i = 0; i < swizzle.size(); ++i) state.gl().TexParameteri(point, kSwizzles[i], swizzle[i]);
}

void bind_storage(StateGuard& state, int slot, BufferPlace place, int64_t size) {
    state.bind_range(GL_SHADER_STORAGE_BUFFER, slot, place.name, place.offset, size);
}

void bind_uniforms(StateGuard& state, int slot, BufferPlace place, int64_t size) {
    state.bind_range(GL_UNIFORM_BUFFER, slot, place.name, place.offset, size);
}

void bind_image(StateGuard& state, int unit, const TexturePlace& place, FormatId format) {
    state.bind_image(unit, place.texture, place.level, place.layer, format);
}

void bind_texture(StateGuard& state, int unit, TextureTarget target, Name texture, const Sampler& sampler) {
    state.bind_texture(unit, static_cast<GLenum>(target), texture);
    state.bind_sampler(unit, sampler.name());
}

void BufferTexture::bind(StateGuard& state, int unit, const Sampler& sampler) const {
    state.bind_texture(unit, GL_TEXTURE_BUFFER, object_.name());
    state.bind_sampler(unit, sampler.name());
}

void BufferTexture::show(StateGuard& state, FormatId format, BufferPlace place, int64_t size) const {
    state.gl().TexBufferRange(GL_TEXTURE_BUFFER, format, place.name, place.offset, size);
}

void prepare_dispatch(StateGuard& state, const Program& program, int64_t first, int64_t end,
                      std::span<const int32_t> numbers) {
    const Api& gl = state.gl();
    state.use_program(program.name());
    gl.Uniform2i(0, static_cast<GLint>(first), static_cast<GLint>(end));
    if (program.has_numbers()) gl.Uniform4iv(1, static_cast<GLsizei>(numbers.size() / 4), numbers.data());
}

void dispatch(StateGuard& state, int64_t workgroups) {
    state.gl().DispatchCompute(workgroups, 1, 1);
}

void dispatch(StateGuard& state, BufferPlace command) {
    state.bind_buffer(GL_DISPATCH_INDIRECT_BUFFER, command.name);
    state.gl().DispatchComputeIndirect(command.offset);
}

}  // namespace tp::gl
