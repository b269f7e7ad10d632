#include "runtime/graph/runner.hpp"

#include <algorithm>

namespace tp::graph {
namespace {

uint32_t own_bits(const Pass& pass) {
    uint32_t bits = 0;
    for (const Use& use : pass.uses) bits |= barrier_bit(use.access);
    return bits;
}

/// Through a sampler of ours, a texture is complete whatever filters the host left on it.
gl::Sampler nearest_sampler(const gl::Api& gl, GLint min_filter) {
    gl::Sampler sampler(gl);
    gl.SamplerParameteri(sampler.name(), GL_TEXTURE_MIN_FILTER, min_filter);
    gl.SamplerParameteri(sampler.name(), GL_TEXTURE_MAG_FILTER, GL_NEAREST);
    return sampler;
}

}  // namespace

Runner::Runner(const gl::Api& gl, const Graph& graph, int64_t max_workgroups)
    : graph_(graph),
      programs_(graph.programs.size()),
      max_workgroups_(max_workgroups),
      sampler_(nearest_sampler(gl, GL_NEAREST)),
      mipmap_sampler_(nearest_sampler(gl, GL_NEAREST_MIPMAP_NEAREST)),
      arenas_(graph.arenas.size()),
      attachments_(graph.resources.size()) {
    for (const Pass& pass : graph.passes) {
        for (const Use& use : pass.uses) {
            if (use.access != Access::BufferTexture) continue;
            gl::Texture& texture = views_[{use.resource, use.format}].texture;
            if (texture.name() == 0) texture = gl::Texture(gl);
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
        case Access::StorageWrite:
            return state.bind_range(GL_SHADER_STORAGE_BUFFER, use.slot, place.name, place.offset, window.size);
        case Access::Uniform:
            return state.bind_range(GL_UNIFORM_BUFFER, use.slot, place.name, place.offset, window.size);
        case Access::Image: return state.bind_image(use.slot, place.name, place.level, place.layer, use.format);
        case Access::TextureArray: state.bind_texture(use.slot, GL_TEXTURE_2D_ARRAY, place.name); break;
        case Access::Texture: state.bind_texture(use.slot, GL_TEXTURE_2D, place.name); break;
        case Access::BufferTexture: {
            View& view = views_.at({use.resource, use.format});
            state.bind_texture(use.slot, GL_TEXTURE_BUFFER, view.texture.name());
            if (view.target != place)
                state.gl().TexBufferRange(GL_TEXTURE_BUFFER, use.format, place.name, place.offset, window.size);
            view.target = place;
        }
    }
    state.bind_sampler(use.slot, (place.level > 0 ? mipmap_sampler_ : sampler_).name());
}

void Runner::dispatch(gl::StateGuard& state, const Pass& pass, const Band& band, int64_t first, int64_t end) {
    const gl::Api& gl = state.gl();
    const gl::Program& program = *programs_[pass.program];
    const gl::DebugGroup group(state, pass.label);
    state.use_program(program.name());
    for (size_t i = 0; i < pass.uses.size(); ++i) bind(state, pass.uses[i], band.windows[i]);
    gl.Uniform2i(0, static_cast<GLint>(first), static_cast<GLint>(end));
    if (program.has_numbers()) gl.Uniform4iv(1, static_cast<GLsizei>(band.uniforms.size() / 4), band.uniforms.data());
    gl.DispatchCompute(std::max<int64_t>((end + pass.workgroup - 1) / pass.workgroup - first / pass.workgroup, 1), 1,
                       1);
}

int64_t Runner::end_of(const Pass& pass) const {
    return limits_.empty() ? pass.bands.back().end : limits_[pass.tag];
}

int64_t Runner::items_ahead(const Cursor& cursor) const {
    const Pass& pass = graph_.passes[cursor.pass];
    const Band& band = pass.bands[cursor.band];
    const int64_t first = band.first + cursor.done;
    return std::min({band.end, end_of(pass), (first / pass.workgroup + max_workgroups_) * pass.workgroup}) - first;
}

void Runner::step(gl::StateGuard& state, Cursor& cursor, int64_t at_most) {
    const Pass& pass = graph_.passes[cursor.pass];
    const Band& band = pass.bands[cursor.band];
    // The dispatches of one pass write different words, but through windows that overlap.
    const uint32_t bits = cursor.band == 0 && cursor.done == 0 ? pass.barrier : own_bits(pass);
    if (bits != 0) state.gl().MemoryBarrier(bits);
    const int64_t first = band.first + cursor.done;
    const int64_t end = first + std::min(at_most, items_ahead(cursor));
    dispatch(state, pass, band, first, end);
    if (end == end_of(pass)) {
        cursor = {cursor.pass + 1};
    } else if (end == band.end) {
        cursor = {cursor.pass, cursor.band + 1};
    } else {
        cursor.done = end - band.first;
    }
}

void Runner::warm_up(gl::StateGuard& state, size_t index) {
    const Pass& pass = graph_.passes[index];
    state.gl().MemoryBarrier(own_bits(pass));
    dispatch(state, pass, pass.bands.front(), 0, 0);
}

void warm_up_alone(const gl::Api& gl, const Pass& pass, const gl::Program& program,
                   const std::vector<TextureKind>& textures) {
    constexpr int64_t kStandInBytes = 768;
    Graph graph{.programs = {""}, .passes = {pass}};
    Pass& alone = graph.passes[0];
    alone.program = 0;
    for (size_t i = 0; i < alone.uses.size(); ++i) {
        alone.uses[i].resource = i;
        alone.bands[0].windows[i] = {0, kStandInBytes};
        graph.resources.push_back({.imported = true});
    }
    gl::StateGuard state(gl, false);
    const gl::Buffer buffer(state, kStandInBytes, GL_STATIC_DRAW);
    std::vector<gl::Picture> pictures;
    Runner runner(gl, graph, 1);
    runner.set_program(0, {std::shared_ptr<void>(), &program});
    for (const Use& use : alone.uses) {
        GLuint name = buffer.name();
        if (use.access == Access::Texture || use.access == Access::TextureArray || use.access == Access::Image) {
            const GLenum target = use.access == Access::TextureArray ? GL_TEXTURE_2D_ARRAY : GL_TEXTURE_2D;
            const TextureKind& kind = textures[pass.uses[use.resource].resource];
            const GLenum format = use.access == Access::Image ? use.format : kind.format;
            name = pictures.emplace_back(state, target, format, kind.width, kind.height).name();
        }
        runner.attach(use.resource, {name});
    }
    runner.warm_up(state, 0);
    // Another context may use the program only once the commands that made it are complete.
    gl.Finish();
}

}  // namespace tp::graph
