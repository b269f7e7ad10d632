#include "runtime/execute/memory.hpp"

#include <algorithm>
#include <bit>

namespace tp::execute {
namespace {

constexpr int64_t kIdleTemporaries = 32;

bool is_idle(const SharedBuffer& buffer) {
    return buffer.use_count() == 1;
}

int64_t size_of(const Arenas& arenas) {
    int64_t size = 0;
    for (const SharedBuffer& held : arenas.buffers) size += held ? held->buffer.size() : 0;
    return size;
}

bool fits(const Arenas& arenas, const std::vector<int64_t>& sizes) {
    return arenas.buffers.size() >= sizes.size() &&
           std::equal(sizes.begin(), sizes.end(), arenas.buffers.begin(),
                      [](int64_t size, const SharedBuffer& held) { return held && held->buffer.size() >= size; });
}

}  // namespace

SharedBuffer Memory::allocate(graph::Queue& queue, int64_t size, std::string_view label, gl::BufferUsage usage,
                              Purpose purpose) {
    // NOLINTNEXTLINE(modernize-make-shared): Clang 14 cannot make an aggregate that way, and this one cannot be moved.
    return SharedBuffer(new OwnBuffer{{queue.state(), size, usage, "Tensorpass " + std::string(label)},
                                      next_serial(),
                                      {totals_[static_cast<size_t>(purpose)], size}});
}

SharedBuffer Memory::temporary(graph::Queue& queue, int64_t size) {
    size = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::max<int64_t>(size, 16))));
    const auto found = std::ranges::find_if(
        temporaries_, [&](const SharedBuffer& held) { return is_idle(held) && held->buffer.size() == size; });
    if (found != temporaries_.end()) return *found;
    if (std::ranges::count_if(temporaries_, is_idle) > kIdleTemporaries) std::erase_if(temporaries_, is_idle);
    return temporaries_.emplace_back(allocate(queue, size, "temporary"));
}

void Memory::upload(graph::Queue& queue, const graph::Attachment& to, std::span<const std::byte> bytes) {
    const SharedBuffer source = temporary(queue, std::ssize(bytes));
    queue.run(graph::Upload{source->attachment(), bytes});
    queue.run(graph::Copy{source->attachment(), to, std::ssize(bytes)});
}

void Memory::ensure_texture(graph::Queue& queue, SharedTexture& picture, gl::TextureTarget target,
                            const gl::Format& format, int width, int height, int layers) {
    if (picture && picture->target == target && &picture->format == &format && picture->width == width &&
        picture->height == height && picture->layers == layers)
        return;
    // NOLINTNEXTLINE(modernize-make-shared): Clang 14 cannot initialise an aggregate with parentheses.
    picture.reset(new OwnTexture{
        {queue.state(), target, format.id, width, height, "Tensorpass staging", layers},
        target,
        format,
        width,
        height,
        layers,
        {totals_[static_cast<size_t>(Purpose::Other)], int64_t{width} * height * layers * format.bytes}});
}

bool Memory::holds(const compile::Weights& weights) {
    const std::lock_guard lock(weights_mutex_);
    const auto found = weights_.find(weights.key);
    return found != weights_.end() && !found->second.expired();
}

SharedBuffer Memory::weights(graph::Queue& queue, const compile::Weights& weights, Bytes packed,
                             std::string_view label) {
    const std::lock_guard lock(weights_mutex_);
    if (SharedBuffer held = weights_[weights.key].lock()) return held;
    if (packed.size() == 0) packed = weights.pack();
    SharedBuffer result =
        allocate(queue, static_cast<int64_t>(packed.size()), label, gl::BufferUsage::Weights, Purpose::Weights);
    queue.run(graph::Upload{result->attachment(), packed.span()});
    weights_[weights.key] = result;
    // Sweeping whenever the count doubles costs a constant time for each entry.
    if (std::has_single_bit(weights_.size()))
        std::erase_if(weights_, [](const auto& entry) { return entry.second.expired(); });
    return result;
}

Arenas& Memory::lease(graph::Queue& queue, const std::vector<int64_t>& sizes) {
    auto found =
        std::ranges::find_if(arenas_, [&](const Arenas& arenas) { return !arenas.leased && fits(arenas, sizes); });
    if (found == arenas_.end()) found = std::ranges::find(arenas_, false, &Arenas::leased);
    Arenas& arenas = found == arenas_.end() ? arenas_.emplace_back() : *found;
    if (arenas.buffers.size() < sizes.size()) arenas.buffers.resize(sizes.size());
    for (size_t i = 0; i < sizes.size(); ++i) {
        SharedBuffer& held = arenas.buffers[i];
        if (!held || held->buffer.size() < sizes[i])
            held = allocate(queue, sizes[i], "arena", gl::BufferUsage::Computed, Purpose::Transient);
    }
    arenas.leased = true;
    return arenas;
}

void Memory::remove_instance() {
    if (arenas_.size() <= --instances_) return;
    arenas_.erase(std::ranges::min_element(arenas_, {},
                                           [](const Arenas& each) { return std::pair(each.leased, size_of(each)); }));
}

void Memory::trim(int64_t most) {
    std::erase_if(temporaries_, is_idle);
    std::erase_if(arenas_, [&](const Arenas& arenas) { return !arenas.leased && size_of(arenas) > most; });
}

}  // namespace tp::execute
