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

SharedBuffer Memory::allocate(gl::StateGuard& state, int64_t size, std::string_view label, GLenum usage,
                              Purpose purpose) {
    SharedBuffer result(
        new OwnBuffer{{state, size, usage}, next_serial(), {totals_[static_cast<size_t>(purpose)], size}});
    gl::label(state.gl(), GL_BUFFER, result->buffer.name(), "Tensorpass " + std::string(label));
    return result;
}

SharedBuffer Memory::temporary(gl::StateGuard& state, int64_t size) {
    size = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::max<int64_t>(size, 16))));
    const auto found = std::ranges::find_if(
        temporaries_, [&](const SharedBuffer& held) { return is_idle(held) && held->buffer.size() == size; });
    if (found != temporaries_.end()) return *found;
    if (std::ranges::count_if(temporaries_, is_idle) > kIdleTemporaries) std::erase_if(temporaries_, is_idle);
    return temporaries_.emplace_back(allocate(state, size, "temporary"));
}

void Memory::upload(gl::StateGuard& state, GLuint buffer, int64_t offset, std::span<const std::byte> bytes) {
    const SharedBuffer source = temporary(state, std::ssize(bytes));
    gl::write_buffer(state, source->buffer.name(), 0, bytes);
    gl::copy_buffer(state, source->buffer.name(), 0, buffer, offset, std::ssize(bytes));
}

void Memory::ensure_picture(gl::StateGuard& state, SharedPicture& picture, GLenum target, const gl::Format& format,
                            int width, int height) {
    if (picture && picture->target == target && &picture->format == &format && picture->width == width &&
        picture->height == height)
        return;
    picture.reset(
        new OwnPicture{{state, target, format.id, width, height},
                       target,
                       format,
                       width,
                       height,
                       {totals_[static_cast<size_t>(Purpose::Other)], int64_t{width} * height * format.bytes}});
    gl::label(state.gl(), GL_TEXTURE, picture->picture.name(), "Tensorpass staging");
}

bool Memory::holds(const compile::Weights& weights) {
    const std::lock_guard lock(weights_mutex_);
    const auto found = weights_.find(weights.key);
    return found != weights_.end() && !found->second.expired();
}

SharedBuffer Memory::weights(gl::StateGuard& state, const compile::Weights& weights, Bytes packed,
                             std::string_view label) {
    const std::lock_guard lock(weights_mutex_);
    if (SharedBuffer held = weights_[weights.key].lock()) return held;
    if (packed.size() == 0) packed = kernels::pack(weights.values, weights.placement);
    SharedBuffer result = allocate(state, static_cast<int64_t>(packed.size()), label, GL_STATIC_DRAW, Purpose::Weights);
    gl::write_buffer(state, result->buffer.name(), 0, packed.span());
    weights_[weights.key] = result;
    // Sweeping whenever the count doubles costs a constant time for each entry.
    if (std::has_single_bit(weights_.size()))
        std::erase_if(weights_, [](const auto& entry) { return entry.second.expired(); });
    return result;
}

Arenas& Memory::lease(gl::StateGuard& state, const std::vector<int64_t>& sizes) {
    auto found =
        std::ranges::find_if(arenas_, [&](const Arenas& arenas) { return !arenas.leased && fits(arenas, sizes); });
    if (found == arenas_.end()) found = std::ranges::find(arenas_, false, &Arenas::leased);
    Arenas& arenas = found == arenas_.end() ? arenas_.emplace_back() : *found;
    if (arenas.buffers.size() < sizes.size()) arenas.buffers.resize(sizes.size());
    for (size_t i = 0; i < sizes.size(); ++i) {
        SharedBuffer& held = arenas.buffers[i];
        if (!held || held->buffer.size() < sizes[i])
            held = allocate(state, sizes[i], "arena", GL_DYNAMIC_COPY, Purpose::Transient);
    }
    arenas.leased = true;
    return arenas;
}

void Memory::remove_instance() {
    if (arenas_.size() <= --instances_) return;
    arenas_.erase(std::ranges::min_element(arenas_, {},
                                           [](const Arenas& each) { return std::pair(each.leased, size_of(each)); }));
}

void Memory::trim(int64_t needed) {
    std::erase_if(temporaries_, is_idle);
    std::erase_if(arenas_, [&](const Arenas& arenas) { return !arenas.leased && size_of(arenas) > 2 * needed; });
}

}  // namespace tp::execute
