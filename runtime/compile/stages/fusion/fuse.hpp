#pragma once

#include "runtime/compile/stages/fold.hpp"
#include "runtime/compile/stages/mode.hpp"
#include "runtime/compile/stages/signature.hpp"

namespace tp::compile {

/// The work of one pass, and the operators of the main graph that it comes from, in order.
struct FusedTask {
    kernels::Task task;
    std::vector<int> operators;
};

struct Tasks {
    /// In the order in which they run.
    std::vector<FusedTask> tasks;
    /// How each value is stored. The entry of a value that was fused away means nothing.
    std::vector<kernels::Placement> placements;
};

/// Adds `more` to `operators`. Both lists are sorted, and the result stays sorted.
void unite(std::vector<int>& operators, const std::vector<int>& more);

/// Gives the program's inputs and outputs the placements of the buffers and textures that the request binds. All other
/// values get the default placement.
std::vector<kernels::Placement> place_ports(const ir::Program& program, const std::vector<Terminal>& terminals,
                                            const Request& request);

/// Decides which values are stored and in what layout, and substitutes the others into the tasks that read them.
/// `placements` comes from place_ports().
Tasks fuse(const FoldedProgram& folded, std::vector<kernels::Placement> placements, const Options& options,
           const kernels::Device& device, const Mode& mode);

}  // namespace tp::compile
