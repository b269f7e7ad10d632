#pragma once

#include <map>
#include <memory>

#include "runtime/compile/plan.hpp"
#include "runtime/graph/runner.hpp"

namespace tp::execute {

/// A buffer of ours that a runner can tell from every other.
struct Allocation {
    gl::Buffer buffer;
    uint64_t serial = 0;

    graph::Attachment attachment() const { return {buffer.name(), 0, serial}; }
};

/// Transient memory. Whole runs follow one another in the command stream, so all instances can use the same.
struct Arenas {
    std::vector<Allocation> buffers;
};

/// What the instances of one GL context share. For the GL thread only.
class Context {
public:
    Context(GLADloadfunc loader, bool minimal_device);

    const gl::Api& gl() const { return gl_; }
    const kernels::Limits& limits() const { return limits_; }
    gl::ProgramCache& programs() { return programs_; }

    uint64_t next_serial() { return ++serial_; }
    Allocation allocate(gl::StateGuard& state, int64_t bytes, GLenum usage);

    /// Packs and uploads the weights, unless some plan already holds the same.
    std::shared_ptr<const Allocation> weights(gl::StateGuard& state, const compile::Weights& weights);
    int64_t weight_bytes() const;

    /// The shared arenas, grown to hold these sizes. They are freed when nothing holds them.
    std::shared_ptr<const Arenas> arenas(gl::StateGuard& state, const std::vector<int64_t>& sizes);

private:
    gl::Api gl_;
    kernels::Limits limits_;
    gl::ProgramCache programs_{gl_};
    std::map<std::pair<uint64_t, uint64_t>, std::weak_ptr<const Allocation>> weights_;
    std::weak_ptr<Arenas> arenas_;
    uint64_t serial_ = 0;
};

}  // namespace tp::execute
