#pragma once

#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include <optional>
#include "runtime/dispatch/dispatch.hpp"
#include "runtime/gl/barriers.hpp"
#include "runtime/gl/formats.hpp"

// A render graph of compute passes, as plain data. It knows nothing of neural networks.
namespace tp::graph {

using dispatch::Access;
using dispatch::Band;
using dispatch::Window;
using dispatch::writes;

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

/// A pass's declaration that it reads or writes a resource.
struct Use {
    ResourceId resource = 0;
    Access access = Access::StorageRead;
    /// The storage or uniform slot, texture unit or image unit.
    int slot = 0;
    /// The format of a buffer texture or image.
    gl::FormatId format = 0;
};

struct Pass {
    std::string label;
    /// An index into Graph::programs. A program takes its range of items as an ivec2 at location 0, and the band's
    /// uniforms as an array of ivec4 at location 1.
    size_t program = 0;
    dispatch::Launch launch;
    std::vector<Use> uses;
    std::vector<Band> bands;
    /// A number of the builder's own choosing, with which it finds its notes on a pass after culling.
    size_t tag = 0;
    /// An index into Dispatches::passes. Passes that are parts of one kernel's items share it.
    size_t kernel = 0;
    /// If this is not 0, the pass ends a loop that runs so many times. The loop starts after the first pass that writes
    /// the same resource. Loops do not nest.
    int64_t iterations = 0;
    /// Earlier passes read what it writes, in the next iteration.
    bool feeds_back = false;

    /// Set by bake(): the first and the last pass of the loop that it is in, if any.
    std::optional<std::pair<size_t, size_t>> loop;
    /// Set by bake(): the memory barrier that comes before the pass, if any.
    gl::Barriers barrier = 0;

    int64_t items() const { return bands.back().end - bands.front().first; }
};

struct Graph {
    /// The GLSL source of each program.
    std::vector<std::string> programs;
    std::vector<Resource> resources;
    /// The passes, in the order in which they run.
    std::vector<Pass> passes;

    /// Set by bake(): the size of each arena. An arena is one buffer that holds many transients.
    std::vector<int64_t> arenas;

    int64_t arena_bytes() const { return std::accumulate(arenas.begin(), arenas.end(), int64_t{0}); }
};

/// What differs from one run of a graph to the next. Its passes are declared with as many items as any run may have.
struct Dispatches {
    struct Kernel {
        /// The item that its passes stop before.
        int64_t end = 0;
        /// This replaces Launch::period.
        int64_t period = 0;
        /// Its range of `uniforms`.
        size_t first_uniform = 0;
        size_t end_uniform = 0;
        /// This replaces Pass::iterations.
        int64_t iterations = 0;
    };

    /// A value that replaces one of a band's uniforms.
    struct Uniform {
        int slot = 0;
        int32_t value = 0;
    };

    /// If this is empty, passes run as they are declared.
    std::vector<Kernel> passes;
    std::vector<Uniform> uniforms;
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
/// Finds the loops, and sets the first and last pass of each resource.
void find_lifetimes(Graph& graph);
/// Gives each transient an arena and an offset.
void place_transients(Graph& graph, const BakeOptions& options);

/// Gives the passes the fewest barriers that their order and their memory allow. The first pass always has one, for the
/// host's commands and the run before.
void derive_barriers(Graph& graph);

/// The bit that makes an access of this kind wait for earlier ones.
gl::Barriers barrier_bit(Access access);

}  // namespace tp::graph
