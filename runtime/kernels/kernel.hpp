#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runtime/dispatch/dispatch.hpp"
#include "runtime/ir/expressions/extremes.hpp"
#include "runtime/ir/program.hpp"
#include "runtime/kernels/devices/device.hpp"
#include "runtime/kernels/memory_layout.hpp"
#include "runtime/kernels/sizing.hpp"

// Writes the shader for a fused piece of a program, and plans the dispatches that run it.
namespace tp::kernels {

/// The work of one pass. Its expressions load only values that are stored in memory, and the anchor.
struct Task {
    /// The value that the pass stores.
    ir::ValueId result = 0;
    /// The expression for each element of the result. With an anchor, this is the epilogue, and it loads the anchor
    /// only at that element's own coordinates.
    ir::Expr body;
    /// The value whose primitive chooses the kernel. A task that is only elementwise has none.
    std::optional<ir::ValueId> anchor;
    /// The body of a reduction, or an expression for the elements of each operand of a tiled primitive.
    std::vector<ir::Expr> operands;

    /// Earlier tasks that this one computes for itself, in order, so that their results need not be stored. They are
    /// statistics of its rows, such as a softmax's maximum and sum, or else the layers that lead up to a dense layer.
    std::vector<Task> inner;
    /// For a task with statistics and no anchor, the extents of one row. Each divides the result's extent.
    Sizes row_extents;
    /// For a statistic, the element that a row needs. Its variables are the row's coordinates among all rows.
    ir::Coords place;
    /// A product that has been unrolled into the expression of the left operand. It is noted for reports and costs.
    std::optional<ir::ValueId> computed_operand;

    struct Sibling {
        ir::ValueId result = 0;
        ir::Expr body;
    };
    /// For a task that is only elementwise, a second result of the same shape and placement.
    std::optional<Sibling> sibling;
};

/// Returns the values that a task reads from memory.
std::set<ir::ValueId> stored_operands(const Task& task);

/// The program, device and options for which all of a plan's kernels are written.
struct Target {
    const ir::Program& program;
    /// Each value's placement, by ValueId.
    const std::vector<Placement>& placements;
    const Device& device;
    /// Whether to record footprints for every buffer, and not only for those larger than a storage block.
    bool track_footprints = false;
    /// Whether kernels must finish the rows of an image in order, whatever its layout.
    bool by_rows = false;
    /// If this is not 0, the kernel is for runs in which its rows, which are not fixed, are about this few.
    int64_t few_rows = 0;
    /// Whether fixed extents and strides are uniforms too, so that the shader suits other shapes.
    bool any_shape = false;

    Target on(const Device& other) const {
        return {program, placements, other, track_footprints, by_rows, few_rows, any_shape};
    }
};

using dispatch::Access;
using dispatch::Band;
using dispatch::Window;

/// The size of a TextureView in shaders/library/texture.glsl.
constexpr int64_t kViewBytes = 112;
constexpr int64_t kTransformBytes = 6 * sizeof(float);

/// The size of the buffer that holds a texture's TextureView, followed by any transforms of its rows.
inline int64_t view_bytes(const ir::Value& texture, const TextureAccess& access) {
    return kViewBytes +
           (access.row_transforms ? std::max<int64_t>(texture.shape[0].capacity(), 1) * kTransformBytes : 0);
}

/// A resource that a kernel binds. If `value` is a texture, a buffer is the one with its TextureView. Otherwise
/// Access::Uniform is a count.
struct Binding {
    ir::ValueId value = 0;
    Access access = Access::StorageRead;
    int slot = 0;
    /// The texel format of a buffer texture: the number of 32-bit words, and whether they are floats or unsigned
    /// integers. Two words with `floats` set hold four float16.
    int components = 4;
    bool floats = true;
};

/// The part of a tensor that a kernel's items touch through one binding, at the capacities.
struct Footprint {
    int64_t bytes = 0;
    int unit_bytes = 0;
    /// For a tensor that is too large to bind whole, the uniform that receives the index of the window's first unit. It
    /// is -1 otherwise.
    int base_uniform = -1;
    /// For a tensor in a ring buffer, the uniform that receives the index of the unit at the ring's start. The next
    /// uniform receives the ring's length. It is -1 otherwise.
    int ring_uniform = -1;
    /// The indices of the units that are touched, as a function of the item (variable 0). It is empty if they were not
    /// recorded.
    ir::Extremes units;
    /// Whether an item touches other units for other lengths. The footprint then holds only for the capacities.
    bool follows_lengths = false;

    /// These return the byte offsets of the start and the end of what the items from `first` up to `end` touch.
    int64_t low(int64_t first, int64_t end) const;
    int64_t high(int64_t first, int64_t end) const;
    /// For a binding that `items` items write, returns how many of them must run to complete its first `needed` bytes.
    int64_t items_for(int64_t needed, int64_t items) const;
};

struct Kernel {
    /// The kernel's name in reports, such as "conv", "pointwise" or "map".
    std::string name;
    /// Its parameters in words, such as "tile 8x16".
    std::string variant;
    std::string source;
    dispatch::Launch launch;
    Sizing sizing;
    /// The number of items, if the GPU decides it.
    std::optional<Size> counted_items;
    /// Roughly how many scalar operations it does that neither its expressions nor its multiply-adds account for.
    int64_t operations = 0;
    /// Each period of its items does no more work than the period before, and how much depends on the data.
    bool dwindles = false;
    std::vector<Binding> bindings;
    /// The footprint of each binding.
    std::vector<Footprint> footprints;
    std::vector<Band> bands;
};

/// Writes the kernel for a task. Refuses a task whose tensors cannot be cut into windows that fit the device's storage
/// blocks.
Kernel write_kernel(const Target& target, const Task& task);

/// Writes the kernels of which a run uses one. There are two for a product that has one row in some runs and many in
/// others, as a decoder's have.
std::vector<Kernel> write_kernels(const Target& target, const Task& task);

/// Writes the kernel that makes the indirect dispatch of this many workgroups. The caller binds the command's buffer
/// as storage block 0.
Kernel write_launch(const Target& target, const Size& workgroups);

/// Like write_kernel(), but gives nothing where that would refuse.
std::optional<Kernel> try_kernel(const Target& target, const Task& task);

/// Whether a task's statistics can share its pass.
bool takes_statistics(const Target& target, const Task& task);

/// Whether a task is a product whose kernel computes each element of the left operand only once.
bool loads_left_once(const Target& target, const Task& task);

/// Whether a tiled primitive's kernel handles this definition. If not, it is planned as a reduction.
bool has_tiled_kernel(const ir::Program& program, const ir::Definition& definition);

/// Returns how many loads `body` makes to compute the elements at `lanes`. A vec4 that several of them share counts
/// once.
int count_loads(const Target& target, const ir::Expr& body, const std::vector<ir::Coords>& lanes);

}  // namespace tp::kernels
