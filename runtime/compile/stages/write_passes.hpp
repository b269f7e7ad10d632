#pragma once

#include "runtime/compile/stages/fusion/fuse.hpp"
#include "runtime/compile/stages/layer_tuning.hpp"

namespace tp::compile {

/// A render graph that is not yet streamed or baked, and what is known about its passes and resources.
struct Passes {
    graph::Graph graph;
    std::vector<Weights> weights;
    std::vector<Content> contents;
    /// Indexed by Pass::tag.
    std::vector<PassNote> notes;
    /// Indexed by Pass::tag. Each pass has a footprint for each of its uses.
    std::vector<std::vector<kernels::Footprint>> footprints;
    /// Indexed by Pass::kernel.
    std::vector<kernels::Sizing> sizings;
    /// The resource of each value that a pass touches.
    std::map<ir::ValueId, graph::ResourceId> resources;
    /// For each value that is a texture, the resource of its TextureView uniform block.
    std::map<ir::ValueId, graph::ResourceId> views;
};

/// Writes a kernel for each task, and declares it as a pass. The model is needed only for labels and messages.
Passes write_passes(const Model& model, const FoldedProgram& folded, const Tasks& tasks, const LayerTuning& tuning,
                    const Mode& mode);

/// Returns the signature with each port's resources filled in.
Signature connect_ports(Signature signature, const ir::Program& program, const Passes& passes);

}  // namespace tp::compile
