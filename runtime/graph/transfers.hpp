#pragma once

#include "runtime/gl/commands.hpp"
#include "runtime/graph/attachment.hpp"

// The passes that move data and run no shader. They depend on what the host has bound, so they are not baked into a
// graph, but given to a Queue as they come. Each declares its accesses, from which the queue derives its barrier.
namespace tp::graph {

/// The barrier that a transfer to or from a buffer needs if a shader has written that buffer.
inline gl::Barriers transfer_access(const Attachment& buffer) {
    return buffer.shader_written ? gl::barrier::kBufferTransfers : 0;
}

/// Writes host memory to a buffer of ours.
struct Upload {
    Attachment to;
    std::span<const std::byte> bytes;

    gl::Barriers accesses() const { return transfer_access(to); }
    void issue(gl::StateGuard& state) const;
};

/// Copies bytes from one buffer to another.
struct Copy {
    Attachment from;
    Attachment to;
    int64_t size = 0;

    gl::Barriers accesses() const { return transfer_access(from) | transfer_access(to); }
    void issue(gl::StateGuard& state) const;
};

/// Fills part of a buffer with zeros.
struct Clear {
    Attachment to;
    int64_t size = 0;

    gl::Barriers accesses() const { return transfer_access(to); }
    void issue(gl::StateGuard& state) const;
};

/// Reads a buffer into host memory. It waits for the GPU, unless a fence has shown that the data is there.
struct Readback {
    Attachment from;
    std::span<std::byte> bytes;

    gl::Barriers accesses() const { return transfer_access(from); }
    void issue(gl::StateGuard& state) const;
};

/// Copies a rectangle from one texture to another.
struct Blit {
    const gl::Blitter& blitter;
    gl::TexturePlace from;
    gl::TexturePlace to;
    int width = 0;
    int height = 0;
    bool depth = false;
    /// The target stands in for the source, so shaders must read its channels in the same order.
    bool with_swizzle = false;

    static gl::Barriers accesses() { return gl::barrier::kFramebuffers; }
    void issue(gl::StateGuard& state) const;
};

/// Copies whole layers of a texture to a stand-in of the same format, with their swizzle.
struct CopyLayers {
    gl::TexturePlace from;
    gl::Name to = 0;
    int width = 0;
    int height = 0;
    int layers = 1;

    static gl::Barriers accesses() { return gl::barrier::kTextureTransfers; }
    void issue(gl::StateGuard& state) const;
};

/// Writes a picture in host memory to a pixel buffer. Shaders never write such a buffer.
struct UploadPixels {
    gl::Name buffer;
    const gl::HostImage& image;

    static gl::Barriers accesses() { return 0; }
    void issue(gl::StateGuard& state) const { gl::write_pixels(state, buffer, image); }
};

/// Fills a texture of ours from that pixel buffer. Shaders only sample such a texture.
struct UnpackPixels {
    gl::Name buffer;
    gl::Name texture;
    const gl::HostImage& image;

    static gl::Barriers accesses() { return 0; }
    void issue(gl::StateGuard& state) const { gl::unpack_pixels(state, buffer, texture, image); }
};

}  // namespace tp::graph
