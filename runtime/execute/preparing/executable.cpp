#include "runtime/execute/preparing/executable.hpp"

#include <algorithm>

#include "runtime/kernels/kernel.hpp"

namespace tp::execute {
namespace {

using RandomKey = std::array<uint32_t, 4>;

/// Gives the arenas back and hands over to the host when a warm-up ends, even by an exception.
struct WarmUp {
    graph::Queue& queue;
    Arenas& arenas;

    ~WarmUp() {
        arenas.leased = false;
        // To the driver, a warm-up wrote all that it had bound, and the host may use its objects in any way next.
        queue.hand_over(gl::barrier::kAll);
    }
};

/// True if a texture that is written is also bound for reading. A pass must not sample a texture that it writes.
bool is_also_read(const std::vector<Binding>& bindings, const TextureBinding& written) {
    return std::ranges::any_of(bindings, [&](const Binding& binding) {
        return std::ranges::any_of(binding.textures, [&](const TextureBinding& other) {
            return other.spec.access.image_format == 0 && other.corner.texture == written.corner.texture;
        });
    });
}

/// The layers of a batch's texture that so many bytes of its tensor come from.
int layers_to_stage(const TextureBinding& texture, const compile::Form& tensor, int64_t bytes) {
    const int64_t row = Box(tensor.shape).with(0, 1).count() * element_size(tensor.type);
    return static_cast<int>(std::clamp<int64_t>(bytes / std::max<int64_t>(row, 1), 1, texture.layers));
}

}  // namespace

Executable::Executable(Context& context, std::shared_ptr<Preparation> preparation)
    : context_(context),
      model_(preparation->model),
      plan_(preparation->plan),
      preparation_(std::move(preparation)),
      supply_(std::in_place, context.programs(), plan_->graph, preparation_->shared_programs),
      runner_(context.driver(), plan_->graph, context.limits().workgroups),
      costs_(*plan_),
      staging_(port_count()) {
    resize(plan_->planned_sizes);
    for (size_t i = 0; i < staging_.size(); ++i) staging_[i].textures.resize(port(i).textures.size());
    context.add_demand(plan_->graph.arena_bytes());
}

Executable::~Executable() {
    abandon();
    context_.remove_demand(plan_->graph.arena_bytes());
}

void Executable::resize(const compile::RunSizes& sizes) {
    sizes_ = sizes;
    if (plan_->symbols->variables().empty()) return;
    plan_->size_passes(sizes.lengths, runner_.dispatches());
    costs_.resize(*plan_, sizes.lengths);
}

bool Executable::waiting() const {
    return preparation_ && !preparation_->abandoned && preparation_->stage != Preparation::Stage::Done;
}

void Executable::abandon() {
    if (preparation_) preparation_->abandoned = true;
}

bool Executable::build_step(graph::Queue& queue, const std::vector<Binding>& bindings, bool block) {
    const WarmUp warm_up{queue, context_.memory().lease(queue, plan_->graph.arenas)};
    attach(warm_up.arenas);
    attach(queue, bindings, false);
    return build_next(queue, block);
}

bool Executable::build_step_on_copies(graph::Queue& queue, std::vector<Binding> bindings) {
    for (Binding& binding : bindings) {
        binding.transform.buffer = 0;
        binding.direct = binding.own != nullptr;
        // Nothing is copied here, so every texture can have a stand-in.
        for (TextureBinding& texture : binding.textures) texture.level.uncopyable = false;
    }
    const WarmUp warm_up{queue, context_.memory().lease(queue, plan_->graph.arenas)};
    attach(warm_up.arenas);
    attach(queue, bindings, true);
    const bool built = build_next(queue, false);
    if (!ready()) return built;
    for (Staging& stage : staging_) {
        stage.buffer.reset();
        for (TextureStaging& texture : stage.textures) texture.picture.reset();
    }
    return built;
}

bool Executable::build_next(graph::Queue& queue, bool block) {
    if (preparation_->stage == Preparation::Stage::Done && preparation_->compile_failure) {
        std::rethrow_exception(preparation_->compile_failure);
    }
    const graph::Graph& graph = plan_->graph;
    while (block && supply_->start_next()) {
    }
    bool built = false;
    if (const size_t next = weights_.size(); next < plan_->weights.size()) {
        const compile::Weights& weights = plan_->weights[next];
        weights_.push_back(context_.memory().weights(queue, weights, std::exchange(preparation_->packed[next], {}),
                                                     graph.resources[weights.resource].label));
        runner_.attach(weights.resource, weights_.back()->attachment());
    } else if (!supply_->done()) {
        const size_t index = supply_->next();
        const graph::Pass& pass = graph.passes[index];
        const std::string& source = graph.programs[pass.program];
        std::shared_ptr<const gl::Program> program = context_.programs().find(source);
        built = !program;
        if (built) {
            supply_->start_next();
            if (!block && !supply_->is_complete(pass)) return true;
            program = supply_->build(pass);
            context_.programs().add(source, program);
        }
        programs_set_ += runner_.has_program(pass.program) ? 0 : 1;
        runner_.set_program(pass.program, std::move(program));
        supply_->pop();
        runner_.warm_up(queue, index);
    }
    if (weights_.size() == plan_->weights.size() && supply_->done()) {
        preparation_.reset();
        supply_.reset();
    }
    return built;
}

bool Executable::is_staged(size_t index, const std::vector<Binding>& bindings) const {
    // An empty tensor may have no buffer, or one with no room, and GL binds no empty range.
    return is_passed_on(index) || (staged_ && !bindings[index].direct) || bindings[index].buffer().room == 0 ||
           bindings[index].buffer().name == 0;
}

graph::Attachment Executable::place(size_t index, const std::vector<Binding>& bindings) const {
    if (port(index).in_place) index = port(index).in_place->input;
    const SharedBuffer& own = staging_[index].buffer;
    return own && is_staged(index, bindings) ? own->attachment() : bindings[index].buffer();
}

DeviceTensor Executable::take_output(size_t output) {
    Staging& stage = staging_[plan_->inputs.size() + output];
    const graph::Attachment place = stage.buffer ? stage.buffer->attachment() : graph::Attachment{};
    return {sizes_.ports[plan_->inputs.size() + output], place, std::move(stage.buffer), std::move(stage.count)};
}

void Executable::attach(const Arenas& arenas) {
    for (size_t i = 0; i < plan_->graph.arenas.size(); ++i) runner_.attach_arena(i, arenas.buffers[i]->attachment());
}

void Executable::attach(graph::Queue& queue, const std::vector<Binding>& bindings, bool staged) {
    staged_ = staged;
    if (plan_->random_key.resource && !random_key_) {
        random_key_ = context_.memory().allocate(queue, sizeof(RandomKey), "random key", gl::BufferUsage::Parameters);
        runner_.attach(*plan_->random_key.resource, random_key_->attachment());
    }
    for (size_t i = 0; i < staging_.size(); ++i) {
        const compile::Port& tensor = port(i);
        for (size_t k = 0; k < tensor.textures.size(); ++k) {
            if (tensor.textures[k].texture) attach_texture(queue, bindings, i, k);
        }
        Staging& stage = staging_[i];
        if (tensor.count) {
            if (!stage.count) stage.count = context_.memory().temporary(queue, sizeof(int32_t));
            runner_.attach(*tensor.count, stage.count->attachment());
        }
        if (tensor.resource) attach_buffer(queue, bindings, i);
    }
}

void Executable::attach_buffer(graph::Queue& queue, const std::vector<Binding>& bindings, size_t index) {
    const compile::Port& tensor = port(index);
    const size_t holder = tensor.in_place ? tensor.in_place->input : index;
    SharedBuffer& staged = staging_[holder].buffer;
    // Whole state gets its copy beforehand, so that a frame in which the host changes a row allocates nothing.
    const bool may_need_copy = staged_ && index < plan_->inputs.size();
    if (!staged && is_passed_on(index)) {
        staged = context_.memory().temporary(queue, tensor.capacity_bytes);
    } else if (!staged && (may_need_copy || is_staged(holder, bindings))) {
        staged =
            context_.memory().allocate(queue, round_up(std::max<int64_t>(tensor.capacity_bytes, 1), 16), "staging");
    }
    runner_.attach(*tensor.resource, place(index, bindings));
}

void Executable::stage_input(graph::Queue& queue, const std::vector<Binding>& bindings, size_t input) {
    for (size_t i = 0; i < port_count(); ++i) {
        const compile::Port& tensor = port(i);
        if (!tensor.resource || (tensor.in_place ? tensor.in_place->input : i) != input) continue;
        attach_buffer(queue, bindings, i);
        const graph::Attachment from = bindings[input].buffer();
        queue.run(graph::Copy{from, place(i, bindings), std::min(tensor.capacity_bytes, from.room)});
    }
}

void Executable::attach_texture(graph::Queue& queue, const std::vector<Binding>& bindings, size_t port_index,
                                size_t index) {
    const TextureBinding& texture = bindings[port_index].textures[index];
    const compile::TexturePort& resources = port(port_index).textures[index];
    TextureStaging& stage = staging_[port_index].textures[index];
    const bool written = is_written(port_index, index);
    stage.in_use = (staged_ && !texture.level.uncopyable) ||
                   (written && (!texture.level.writable || is_also_read(bindings, texture)));
    if (stage.in_use) {
        const gl::Format& format = written ? *gl::find_format(texture.level.format->image) : *texture.level.format;
        const bool whole = texture.is_copied_whole();
        const int layers = texture.layers == 1
                               ? 1
                               : layers_to_stage(texture, sizes_.ports[port_index], port(port_index).capacity_bytes);
        context_.memory().ensure_texture(
            queue, stage.picture, written ? gl::TextureTarget::Plain2D : texture.corner.target, format,
            whole ? texture.level.width : texture.width, whole ? texture.level.height : texture.height, layers);
        runner_.attach(*resources.texture, {stage.picture->texture.name()});
    } else {
        runner_.attach(*resources.texture, {texture.corner.texture, 0, 0,
                                            written ? texture.corner.level : texture.level.lod, texture.corner.layer});
    }
    if (!stage.view) {
        const int64_t bytes = plan_->graph.resources[*resources.view].bytes;
        stage.view = context_.memory().allocate(queue, bytes, "texture view", gl::BufferUsage::Parameters);
        // The rows that a crowd does not use may have no transforms.
        queue.run(graph::Clear{stage.view->attachment() + kernels::kViewBytes, bytes - kernels::kViewBytes});
    }
    runner_.attach(*resources.view, stage.view->attachment());
    upload_view(queue, bindings[port_index], port_index, index);
}

void Executable::upload_view(graph::Queue& queue, const Binding& binding, size_t port_index, size_t index) {
    const TextureBinding& texture = binding.textures[index];
    TextureStaging& stage = staging_[port_index].textures[index];
    compile::Extent size{binding.textures[0].width, binding.textures[0].height};
    if (port_index < plan_->inputs.size()) {
        const Shape& shape = sizes_.ports[port_index].shape;
        const compile::ImageAxes axes({}, shape, binding.textures[0].spec);
        size = {shape[axes.x], shape[axes.y]};
    }
    TextureView view = view_of(texture, binding.transform, size);
    if (stage.in_use) view.place = {0, 0, view.place[2], stage.picture->layers - 1};
    if (stage.in_use && !texture.is_copied_whole()) view.rect[0] = view.rect[1] = 0;
    if (stage.uploaded != view) queue.run(graph::Upload{stage.view->attachment(), std::as_bytes(std::span(&view, 1))});
    stage.uploaded = view;
    if (!texture.transformed || binding.transform.buffer == 0) return;
    const graph::Attachment from{binding.transform.buffer, binding.transform.offset};
    if (texture.spec.access.row_transforms) {
        const int64_t rows = std::min(binding.transform.count, sizes_.ports[port_index].shape[0]);
        return queue.run(
            graph::Copy{from, stage.view->attachment() + kernels::kViewBytes, rows * kernels::kTransformBytes});
    }
    queue.run(graph::Copy{from, stage.view->attachment(), sizeof view.matrix});
    stage.uploaded.reset();
}

void Executable::set_random_key(graph::Queue& queue, uint64_t seed, uint32_t run, uint32_t segment) {
    const RandomKey key{static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32), run, segment};
    if (!random_key_) return;
    queue.run(graph::Upload{random_key_->attachment(), std::as_bytes(std::span(key))});
}

void Executable::take_inputs(graph::Queue& queue, const std::vector<Binding>& bindings) {
    copy_staging(queue, bindings, false);
}

void Executable::publish(graph::Queue& queue, const std::vector<Binding>& bindings) {
    copy_staging(queue, bindings, true);
}

void Executable::copy_texture(graph::Queue& queue, const TextureBinding& texture, size_t port_index,
                              const OwnTexture& staged, bool outward) {
    const compile::Form& tensor = sizes_.ports[port_index];
    const int layers = staged.layers == 1 ? 1 : layers_to_stage(texture, tensor, tensor.bytes());
    if (!texture.level.can_blit())
        return queue.run(graph::CopyLayers{texture.corner, staged.texture.name(), staged.width, staged.height, layers});
    for (int layer = 0; layer < layers; ++layer) {
        gl::TexturePlace from = texture.corner;
        gl::TexturePlace to{staged.target, staged.texture.name(), 0, layer};
        from.layer += layer;
        if (outward) std::swap(from, to);
        queue.run(graph::Blit{context_.blitter(), from, to, staged.width, staged.height,
                              texture.level.format->kind == gl::Format::Depth, !outward && layer == 0});
    }
}

void Executable::copy_staging(graph::Queue& queue, const std::vector<Binding>& bindings, bool outward) {
    for (size_t i = 0; i < staging_.size(); ++i) {
        if (staging_[i].buffer && port(i).resource && !is_passed_on(i) && is_staged(i, bindings) &&
            outward == (i >= plan_->inputs.size())) {
            graph::Attachment from = bindings[i].buffer();
            graph::Attachment to = staging_[i].buffer->attachment();
            if (outward) std::swap(from, to);
            queue.run(graph::Copy{from, to, sizes_.ports[i].bytes()});
        }
        if (!outward && i < plan_->inputs.size() && staging_[i].count)
            queue.run(graph::Copy{bindings[i].count, staging_[i].count->attachment(), sizeof(uint32_t)});
        for (size_t k = 0; k < staging_[i].textures.size(); ++k) {
            const TextureStaging& stage = staging_[i].textures[k];
            if (stage.in_use && outward == is_written(i, k))
                copy_texture(queue, bindings[i].textures[k], i, *stage.picture, outward);
        }
    }
}

}  // namespace tp::execute
