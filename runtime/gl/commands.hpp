#pragma once

#include <array>
#include <span>

#include "runtime/gl/barriers.hpp"
#include "runtime/gl/objects.hpp"
#include "runtime/gl/programs.hpp"

// The commands that make the GPU work. None of them issues a barrier for itself: only runtime/graph calls them, and it
// derives the barriers between them.
namespace tp::gl {

void memory_barrier(StateGuard& state, Barriers barriers);

/// Hands the commands so far to the GPU.
void flush(StateGuard& state);
/// Waits until the GPU has finished them.
void finish(StateGuard& state);

/// A place in a buffer.
struct BufferPlace {
    Name name = 0;
    int64_t offset = 0;
};

void copy_buffer(StateGuard& state, BufferPlace from, BufferPlace to, int64_t size);
/// Only for our own buffers: the host's may be immutable, and then GL allows nothing but copies into them.
void write_buffer(StateGuard& state, BufferPlace to, std::span<const std::byte> bytes);
void zero_buffer(StateGuard& state, BufferPlace to, int64_t size);
/// Waits for the GPU.
void read_buffer(StateGuard& state, BufferPlace from, std::span<std::byte> bytes);

/// Rows of bytes in host memory, and where in a picture they go.
struct HostPlane {
    const std::byte* first_row = nullptr;
    /// The bytes from one row to the next.
    int64_t pitch = 0;
    int64_t row_bytes = 0;
    int rows = 0;
    /// The byte within a row of the picture, and the row.
    int left = 0;
    int top = 0;
};

/// A picture that is put together from host memory.
struct HostImage {
    PixelOrder order = PixelOrder::Bgra;
    int width = 0;
    int height = 0;
    /// Those that it does not need have no rows.
    std::array<HostPlane, 3> planes;

    int64_t row_bytes() const { return int64_t{width} * pixel_bytes(order); }
};

/// Replaces a buffer's contents with the picture, in tight rows. The driver may give the buffer new memory instead of
/// waiting for the GPU. Throws OutOfMemory.
void write_pixels(StateGuard& state, Name buffer, const HostImage& image);
/// Fills a 2D texture from a buffer that write_pixels() wrote the same picture to.
void unpack_pixels(StateGuard& state, Name buffer, Name texture, const HostImage& image);

/// The corner of a rectangle in a texture.
struct TexturePlace {
    TextureTarget target = TextureTarget::Plain2D;
    Name texture = 0;
    int level = 0;
    int layer = 0;
    int x = 0;
    int y = 0;
};

/// Copies rectangles between textures through framebuffers, with no conversion of colour space.
class Blitter {
public:
    explicit Blitter(const Driver& driver)
        : read_(driver.api(), Object::Kind::Framebuffer), draw_(driver.api(), Object::Kind::Framebuffer) {}

    void copy(StateGuard& state, const TexturePlace& from, const TexturePlace& to, int width, int height,
              bool depth) const;

private:
    Object read_;
    Object draw_;
};

/// Copies whole layers to the first ones of a texture of the same format and size. It suits formats that a blit does
/// not.
void copy_layers(StateGuard& state, const TexturePlace& from, Name to, int width, int height, int layers);

/// Makes a shader read the channels of `to` in the order in which it reads those of `from`.
void copy_swizzle(StateGuard& state, TextureTarget target, Name from, Name to);

/// Each of these binds one resource of the next dispatch.
void bind_storage(StateGuard& state, int slot, BufferPlace place, int64_t size);
void bind_uniforms(StateGuard& state, int slot, BufferPlace place, int64_t size);
void bind_image(StateGuard& state, int unit, const TexturePlace& place, FormatId format);
void bind_texture(StateGuard& state, int unit, TextureTarget target, Name texture, const Sampler& sampler);

/// A texture through which shaders read part of a buffer.
class BufferTexture {
public:
    explicit BufferTexture(const Driver& driver) : object_(driver.api(), Object::Kind::Texture) {}

    void bind(StateGuard& state, int unit, const Sampler& sampler) const;
    /// Says which part of which buffer it shows. It must be the texture that was bound last.
    void show(StateGuard& state, FormatId format, BufferPlace place, int64_t size) const;

private:
    Object object_;
};

/// Makes the next dispatch run the program over the items from `first` to before `end`. The program takes that range as
/// an ivec2 at location 0, and `numbers` as an array of ivec4 at location 1.
void prepare_dispatch(StateGuard& state, const Program& program, int64_t first, int64_t end,
                      std::span<const int32_t> numbers);

/// Runs this many workgroups, or as many as the command in a buffer says.
void dispatch(StateGuard& state, int64_t workgroups);
void dispatch(StateGuard& state, BufferPlace command);

}  // namespace tp::gl
