#include "runtime/execute/instance.hpp"

#include <algorithm>

#include "runtime/compile/compile.hpp"
#include "runtime/compile/images.hpp"
#include "runtime/model/error.hpp"

namespace tp::execute {
namespace {

constexpr size_t kPlansKept = 8;
constexpr size_t kLargestHostCopy = 4096;

int64_t byte_size(ElementType type, const Shape& shape) {
    return element_count(shape) * element_size(type);
}

void require_match(const Tensor& tensor, ElementType type, const Shape& shape, ElementType given, size_t bytes) {
    if (given != type) {
        fail(Fault::Type, "{} is {}, but the data is {}; convert the data", quote(tensor.name), to_string(type),
             to_string(given));
    }
    if (static_cast<int64_t>(bytes) != byte_size(type, shape)) {
        fail(Fault::Shape, "{} is {} {}, which is {} bytes, but {} were given", quote(tensor.name), to_string(type),
             to_string(shape), byte_size(type, shape), bytes);
    }
}

}  // namespace

Instance::Instance(Context& context, std::shared_ptr<const Model> model) : context_(context), model_(std::move(model)) {
    for (const TensorIndex index : model_->main().inputs) {
        const Tensor& tensor = model_->tensors[index];
        inputs_.push_back({.tensor = &tensor, .is_input = true, .shape = fixed_shape(tensor), .type = tensor.type});
    }
    configure({}, context.gl().software ? kernels::software_tuning() : kernels::hardware_tuning());
}

void Instance::configure(const compile::Options& options, const kernels::Tuning& tuning) {
    options_ = options;
    tuning_ = tuning;
    std::vector<TensorIndex> wanted = model_->main().outputs;
    outputs_.resize(wanted.size());
    wanted.insert(wanted.end(), options.pinned.begin(), options.pinned.end());
    outputs_.resize(wanted.size());
    for (size_t i = 0; i < wanted.size(); ++i) outputs_[i].tensor = &model_->tensors[wanted[i]];
    plans_.clear();
    planned_ = false;
}

Instance::Slot& Instance::find(std::string_view name, bool inputs, bool outputs) {
    for (std::vector<Slot>* slots : {&inputs_, &outputs_}) {
        for (Slot& slot : *slots) {
            if ((slot.is_input ? inputs : outputs) && slot.tensor->name == name) return slot;
        }
    }
    std::string known;
    for (const std::vector<Slot>* slots : {&inputs_, &outputs_}) {
        for (const Slot& slot : *slots) {
            if (slot.is_input ? inputs : outputs) known += (known.empty() ? "" : ", ") + quote(slot.tensor->name);
        }
    }
    fail(Fault::UnknownName, "the model has no {} named {}; it has {}",
         inputs && outputs ? "input or output"
         : inputs          ? "input"
                           : "output",
         quote(name), known.empty() ? "none" : known);
}

void Instance::adopt_shape(Slot& slot, Shape shape) {
    const auto& declared = slot.tensor->shape;
    const auto fits = [](const Dimension& dimension, int64_t extent) {
        return dimension.is_free() || dimension.size == extent;
    };
    if (declared && !std::ranges::equal(*declared, shape, fits)) {
        fail(Fault::Shape,
             "the input {} has the shape {}, but {} was given; resize the data, or import with --shape to change a "
             "fixed dimension",
             quote(slot.tensor->name), to_string(*declared), to_string(shape));
    }
    element_count(shape);
    if (slot.shape == shape) return;
    slot.shape = std::move(shape);
    slot.has_data = planned_ = false;
}

void Instance::set_shape(std::string_view name, std::span<const int64_t> shape) {
    Slot& slot = find(name, true, false);
    if (!slot.shape || !std::ranges::equal(*slot.shape, shape)) adopt_shape(slot, {shape.begin(), shape.end()});
}

const Shape& Instance::shape_of(const Slot& input) const {
    if (input.shape) return *input.shape;
    fail(Fault::MissingInput, "the input {} has the shape {}, which is not fixed; set its shape first",
         quote(input.tensor->name), input.tensor->shape ? to_string(*input.tensor->shape) : "unknown");
}

void Instance::reserve(gl::StateGuard& state, Slot& slot, int64_t bytes) {
    if (slot.own.buffer.name() == 0 || slot.own.buffer.size() < bytes)
        slot.own = context_.allocate(state, round_up(bytes, 16), GL_DYNAMIC_COPY);
}

void Instance::rebind(Slot& slot, Slot::Source source, GLuint name, int64_t offset) {
    if (slot.source != source) planned_ = false;
    slot.source = source;
    slot.bound = {name, offset, context_.next_serial()};
    slot.has_data = false;
}

void Instance::write(std::string_view name, ElementType type, std::span<const std::byte> bytes) {
    Slot& slot = find(name, true, false);
    require_match(*slot.tensor, slot.type, shape_of(slot), type, bytes.size());
    gl::StateGuard state(context_.gl());
    reserve(state, slot, static_cast<int64_t>(bytes.size()));
    slot.own.buffer.write(state, 0, bytes);
    if (planned_ && plans_.front().plan->inputs[&slot - inputs_.data()].assumed &&
        !std::ranges::equal(slot.copy, bytes))
        planned_ = false;
    rebind(slot, Slot::Source::Own, 0, 0);
    slot.copy.assign(bytes.begin(), bytes.size() <= kLargestHostCopy ? bytes.end() : bytes.begin());
    slot.has_data = true;
}

void Instance::read(std::string_view name, ElementType type, std::span<std::byte> bytes) {
    const Slot& slot = find(name, false, true);
    if (slot.source == Slot::Source::Texture)
        fail(Fault::InvalidArgument, "the output {} goes to a texture; read that, or unbind it", quote(name));
    if (!slot.has_data)
        fail(Fault::MissingInput, "the output {} has not been computed; enqueue a run first", quote(name));
    require_match(*slot.tensor, slot.type, slot.shape.value(), type, bytes.size());
    gl::StateGuard state(context_.gl());
    if (!bytes.empty()) gl::read_buffer(state, slot.attachment().name, slot.attachment().offset, bytes);
}

void Instance::bind_buffer(std::string_view name, GLuint buffer, uint64_t offset) {
    Slot& slot = find(name, true, true);
    gl::StateGuard state(context_.gl());
    const int64_t size = gl::buffer_size(state, buffer);
    if (size < 0) fail(Fault::InvalidArgument, "{}, given for {}, is not the name of a GL buffer", buffer, quote(name));
    if (offset % context_.limits().offset_alignment != 0 || offset > static_cast<uint64_t>(size)) {
        fail(Fault::InvalidArgument, "the offset {} for {} must be a multiple of {} within the buffer's {} bytes",
             offset, quote(name), context_.limits().offset_alignment, size);
    }
    rebind(slot, Slot::Source::Buffer, buffer, static_cast<int64_t>(offset));
    slot.room = size - slot.bound.offset;
}

void Instance::bind_texture(std::string_view name, GLuint texture, TensorLayout layout) {
    Slot& slot = find(name, true, true);
    const gl::Api& gl = context_.gl();
    gl::StateGuard state(gl);
    if (!gl.IsTexture(texture))
        fail(Fault::InvalidArgument, "{}, given for {}, is not the name of a GL texture", texture, quote(name));
    state.bind_texture(0, GL_TEXTURE_2D, texture);
    const auto level = [&](GLenum what) {
        GLint value = 0;
        gl.GetTexLevelParameteriv(GL_TEXTURE_2D, 0, what, &value);
        return value;
    };
    if (level(GL_TEXTURE_INTERNAL_FORMAT) != GL_RGBA8)
        fail(Fault::Type, "the texture for {} is not GL_RGBA8", quote(name));
    const compile::TextureSpec spec{level(GL_TEXTURE_WIDTH), level(GL_TEXTURE_HEIGHT), layout};
    if (slot.is_input && spec != slot.texture) {
        Shape shape;
        for (const Dimension& dimension : slot.tensor->shape.value_or(std::vector<Dimension>{}))
            shape.push_back(dimension.size);
        const compile::ImageAxes axes(slot.tensor->name, shape, layout);
        shape[0] = shape.size() == 4 ? 1 : shape[0];
        shape[axes.y] = spec.height;
        shape[axes.x] = spec.width;
        adopt_shape(slot, shape);
    }
    if (spec != slot.texture) planned_ = false;
    slot.texture = spec;
    rebind(slot, Slot::Source::Texture, texture, 0);
}

void Instance::unbind(std::string_view name) {
    rebind(find(name, true, true), Slot::Source::Own, 0, 0);
}

Instance::Description Instance::describe(std::string_view name) {
    const Slot& slot = find(name, true, true);
    if (slot.is_input) return {*slot.tensor, slot.type, shape_of(slot)};
    const compile::Port& port = plan().outputs[&slot - outputs_.data()];
    return {*slot.tensor, port.type, port.shape};
}

const compile::Plan& Instance::plan() {
    if (planned_) return *plans_.front().plan;
    const auto texture_of = [](const Slot& slot) {
        return slot.source == Slot::Source::Texture ? std::optional(slot.texture) : std::nullopt;
    };
    compile::Request request{.options = options_, .device = {context_.limits(), tuning_}};
    for (const Slot& slot : inputs_) {
        request.inputs.push_back({{shape_of(slot)}, texture_of(slot)});
        if (!slot.has_data || slot.copy.empty()) continue;
        request.inputs.back().tensor.values = Array{slot.type, *slot.shape, Bytes(slot.copy)};
    }
    for (const Slot& slot : outputs_) request.output_textures.push_back(texture_of(slot));
    const auto known =
        std::ranges::find_if(plans_, [&](const Planned& planned) { return planned.plan->serves(request); });
    if (known != plans_.end()) {
        plans_.splice(plans_.begin(), plans_, known);
    } else {
        plans_.push_front({std::make_shared<const compile::Plan>(compile::compile(*model_, request))});
    }
    planned_ = true;
    return *plans_.front().plan;
}

Executable& Instance::ready(gl::StateGuard& state) {
    const compile::Plan& current = plan();
    const auto each_slot = [&](auto visit) {
        for (size_t i = 0; i < inputs_.size(); ++i) visit(inputs_[i], current.inputs[i]);
        for (size_t i = 0; i < outputs_.size(); ++i) visit(outputs_[i], current.outputs[i]);
    };
    each_slot([&](Slot& slot, const compile::Port& port) {
        const int64_t bytes = round_up(byte_size(port.type, port.shape), 4);
        if (slot.source == Slot::Source::Own) reserve(state, slot, bytes);
        if (slot.source == Slot::Source::Buffer && slot.room < bytes) {
            fail(Fault::Shape,
                 "{} is {} {} and needs {} bytes, but its buffer has {} from the offset on; bind a larger one",
                 quote(slot.tensor->name), to_string(port.type), to_string(port.shape), bytes, slot.room);
        }
    });
    Planned& planned = plans_.front();
    if (!planned.executable) planned.executable = std::make_unique<Executable>(context_, state, planned.plan);
    if (plans_.size() > kPlansKept) plans_.resize(kPlansKept);
    each_slot([&](Slot& slot, const compile::Port& port) { planned.executable->attach(port, slot.attachment()); });
    return *planned.executable;
}

void Instance::prepare() {
    gl::StateGuard state(context_.gl());
    ready(state).warm_up(state);
    context_.gl().MemoryBarrier(GL_ALL_BARRIER_BITS);
}

Executable& Instance::begin_run(gl::StateGuard& state) {
    for (const Slot& slot : inputs_) {
        if (slot.source == Slot::Source::Own && !slot.has_data && element_count(shape_of(slot)) > 0) {
            fail(Fault::MissingInput, "the input {} has no data; write it or bind it first", quote(slot.tensor->name));
        }
    }
    Executable& executable = ready(state);
    for (size_t i = 0; i < outputs_.size(); ++i) {
        outputs_[i].shape = executable.plan().outputs[i].shape;
        outputs_[i].type = executable.plan().outputs[i].type;
        outputs_[i].has_data = true;
    }
    return executable;
}

void Instance::enqueue() {
    gl::StateGuard state(context_.gl());
    begin_run(state).run(state);
    context_.gl().MemoryBarrier(GL_ALL_BARRIER_BITS);
}

std::vector<double> Instance::run_timed() {
    prepare();
    gl::StateGuard state(context_.gl());
    std::vector<double> times = begin_run(state).run_timed(state);
    context_.gl().MemoryBarrier(GL_ALL_BARRIER_BITS);
    return times;
}

}  // namespace tp::execute
