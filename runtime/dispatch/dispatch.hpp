#pragma once

#include <cstdint>
#include <vector>

// How a compute shader is bound and dispatched, as plain data. Kernels describe themselves in these terms, and the
// render graph runs them; neither layer knows the other.
namespace tp::dispatch {

/// How a shader reaches a resource.
enum class Access : uint8_t { StorageRead, StorageWrite, BufferTexture, Texture, TextureArray, Image, Uniform };

constexpr bool writes(Access access) {
    return access == Access::StorageWrite || access == Access::Image;
}

/// The part of a buffer that is bound, in bytes.
struct Window {
    int64_t offset = 0;
    int64_t size = 0;
};

/// A range of a shader's items (invocations) that can be dispatched with the same bindings.
struct Band {
    int64_t first = 0;
    int64_t end = 0;
    /// One for each resource of the shader. It holds all that these items touch.
    std::vector<Window> windows;
    /// The shader's array of ivec4 at location 1. Location 0 takes the range of items in each dispatch.
    std::vector<int32_t> uniforms;
};

}  // namespace tp::dispatch
