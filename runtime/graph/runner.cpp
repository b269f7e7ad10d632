#include "runtime/graph/runner.hpp"

#include <algorithm>

namespace tp::graph {
namespace {

uint32_t own_bits(const Pass& pass) {
    uint32_t bits = 0;
    for (const Use& use : pass.uses) bits |= barrier_bit(use.access);
    return bits;
}

}  // namespace

Runner::Runner(const gl::Api& gl, const Graph& graph, std::vector<std::shared_ptr<const gl::Program>> programs,
               int64_t max_workgroups)
    : graph_(graph),
      programs_(std::move(programs)),
      max_workgroups_(max_workgroups),
      sampler_(gl),
      arenas_(graph.arenas.size()),
      attachments_(graph.resources.size()),
      views_(graph.resources.size()) {
    // With this sampler a texture is complete whatever filters the host left on it.
    gl.SamplerParameteri(sampler_.name(), GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    gl.SamplerParameteri(sampler_.name(), GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    for (const Pass& pass : graph.passes) {
        for (const Use& use : pass.uses) {
            gl::Texture& texture = views_[use.resource].texture;
            if (use.access == Access::BufferTexture && texture.name() == 0) texture = gl::Texture(gl);
        }
    }
}

Attachment Runner::locate(ResourceId id) const {
    const Resource& resource = graph_.resources[id];
    if (resource.imported) return attachments_[id];
    Attachment place = arenas_[resource.arena];
    place.offset += resource.offset;
    return place;
}

void Runner::bind(gl::StateGuard& state, const Use& use, const Window& window) {
    Attachment place = locate(use.resource);
    place.offset += window.offset;
    switch (use.access) {
        case Access::StorageRead:
        case Access::StorageWrite: return state.bind_storage(use.slot, place.name, place.offset, window.size);
        case Access::Image: return state.bind_image(use.slot, place.name, use.format);
        case Access::Texture: state.bind_texture(use.slot, GL_TEXTURE_2D, place.name); break;
        case Access::BufferTexture: {
            View& view = views_[use.resource];
            state.bind_texture(use.slot, GL_TEXTURE_BUFFER, view.texture.name());
            if (view.target != place)
                state.gl().TexBufferRange(GL_TEXTURE_BUFFER, use.format, place.name, place.offset, window.size);
            view.target = place;
        }
    }
    state.bind_sampler(use.slot, sampler_.name());
}

void Runner::dispatch(gl::StateGuard& state, const Pass& pass, const Band& band, int64_t first, int64_t end) {
    const gl::Api& gl = state.gl();
    const gl::Program& program = *programs_[pass.program];
    state.use_program(program.name());
    for (size_t i = 0; i < pass.uses.size(); ++i) bind(state, pass.uses[i], band.windows[i]);
    gl.Uniform2i(0, static_cast<GLint>(first), static_cast<GLint>(end));
    if (program.has_numbers()) gl.Uniform4iv(1, static_cast<GLsizei>(band.uniforms.size() / 4), band.uniforms.data());
    gl.DispatchCompute(std::max<int64_t>((end - first + pass.workgroup - 1) / pass.workgroup, 1), 1, 1);
}

void Runner::step(gl::StateGuard& state, Cursor& cursor, int64_t items) {
    const Pass& pass = graph_.passes[cursor.pass];
    const Band& band = pass.bands[cursor.band];
    // The dispatches of one pass write different words, but through windows that overlap.
    const uint32_t bits = cursor.band == 0 && cursor.done == 0 ? pass.barrier : own_bits(pass);
    if (bits != 0) state.gl().MemoryBarrier(bits);
    const int64_t first = band.first + cursor.done;
    const int64_t end = first + std::min({items, max_workgroups_ * pass.workgroup, band.end - first});
    dispatch(state, pass, band, first, end);
    if (end < band.end) {
        cursor.done = end - band.first;
    } else {
        cursor = cursor.band + 1 < pass.bands.size() ? Cursor{cursor.pass, cursor.band + 1} : Cursor{cursor.pass + 1};
    }
}

void Runner::warm_up(gl::StateGuard& state, size_t index) {
    const Pass& pass = graph_.passes[index];
    state.gl().MemoryBarrier(own_bits(pass));
    dispatch(state, pass, pass.bands.front(), 0, 0);
}

}  // namespace tp::graph
