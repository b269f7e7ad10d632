#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/dispatch/dispatch.hpp"
#include "runtime/ir/expressions/extremes.hpp"
#include "runtime/ir/program.hpp"
#include "runtime/kernels/devices/device.hpp"
#include "runtime/kernels/memory_layout.hpp"

// From a fused piece of a program to a shader and the dispatches that run it.
namespace tp::kernels {

/// The work of one pass. Its expressions load only values that are stored.
struct Task {
    /// The value that it stores.
    ir::ValueId result = 0;
    /// Each element of the result. With an anchor this is the epilogue, and loads the anchor at the element's own
    /// place.
    ir::Expr body;
    /// The value whose primitive chooses the kernel. A task that is only elementwise has none.
    std::optional<ir::ValueId> anchor;
    /// The body of a reduction, or an expression for the elements of each operand of a tiled primitive.
    std::vector<ir::Expr> operands;
};

/// What all of a plan's kernels are written against.
struct Target {
    const ir::Program& program;
    /// By value.
    const std::vector<Placement>& placements;
    const Device& device;
    /// The model leaves extents free, so numbers that follow from them become uniforms.
    bool free_extents = false;
    /// Kernels note what their items touch in every buffer, and not only in oversized ones.
    bool track_footprints = false;
    /// Kernels finish the rows of an image in order, whatever its layout.
    bool by_rows = false;
};

using dispatch::Access;
using dispatch::Band;
using dispatch::Window;

/// The size of shaders/library/texture.glsl's TextureView.
constexpr int64_t kViewBytes = 80;

/// A resource of a kernel. With Access::Uniform, it is the TextureView that goes with the texture or image `value`.
struct Binding {
    ir::ValueId value = 0;
    Access access = Access::StorageRead;
    int slot = 0;
    /// A buffer texture's texel: this many 32-bit words, of floats or unsigned integers. Two words hold four floats.
    int components = 4;
    bool floats = true;
};

/// What a kernel touches through one binding.
struct Footprint {
    int64_t bytes = 0;
    int unit_bytes = 0;
    /// For a tensor too large to bind whole, the uniform that takes the number of its window's first unit; otherwise
    /// -1.
    int base_uniform = -1;
    /// For a tensor in a ring, the uniform that takes the number of the unit at the ring's start; the next takes the
    /// ring's length. Otherwise -1.
    int ring_uniform = -1;
    /// The units touched, in terms of the item (variable 0); none if they were not noted.
    ir::Extremes units;

    /// In bytes: where what the items from `first` to before `end` touch begins, and where it ends.
    int64_t low(int64_t first, int64_t end) const;
    int64_t high(int64_t first, int64_t end) const;
    /// For a write by `items` items: the first from which on nothing is written below `needed` bytes.
    int64_t items_for(int64_t needed, int64_t items) const;
};

struct Kernel {
    /// "conv", "pointwise", "map"...
    std::string name;
    /// Its parameters in words, such as "tile 8x16".
    std::string variant;
    std::string source;
    int workgroup = 0;
    std::vector<Binding> bindings;
    /// One for each binding.
    std::vector<Footprint> footprints;
    std::vector<Band> bands;
};

/// Refuses a task whose tensors cannot be windowed into the device's block size.
Kernel write_kernel(const Target& target, const Task& task);

/// Whether a tiled primitive's kernel handles this definition. If not, it is planned as a reduction.
bool has_tiled_kernel(const ir::Program& program, const ir::Definition& definition);

/// The loads that `body` makes to give the elements at `lanes`, counting once a vec4 that several share.
int count_loads(const Target& target, const ir::Expr& body, const std::vector<ir::Coords>& lanes);

}  // namespace tp::kernels
