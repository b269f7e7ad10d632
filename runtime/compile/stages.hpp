#pragma once

#include <map>

#include "runtime/compile/plan.hpp"
#include "runtime/kernels/kernel.hpp"

// The stages of compile(), in order.
namespace tp::compile {

/// A task, and the operators whose work it holds.
struct FusedTask {
    kernels::Task task;
    std::vector<int> operators;
};

/// Ties one of the program's inputs or outputs to the plan's port that it stands for.
struct Terminal {
    static constexpr size_t kRandomKey = SIZE_MAX;

    bool of_output = false;
    size_t port = 0;
    /// Which of the port's textures it is; nothing for its buffer.
    std::optional<size_t> texture;
    bool is_count = false;
};

/// What the stages pass along.
struct Work {
    const Model& model;
    const Request& request;
    Plan plan;
    /// The plan is to be tiled, so images are stored and computed row by row.
    bool by_rows = false;
    bool winograd = false;
    /// Other shapes may follow, so they had better not decide a program's text.
    bool free_extents = false;
    /// What Winograd's terms may take at a time.
    int64_t scratch_bytes = 0;
    /// By operator, for those that can be tuned: a key that says what they compute, and at what size.
    std::map<int, std::string> layers;
    ir::Program program;
    /// One for each of the program's inputs, then for each of its outputs.
    std::vector<Terminal> terminals;
    /// By value: computed once on the CPU, and uploaded.
    std::vector<bool> folded;
    /// By value; it means nothing for one that was fused away.
    std::vector<kernels::Placement> placements;
    std::vector<FusedTask> tasks;
    /// By Pass::tag, one for each use.
    std::vector<std::vector<kernels::Footprint>> footprints;

    ir::ValueId terminal_value(size_t terminal) const;
    /// The device, tuned for an operator.
    kernels::Device device_for(int source) const;
    kernels::Target target(const kernels::Device& device) const {
        return {program, placements, device, free_extents, request.partial_batches || by_rows, by_rows};
    }
};

/// Whether all dimensions with this one's symbol have one extent. Exporters write "?" or "None" for any free dimension.
inline bool names_one_extent(const Dimension& dimension) {
    return dimension.is_free() && !dimension.symbol.empty() && dimension.symbol != "?" && dimension.symbol != "None";
}

/// Operators become primitives, between the conversions from and to textures.
void lower(Work& work);

/// For partial batches: finds the axis of each output and each state input that holds the batch.
void find_batch_axes(Work& work);

/// Gives `layers` their keys.
void name_layers(Work& work);

/// Products of quantised operands become sums over their levels, scaled afterwards wherever the scale does not change
/// along the sum. Levels of 8 bits sum exactly: in float32 where no partial sum can pass 2^24, and else in int32.
void sum_quantised(Work& work);

/// Restates products where the tuning asks for it: 3x3 convolutions by Winograd's method, and deep sums in parts.
void choose_algorithms(Work& work);

/// Leaves only what kernels exist for. Products with no tiled kernel become reductions, long reductions are split, and
/// outputs and the operands of products become copies, which fusion removes unless they change a layout.
void legalise(Work& work);

/// Marks what is computed on the CPU, within an FoldingBudget. Scalars among that become literals, and the other views
/// become maps.
void fold(Work& work);

/// Decides which values are stored and in what layout, and gathers the rest into their tasks.
void fuse(Work& work);

/// Writes a kernel for each task, and declares it as a pass.
void write_passes(Work& work);

/// Follows the first rows of the outputs back through the passes' footprints.
void limit_rows(Work& work);

/// By value: those of at least `least_bytes` that passes write and read in the same order, and so could be in rings.
std::vector<ir::ValueId> find_streamable(const Work& work, int64_t least_bytes);

/// The plan, baked. Passes that are joined by rings take turns, each in `steps` parts or more. Nothing if a ring would
/// not fit a storage block.
std::optional<Plan> stream(const Work& work, int64_t steps);

}  // namespace tp::compile
