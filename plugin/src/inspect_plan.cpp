#include <fmt/ranges.h>

#include <chrono>

#include "plugin/src/inspect.hpp"
#include "runtime/compile/report.hpp"

using namespace tp;
using namespace tp::plugin;
using execute::Instance;

namespace {

constexpr std::chrono::milliseconds kShareOfFrame{2};

/// The shape that a resource's tensor has in a run. A count is taken at its limit.
Shape shape_of(const compile::Content& content, const compile::RunSizes& sizes) {
    Shape shape(content.value.shape.size());
    std::ranges::transform(content.value.shape, shape.begin(), std::cref(sizes.lengths));
    return shape;
}

class PlanView : public tp_plan_view {
public:
    PlanView(const Model& model, const compile::Plan& plan, const compile::RunSizes& sizes,
             const std::vector<double>& times)
        : tp_plan_view{} {
        std::vector<const char*> programs;
        programs.reserve(plan.graph.programs.size());
        for (const std::string& source : plan.graph.programs) programs.push_back(store_.keep(source));
        for (const graph::Pass& pass : plan.graph.passes) {
            const compile::PassNote& note = plan.notes[pass.tag];
            const compile::PassWork work = plan.work(pass, sizes.lengths);
            std::vector<uint32_t> reads;
            std::vector<uint32_t> writes;
            for (const graph::Use& use : pass.uses)
                (graph::writes(use.access) ? writes : reads).push_back(use.resource);
            passes_.push_back({store_.keep(pass.label), store_.keep(note.kernel), store_.keep(note.variant),
                               programs[pass.program],
                               store_.keep(fmt::format("{}", fmt::join(compile::barrier_names(pass.barrier), ", "))),
                               store_.keep(std::vector<uint32_t>(note.operators.begin(), note.operators.end())),
                               store_.keep(std::move(reads)), store_.keep(std::move(writes)), work.items,
                               work.multiply_adds, times.empty() ? -1 : times[passes_.size()]});
        }
        for (const graph::Resource& resource : plan.graph.resources) {
            resources_.push_back({store_.keep(resource.label),
                                  nullptr,
                                  {},
                                  resource.bytes,
                                  resource.offset,
                                  resource.arena,
                                  resource.first_pass,
                                  resource.last_pass});
        }
        for (const compile::Content& content : plan.contents) {
            resources_[content.resource].array = array_of(content.value.type, shape_of(content, sizes));
            if (content.name.empty() || content.placement.storage == kernels::Storage::Texture) continue;
            resources_[content.resource].tensor = store_.keep(content.name);
        }
        for (size_t i = 0; i < model.main().outputs.size() && !plan.stop; ++i) {
            const std::optional<graph::ResourceId>& resource = plan.outputs[i].resource;
            if (resource) resources_[*resource].tensor = store_.keep(model.tensors[model.main().outputs[i]].name);
        }
        for (const compile::Port& port : plan.inputs) {
            const Shape& shape = sizes.ports[inputs_.size()].shape;
            Shape numbers(port.elements.size());
            std::ranges::transform(port.elements, numbers.begin(), std::cref(sizes.lengths));
            const Bytes& values =
                assumed_.emplace_back(port.assumed      ? port.assumed->bytes
                                      : numbers.empty() ? Bytes()
                                                        : Array::from_integers(port.type, shape, numbers).bytes);
            inputs_.push_back(array_of(port.type, shape, values.data()));
        }
        static_cast<tp_plan_view&>(*this) = {passes_.data(),
                                             resources_.data(),
                                             inputs_.data(),
                                             static_cast<uint32_t>(passes_.size()),
                                             static_cast<uint32_t>(resources_.size()),
                                             static_cast<uint32_t>(inputs_.size()),
                                             !plan.request.start.resumes,
                                             plan.stop ? store_.keep(plan.stop->reason) : nullptr};
    }

private:
    ViewStore store_;
    std::vector<tp_pass_view> passes_;
    std::vector<tp_resource_view> resources_;
    std::vector<tp_array> inputs_;
    std::vector<Bytes> assumed_;
};

/// Turns a tensor from its stored layout back into row-major order, which undoes kernels::pack().
void unpack(const compile::Content& content, const Shape& shape, std::span<const std::byte> stored,
            std::span<std::byte> plain) {
    const kernels::Layout& layout = content.placement.layout;
    const Shape stored_strides = contiguous_strides(kernels::stored_shape(shape, layout));
    Shape strides = stored_strides;
    for (size_t i = 0; i < layout.order.size(); ++i) strides[layout.order[i]] = stored_strides[i];
    const size_t size = element_size(content.value.type);
    for (size_t element = 0; element * size < plain.size(); ++element) {
        size_t position = 0;
        for (size_t axis = shape.size(), rest = element; axis-- > 0; rest /= shape[axis])
            position += rest % shape[axis] * strides[axis];
        std::memcpy(&plain[element * size], &stored[position * size], size);
    }
}

}  // namespace

tp_status tp_inspect_plan(tp_instance instance, uint32_t flags, const tp_plan_view** view, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        *required(view, "view") = nullptr;
        checked_flags(flags, TP_REPORT_TIMES, "flags");
        const std::vector<double> times = flags & TP_REPORT_TIMES ? self.run_timed() : std::vector<double>{};
        const execute::Executable* planned =
            self.run().paused() ? &self.run().executable() : self.planner().planned(self.blocks());
        if (planned != nullptr)
            *view = new PlanView(*planned->model(), planned->plan(),
                                 self.run().paused() ? planned->sizes() : self.planner().sizes(), times);
        return planned != nullptr;
    });
}

tp_status tp_inspect_segment(tp_instance instance, uint32_t index, const tp_plan_view** view, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        *required(view, "view") = nullptr;
        const auto& later = self.run().segments().visited();
        if (index > 0 && index <= later.size())
            *view = new PlanView(*later[index - 1]->model(), later[index - 1]->plan(), later[index - 1]->sizes(), {});
    });
}

void tp_inspect_free_plan(const tp_plan_view* view) {
    delete static_cast<const PlanView*>(view);
}

tp_status tp_inspect_mirror(tp_instance source, tp_instance* mirror, tp_error* error) {
    return with_instance(source, error, [&](Instance& self) {
        *required(mirror, "mirror") = {};
        auto created = std::make_unique<Instance>(source.context->runtime, self.source());
        created->mirror_inputs(self);
        *mirror = adopt(*source.context, std::move(created));
    });
}

tp_status tp_inspect_follow(tp_instance mirror, tp_instance source, const tp_model_view* model, tp_error* error) {
    return with_instance(mirror, error, [&](Instance& self) {
        const Instance& followed = resolve(source);
        if (!self.is_mirror() || self.source() != followed.source()) {
            fail(Fault::InvalidArgument, "'mirror' was not made by tp_inspect_mirror from an instance of this model");
        }
        if (followed.source()->model() != model_of(model))
            throw Misuse(TP_ERROR_STALE_HANDLE, "the model was reloaded; inspect it anew");
        self.mirror_inputs(followed);
        require_data(self.ports());
        execute::Planner& planner = self.planner();
        const auto deadline = std::chrono::steady_clock::now() + kShareOfFrame;
        while (planner.update() == execute::Progress::Some && std::chrono::steady_clock::now() < deadline) {
        }
        return planner.ready(false) != nullptr;
    });
}

tp_status tp_inspect_input(tp_instance instance, uint32_t index, tp_array* array, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        *required(array, "array") = {.rank = -1};
        const execute::Ports& ports = self.ports();
        if (index >= ports.input_count())
            fail(Fault::InvalidArgument, "'index' is {}, but there are {} inputs", index, ports.input_count());
        // The request borrows its values from the ports, so they outlive it.
        compile::Request request;
        std::vector<Array> spare;
        ports.describe(request, spare);
        const auto& [shape, values] = request.inputs[index].tensor;
        *array = array_of(ports.tensor(index).type, shape, values ? values->bytes.data() : nullptr);
    });
}

tp_status tp_inspect_step(tp_instance instance, uint32_t* done, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        required(done, "done");
        const bool stepped = self.advance_pass();
        *done = self.run().passes_done();
        return stepped;
    });
}

tp_status tp_inspect_peek(tp_instance instance, uint32_t resource, void* data, size_t bytes, tp_error* error) {
    return with_instance(instance, error, [&](Instance& self) {
        if (!self.run().paused()) fail(Fault::MissingInput, "no run is paused; step first");
        execute::Executable& executable = self.run().executable();
        const compile::Plan& plan = executable.plan();
        const auto content = std::ranges::find(plan.contents, resource, &compile::Content::resource);
        if (content == plan.contents.end() || content->placement.storage == kernels::Storage::Texture ||
            content->placement.nibbles || !std::ranges::any_of(plan.graph.passes, [&](const graph::Pass& pass) {
                return std::ranges::count(pass.uses, resource, &graph::Use::resource) > 0;
            })) {
            fail(Fault::InvalidArgument, "resource {} is no buffer that a pass uses", resource);
        }
        const ir::Value& value = content->value;
        const Shape shape = shape_of(*content, executable.sizes());
        execute::require_match(content->name, value.type, shape, value.type, bytes);
        const graph::Attachment place = executable.runner().locate(resource);
        std::vector<std::byte> stored(std::min(plan.graph.resources[resource].bytes, place.room));
        graph::Queue queue = instance.context->runtime.open_queue();
        queue.run(graph::Readback{place, stored});
        unpack(*content, shape, stored, bytes_of(data, bytes));
    });
}
