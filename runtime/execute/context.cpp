#include "runtime/execute/context.hpp"

#include <bit>

namespace tp::execute {

Context::Context(GLADloadfunc loader, bool minimal_device) : gl_(loader) {
    if (!minimal_device) limits_ = {gl_.block_bytes, gl_.offset_alignment, gl_.buffer_texels, gl_.workgroups};
}

Allocation Context::allocate(gl::StateGuard& state, int64_t bytes, GLenum usage) {
    return {gl::Buffer(state, bytes, usage), next_serial()};
}

std::shared_ptr<const Allocation> Context::weights(gl::StateGuard& state, const compile::Weights& weights) {
    if (auto held = weights_[weights.key].lock()) return held;
    const Bytes packed = kernels::pack(weights.values, weights.layout);
    auto allocation =
        std::make_shared<const Allocation>(allocate(state, static_cast<int64_t>(packed.size()), GL_STATIC_DRAW));
    allocation->buffer.write(state, 0, packed.span());
    weights_[weights.key] = allocation;
    // Sweeping whenever the count doubles costs a constant time for each entry.
    if (std::has_single_bit(weights_.size()))
        std::erase_if(weights_, [](const auto& entry) { return entry.second.expired(); });
    return allocation;
}

int64_t Context::weight_bytes() const {
    int64_t total = 0;
    for (const auto& entry : weights_) {
        if (const auto held = entry.second.lock()) total += held->buffer.size();
    }
    return total;
}

std::shared_ptr<const Arenas> Context::arenas(gl::StateGuard& state, const std::vector<int64_t>& sizes) {
    std::shared_ptr<Arenas> arenas = arenas_.lock();
    if (!arenas) arenas_ = arenas = std::make_shared<Arenas>();
    if (arenas->buffers.size() < sizes.size()) arenas->buffers.resize(sizes.size());
    for (size_t i = 0; i < sizes.size(); ++i) {
        if (arenas->buffers[i].buffer.size() < sizes[i])
            arenas->buffers[i] = allocate(state, sizes[i], GL_DYNAMIC_COPY);
    }
    return arenas;
}

}  // namespace tp::execute
