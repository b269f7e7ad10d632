#pragma once

#include "runtime/execute/bindings/binding.hpp"
#include "runtime/execute/context.hpp"
#include "runtime/execute/preparing/model_source.hpp"

namespace tp::execute {

/// The part of getting ready that needs no call on the GL thread: planning, packing weights and, where the host gave a
/// second context, compiling. A result may be read once the stage that makes it is past.
struct Preparation {
    enum class Stage : uint8_t { Planning, Compiling, Done };

    std::shared_ptr<ModelSource> source;
    std::shared_ptr<const Model> model;
    compile::Request request;
    /// For each port, what its textures are like. Drivers may compile a program differently for each kind.
    std::vector<std::vector<graph::TextureKind>> textures;

    std::atomic<Stage> stage = Stage::Planning;
    /// Set by the GL thread when it no longer wants the result.
    std::atomic<bool> abandoned = false;

    /// Planning makes the plan or else the failure, and packs each tensor of weights that the GPU lacks.
    std::shared_ptr<const compile::Plan> plan;
    std::exception_ptr plan_failure;
    std::vector<Bytes> packed;
    /// Planning also sets the context's helpers to work, if it has any and several programs are missing.
    std::shared_ptr<SharedPrograms> shared_programs;

    /// Compiling makes these. It also leaves the programs in the context's cache.
    std::exception_ptr compile_failure;
    std::vector<std::shared_ptr<const gl::Program>> programs;

    /// With `block`, this makes the plan before it returns, and leaves the rest to the GL thread. Otherwise the worker
    /// thread goes through every stage. The ports are those of `bindings`, and then those of `more_bindings`.
    static std::shared_ptr<Preparation> start(Context& context, bool block, std::shared_ptr<ModelSource> source,
                                              std::shared_ptr<const Model> model, compile::Request request,
                                              std::span<const Binding> bindings,
                                              std::span<const Binding> more_bindings = {});
};

}  // namespace tp::execute
