#pragma once

#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

// A render graph of compute passes, as plain data. It knows nothing of neural networks.
namespace tp::graph {

using ResourceId = uint32_t;

struct Resource {
    std::string label;
    int64_t bytes = 0;
    /// Imported resources are somebody else's buffers and textures. The rest are transient, and live in arenas.
    bool imported = false;

    // Set by bake() for the transients that some pass uses.
    int arena = -1;
    int64_t offset = 0;
    int first_pass = -1;
    int last_pass = -1;
};

enum class Access : uint8_t { StorageRead, StorageWrite, BufferTexture, Texture, TextureArray, Image, Uniform };

constexpr bool writes(Access access) {
    return access == Access::StorageWrite || access == Access::Image;
}

/// A pass's declaration that it reads or writes a resource.
struct Use {
    ResourceId resource = 0;
    Access access = Access::StorageRead;
    /// The storage or uniform slot, texture unit or image unit.
    int slot = 0;
    /// The GL format of a buffer texture or image.
    uint32_t format = 0;
};

/// The part of a resource that is bound, in bytes.
struct Window {
    int64_t offset = 0;
    int64_t size = 0;
};

/// A range of a pass's items (invocations), with a window for each use.
struct Band {
    int64_t first = 0;
    int64_t end = 0;
    std::vector<Window> windows;
    std::vector<int32_t> uniforms;
};

struct Pass {
    std::string label;
    /// An index into Graph::programs. A program takes its range of items as an ivec2 at location 0, and the band's
    /// uniforms as an array of ivec4 at location 1. Its workgroups begin at multiples of their size.
    size_t program = 0;
    int workgroup = 1;
    std::vector<Use> uses;
    std::vector<Band> bands;
    /// For the builder of the graph, to find its own notes on a pass after culling.
    size_t tag = 0;

    /// Set by bake(): the glMemoryBarrier bits to issue before the pass.
    uint32_t barrier = 0;

    int64_t items() const { return bands.back().end - bands.front().first; }
};

struct Graph {
    /// GLSL sources.
    std::vector<std::string> programs;
    std::vector<Resource> resources;
    /// In the order they run.
    std::vector<Pass> passes;

    /// Set by bake(): the size of each.
    std::vector<int64_t> arenas;

    int64_t arena_bytes() const { return std::accumulate(arenas.begin(), arenas.end(), int64_t{0}); }
};

struct BakeOptions {
    int64_t alignment = 256;
    /// A transient that would take an arena past this starts another.
    int64_t arena_bytes = int64_t{1} << 30;
    /// Transients that are not alive together may share memory.
    bool alias = true;
};

/// Runs the four stages below, in order.
void bake(Graph& graph, const BakeOptions& options);

/// Drops passes that do not lead to a write of an imported resource.
void cull_passes(Graph& graph);
void find_lifetimes(Graph& graph);
void place_transients(Graph& graph, const BakeOptions& options);

/// The fewest barriers for this order of passes, given where transients lie. The first pass always has one, for the
/// host's commands and the run before.
void derive_barriers(Graph& graph);

/// The bit that makes an access of this kind wait for earlier ones.
uint32_t barrier_bit(Access access);

}  // namespace tp::graph
