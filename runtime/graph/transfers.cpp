#include "runtime/graph/transfers.hpp"

namespace tp::graph {

void Upload::issue(gl::StateGuard& state) const {
    if (!bytes.empty()) gl::write_buffer(state, {to.name, to.offset}, bytes);
}

void Copy::issue(gl::StateGuard& state) const {
    if (size > 0) gl::copy_buffer(state, {from.name, from.offset}, {to.name, to.offset}, size);
}

void Clear::issue(gl::StateGuard& state) const {
    if (size > 0) gl::zero_buffer(state, {to.name, to.offset}, size);
}

void Readback::issue(gl::StateGuard& state) const {
    if (!bytes.empty()) gl::read_buffer(state, {from.name, from.offset}, bytes);
}

void Blit::issue(gl::StateGuard& state) const {
    if (with_swizzle) gl::copy_swizzle(state, from.target, from.texture, to.texture);
    blitter.copy(state, from, to, width, height, depth);
}

void CopyLayers::issue(gl::StateGuard& state) const {
    gl::copy_swizzle(state, from.target, from.texture, to);
    gl::copy_layers(state, from, to, width, height, layers);
}

}  // namespace tp::graph
