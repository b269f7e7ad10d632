#include "runtime/graph/runner.hpp"

#include <algorithm>
#include <array>

namespace tp::graph {
namespace {

/// The components of uniforms that OpenGL guarantees a compute shader.
constexpr size_t kMostUniforms = 512;

/// An iteration of a loop waits for all of the one before.
constexpr gl::Barriers kShaderAccesses = gl::barrier::kStorage | gl::barrier::kTextureFetch | gl::barrier::kUniforms |
                                         gl::barrier::kImages | gl::barrier::kIndirectCommands;

gl::Barriers accesses_of(const Pass& pass) {
    gl::Barriers bits = 0;
    for (const Use& use : pass.uses) bits |= barrier_bit(use.access);
    return bits;
}

gl::TextureTarget target_of(Access access) {
    return access == Access::TextureArray ? gl::TextureTarget::Array2D : gl::TextureTarget::Plain2D;
}

}  // namespace

Runner::Runner(const gl::Driver& driver, const Graph& graph, int64_t max_workgroups)
    : graph_(graph),
      programs_(graph.programs.size()),
      max_workgroups_(max_workgroups),
      sampler_(driver, false),
      mipmap_sampler_(driver, true),
      arenas_(graph.arenas.size()),
      attachments_(graph.resources.size()) {
    for (const Pass& pass : graph.passes) {
        for (const Use& use : pass.uses) {
            if (use.access == Access::BufferTexture && !views_.contains({use.resource, use.format}))
                views_.emplace(std::pair(use.resource, use.format), View{gl::BufferTexture(driver)});
        }
    }
}

Attachment Runner::locate(ResourceId id) const {
    const Resource& resource = graph_.resources[id];
    return resource.imported ? attachments_[id] : arenas_[resource.arena] + resource.offset;
}

void Runner::bind(Queue& queue, const Use& use, const Window& window) {
    gl::StateGuard& state = queue.state();
    const Attachment place = locate(use.resource) + window.offset;
    // A window that lies past the end of a short buffer is for items that this run does not have.
    const gl::BufferPlace in_buffer{place.name, place.room > 0 ? place.offset : 0};
    const int64_t size = std::clamp<int64_t>(place.room, 4, std::max<int64_t>(window.size, 4));
    const gl::Sampler& sampler = place.level > 0 ? mipmap_sampler_ : sampler_;
    switch (use.access) {
        case Access::StorageRead:
        case Access::StorageWrite: return gl::bind_storage(state, use.slot, in_buffer, size);
        case Access::Uniform: return gl::bind_uniforms(state, use.slot, in_buffer, size);
        case Access::Command: return;
        case Access::Image:
            return gl::bind_image(state, use.slot, {.texture = place.name, .level = place.level, .layer = place.layer},
                                  use.format);
        case Access::TextureArray:
        case Access::Texture: return gl::bind_texture(state, use.slot, target_of(use.access), place.name, sampler);
        case Access::BufferTexture: {
            View& view = views_.at({use.resource, use.format});
            view.texture.bind(state, use.slot, sampler);
            if (view.target != place) view.texture.show(state, use.format, in_buffer, size);
            view.target = place;
        }
    }
}

void Runner::dispatch(Queue& queue, const Pass& pass, gl::Barriers barriers, const Band& band, int64_t first,
                      int64_t end) {
    queue.begin_dispatch(barriers);
    const gl::DebugGroup group(queue.state(), pass.label);
    for (size_t i = 0; i < pass.uses.size(); ++i) bind(queue, pass.uses[i], band.windows[i]);
    std::array<int32_t, kMostUniforms> changed;
    std::span<const int32_t> uniforms = band.uniforms;
    if (!dispatches_.passes.empty()) {
        const Dispatches::Kernel& kernel = dispatches_.passes[pass.kernel];
        std::ranges::copy(band.uniforms, changed.begin());
        for (size_t i = kernel.first_uniform; i < kernel.end_uniform; ++i)
            changed[dispatches_.uniforms[i].slot] = dispatches_.uniforms[i].value;
        uniforms = std::span(changed).first(band.uniforms.size());
    }
    gl::prepare_dispatch(queue.state(), *programs_[pass.program], first, end, uniforms);
    // The command covers all of a pass. A slice of it is dispatched directly, and its spare invocations stop at once.
    if (pass.uses.back().access == Access::Command && first == 0 && end > 0 && end == end_of(pass)) {
        const Attachment command = locate(pass.uses.back().resource);
        return gl::dispatch(queue.state(), gl::BufferPlace{command.name, command.offset});
    }
    gl::dispatch(queue.state(), std::max<int64_t>(launch_of(pass).workgroups(first, end), 1));
}

tp::dispatch::Launch Runner::launch_of(const Pass& pass) const {
    tp::dispatch::Launch launch = pass.launch;
    if (!dispatches_.passes.empty()) launch.period = dispatches_.passes[pass.kernel].period;
    return launch;
}

int64_t Runner::end_of(const Pass& pass) const {
    const int64_t most = pass.bands.back().end;
    return dispatches_.passes.empty() ? most
                                      : std::clamp(dispatches_.passes[pass.kernel].end, pass.bands.front().first, most);
}

int64_t Runner::iterations_of(const Pass& pass) const {
    if (!pass.loop) return 1;
    const Pass& last = graph_.passes[pass.loop->second];
    return dispatches_.passes.empty() ? last.iterations : dispatches_.passes[last.kernel].iterations;
}

Cursor Runner::from(Cursor cursor) const {
    for (; !finished(cursor); ++cursor.pass) {
        const Pass& next = graph_.passes[cursor.pass];
        if (end_of(next) > next.bands.front().first) break;
        cursor.owed |= next.barrier;
    }
    return cursor;
}

int64_t Runner::items_ahead(const Cursor& cursor) const {
    const Pass& pass = graph_.passes[cursor.pass];
    const Band& band = pass.bands[cursor.band];
    const int64_t first = band.first + cursor.done;
    const int64_t each = pass.launch.items_in_workgroup();
    const int64_t period = launch_of(pass).period;
    const int64_t ahead = std::min({band.end, end_of(pass), (first / each + max_workgroups_) * each}) - first;
    return period > 0 ? std::min(ahead, period * pass.launch.most_periods) : ahead;
}

void Runner::step(Queue& queue, Cursor& cursor, int64_t at_most) {
    const Pass& pass = graph_.passes[cursor.pass];
    const Band& band = pass.bands[cursor.band];
    // The dispatches of one pass write different words, but through windows that overlap.
    const gl::Barriers bits = cursor.band == 0 && cursor.done == 0 ? pass.barrier | cursor.owed : accesses_of(pass);
    const int64_t first = band.first + cursor.done;
    const int64_t end = first + std::min(at_most, items_ahead(cursor));
    dispatch(queue, pass, bits, band, first, end);
    if (end == end_of(pass) && pass.iterations > 0 && cursor.iteration + 1 < iterations_of(pass)) {
        cursor = from({.pass = pass.loop.value().first, .owed = kShaderAccesses, .iteration = cursor.iteration + 1});
    } else if (end == end_of(pass)) {
        cursor = from({.pass = cursor.pass + 1, .iteration = pass.iterations > 0 ? 0 : cursor.iteration});
    } else if (end == band.end) {
        cursor = {.pass = cursor.pass, .band = cursor.band + 1, .iteration = cursor.iteration};
    } else {
        cursor.done = end - band.first;
    }
}

void Runner::warm_up(Queue& queue, size_t index) {
    const Pass& pass = graph_.passes[index];
    dispatch(queue, pass, accesses_of(pass), pass.bands.front(), 0, 0);
}

void warm_up_alone(const gl::Driver& driver, const Pass& pass, const gl::Program& program,
                   const std::vector<TextureKind>& textures) {
    constexpr int64_t kStandInBytes = 768;
    Graph graph{.programs = {""}, .passes = {pass}};
    Pass& alone = graph.passes[0];
    alone.program = 0;
    for (size_t i = 0; i < alone.uses.size(); ++i) {
        alone.uses[i].resource = i;
        // llvmpipe compiles a program differently for a buffer texture whose size has a second byte of zero.
        Window& window = alone.bands[0].windows[i];
        window = {0, (window.size & 0xff00) == 0 ? kStandInBytes / 4 : kStandInBytes};
        graph.resources.push_back({.imported = true});
    }
    Queue queue(driver, false);
    const gl::Buffer buffer(queue.state(), kStandInBytes, gl::BufferUsage::Weights, "Tensorpass warm-up");
    std::vector<gl::Texture> stand_ins;
    Runner runner(driver, graph, 1);
    runner.set_program(0, {std::shared_ptr<void>(), &program});
    for (const Use& use : alone.uses) {
        gl::Name name = buffer.name();
        if (use.access == Access::Texture || use.access == Access::TextureArray || use.access == Access::Image) {
            const TextureKind& kind = textures[pass.uses[use.resource].resource];
            const gl::FormatId format = use.access == Access::Image ? use.format : kind.format;
            name = stand_ins
                       .emplace_back(queue.state(), target_of(use.access), format, kind.width, kind.height,
                                     "Tensorpass warm-up")
                       .name();
        }
        runner.attach(use.resource, {name});
    }
    runner.warm_up(queue, 0);
    // Another context may use the program only once the commands that made it are complete.
    gl::finish(queue.state());
}

}  // namespace tp::graph
