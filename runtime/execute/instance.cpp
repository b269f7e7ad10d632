#include "runtime/execute/instance.hpp"

#include "runtime/execute/bindings/checks.hpp"
#include "runtime/execute/bindings/host_data.hpp"
#include "runtime/model/error.hpp"
#include "runtime/model/quantisation.hpp"

namespace tp::execute {

Instance::Instance(Context& context, const std::shared_ptr<ModelSource>& source)
    : context_(context),
      source_(source),
      ports_(context, *source),
      states_(context, ports_, source->state_pairs(),
              [this](graph::Queue& queue, size_t input, size_t output, bool changes) {
                  run_.release_state(queue, input, output, changes);
              }),
      planner_(context, source, ports_),
      run_(context, source, states_) {}

void Instance::configure(const compile::Options& options, const kernels::Tuning& tuning) {
    run_.unload();
    shown_.reset();
    for (size_t port = ports_.input_count() + source_->outputs().size(); port < ports_.size(); ++port) {
        run_.forget_result(port);
        readbacks_.erase(port);
    }
    planner_.configure(options, tuning);
}

const Executable& Instance::plan() {
    return *planner_.planned(true);
}

std::vector<compile::Segment> Instance::segments() {
    const Executable& first = plan();
    std::vector<compile::Segment> all{{&first.plan(), planner_.sizes()}};
    if (!first.plan().stop || last_plan_.lock() != first.shared_plan()) return all;
    for (const auto& later : run_.segments().visited()) all.push_back({&later->plan(), later->sizes()});
    return all;
}

const compile::Form* Instance::output(size_t port) {
    static const compile::Form kUnknown;
    if (ports_.awaits_host() && run_.result(port) != nullptr) return run_.result(port);
    const Executable* executable = planner_.planned(blocks());
    if (executable == nullptr) return nullptr;
    if (!executable->plan().stop) return &planner_.sizes().ports[port];
    return run_.result(port) != nullptr ? run_.result(port) : &kUnknown;
}

std::optional<graph::Attachment> Instance::output_buffer(size_t port) {
    if (!ports_.bindings()[port].textures.empty()) {
        fail(Fault::InvalidArgument, "the output {} goes to a texture, so it has no buffer",
             quote(ports_.tensor(port).name));
    }
    if (ports_.awaits_host() && !ports_.is_state(port) && run_.result(port) != nullptr) return run_.result(port)->place;
    ports_.expose(port);
    const Executable* executable = planner_.planned(blocks());
    if (executable == nullptr) return std::nullopt;
    if (executable->plan().stop) {
        fail(Fault::InvalidArgument, "the size of {} is known only when a run ends, so bind a buffer of your own. {}",
             quote(ports_.tensor(port).name), executable->plan().stop->reason);
    }
    fit(ports_, executable->plan(), planner_.sizes());
    const graph::Attachment place = ports_.bindings()[port].buffer();
    // The last result may be in the state's buffer, or in a smaller one of the output's.
    if (const DeviceTensor* last = run_.paused() ? nullptr : run_.packed_result(port);
        last != nullptr && last->place.name != place.name && last->bytes() <= place.room)
        context_.open_queue().run(graph::Copy{last->place, place, last->bytes()});
    return place;
}

void Instance::write(size_t input, ElementType type, std::span<const std::byte> bytes) {
    const Tensor& tensor = ports_.tensor(input);
    const Shape& shape = ports_.shape(input);
    const bool reals = type == ElementType::Float32 && tensor.quantisation.kind != Quantisation::Kind::None;
    const Box part = part_held(tensor.name, reals ? type : held_type(tensor.type, type), shape, type, bytes.size(),
                               ports_.follows_batch(input) && !ports_.is_state(input) ? rows_ : std::nullopt);
    if (type != tensor.type) {
        const int size = element_size(tensor.type);
        const std::span<std::byte> converted = context_.scratch(part.count() * size, element_count(shape) * size);
        reals ? quantise(tensor, shape, bytes, converted)
              : convert_elements(tensor.name, type, bytes, tensor.type, converted);
        bytes = converted;
    }
    states_.release(input, true);
    ports_.write(input, part, bytes);
    states_.replaced(input);
}

void Instance::write_image(size_t input, const Frame& frame, const TextureRequest& request) {
    ImageUpload& upload = uploads_[input];
    const UploadedFrame staged = upload.stage(context_, ports_.tensor(input).name, frame);
    bind_image(input, staged, request);
    upload.commit(context_, staged);
}

void Instance::bind_image(size_t input, const UploadedFrame& frame, TextureRequest request) {
    request.corner.texture = frame.texture->texture.name();
    request.width = frame.width;
    request.height = frame.height;
    request.yuv = frame.yuv;
    ports_.bind_texture(input, request, 0, frame.texture);
}

const UploadedFrame& Instance::image(size_t input) const {
    const auto found = uploads_.find(input);
    if (found == uploads_.end() || !found->second.last().texture)
        fail(Fault::MissingInput, "no picture has been written to {}, so there is none to share",
             quote(ports_.name(input)));
    return found->second.last();
}

void Instance::rebound(size_t port) {
    run_.forget_result(port);
    planner_.rebound();
    // A binding that needs no new plan holds at once, even for a run that is later repeated.
    const Executable* ready = planner_.ready_now();
    if (ready == nullptr || run_.paused() || !run_.uses(ready)) return;
    // The loaded run may be for other lengths, which the new binding need not fit.
    if (!run_.has_sizes(planner_.sizes())) return run_.unload();
    const Binding& binding = ports_.bindings()[port];
    const bool checked_later = ready->plan().stop && port >= ports_.input_count();
    if (checked_later || !binding.textures.empty() ||
        (binding.is_hosts() && binding.room >= round_up(planner_.sizes().ports[port].bytes(), 4))) {
        run_.rebind(port, binding);
    } else {
        run_.unload();
    }
}

bool Instance::outdated() {
    if (ports_.awaits_host() && !run_.paused()) return false;
    const Executable* ready = planner_.ready_now();
    if (ready == nullptr) return true;
    shown_.reset();
    const bool is_loaded = run_.uses(ready) && run_.has_sizes(planner_.sizes());
    if (run_.paused()) return !is_loaded;
    if (!is_loaded) run_.unload();
    return false;
}

const DeviceTensor& Instance::result(size_t output) {
    const std::string& name = ports_.tensor(output).name;
    if (!ports_.bindings()[output].textures.empty()) {
        fail(Fault::InvalidArgument, "the output {} goes to a texture; read that, or unbind it", quote(name));
    }
    states_.release(output, false);
    const DeviceTensor* tensor = run_.packed_result(output);
    if (tensor == nullptr)
        fail(Fault::MissingInput, "the output {} has not been computed; finish a run first", quote(name));
    return *tensor;
}

ReadResult Instance::read(size_t output, ElementType type, std::span<std::byte> bytes) {
    return read_now(context_, ports_.tensor(output).name, result(output), run_.finished_runs(), type, bytes);
}

bool Instance::request_readback(size_t port) {
    if (port < ports_.input_count()) {
        states_.contents(port, state_read_);
        const SharedBuffer copy = std::move(state_read_.own);
        return readbacks_[port].request(context_, state_read_, run_.finished_runs(), 0);
    }
    const DeviceTensor& tensor = result(port);
    const std::shared_ptr<const compile::Plan> plan = last_plan_.lock();
    const int64_t capacity = plan && !plan->stop && !plan->sources.empty() ? plan->port(port).capacity_bytes + 4 : 0;
    return readbacks_[port].request(context_, tensor, run_.finished_runs(), capacity);
}

std::optional<ReadResult> Instance::poll_readback(size_t port, ElementType type, std::span<std::byte> bytes) {
    return readbacks_[port].poll(context_, ports_.tensor(port).name, type, bytes);
}

void Instance::bind_count(size_t output, gl::Name buffer, uint64_t offset) {
    ports_.bind_count(output, buffer, offset);
    if (run_.loaded() && !run_.paused()) run_.rebind_count(output, ports_.bindings()[output].count);
}

void Instance::bind_length(std::string_view symbol, gl::Name buffer, uint64_t offset) {
    ports_.bind_length(symbol, buffer, offset);
    planner_.rebound();
    // A run that is repeated while a new plan is not ready may still need the buffer that has been unbound.
    for (size_t input = 0; input < ports_.input_count() && run_.loaded() && !run_.paused(); ++input) {
        if (const graph::Attachment& count = ports_.bindings()[input].count; count.name != 0)
            run_.rebind_count(input, count);
    }
}

void Instance::set_rows(std::optional<int64_t> rows) {
    if (ports_.input_count() == 0) fail(Fault::InvalidArgument, "the model has no input, and so no batch");
    if (rows && ports_.shapes_known()) require_capacity(*rows);
    planner_.set_rows(rows.value_or(kMaxElements));
    rows_ = rows;
}

void Instance::require_capacity(int64_t rows) const {
    const Shape& shape = ports_.shape(0);
    if (shape.empty() || rows > shape[0]) {
        fail(Fault::Shape, "{} rows are more than the input {}, of shape {}, has; set a larger shape or fewer rows",
             rows, quote(ports_.tensor(0).name), to_string(shape));
    }
}

void Instance::mirror_inputs(const Instance& other) {
    ports_.mirror_inputs(other.ports_);
    is_mirror_ = true;
}

void Instance::fit(Ports& ports, const compile::Plan& plan, const compile::RunSizes& sizes) {
    graph::Queue queue = context_.open_queue();
    require_fit(queue, ports, plan, sizes);
    ports.allocate(queue, plan, sizes);
}

void Instance::make_ready(const compile::Plan& plan) {
    states_.check(planner_.sizes(), plan, planner_.sizes());
    fit(ports_, plan, planner_.sizes());
    if (run_.paused() || source_->state_pairs().empty()) return;
    states_.restore();
    graph::Queue queue = context_.open_queue();
    if (ports_.arrange_state(queue, plan, planner_.sizes())) run_.unload();
}

void Instance::prepare() {
    planner_.forget_failure();
    make_ready(planner_.ready(true)->plan());
}

void Instance::trim() {
    planner_.trim();
    run_.segments().trim();
    if (planner_.ready_now() == nullptr && !ports_.awaits_host()) ports_.trim();
}

Progress Instance::update() {
    const Progress progress = run_.segments().update();
    return progress != Progress::None ? progress : planner_.update();
}

bool Instance::load_run(bool block) {
    if (run_.paused() && run_.bindings_intact()) return true;
    run_.cancel();
    require_data(ports_);
    if (rows_) require_capacity(*rows_);
    // A mirror computes all the rows of a crowd, and those that have no picture are unspecified.
    if (!is_mirror_) require_pictures(ports_, rows_);
    std::shared_ptr<Executable> executable = planner_.ready(block);
    if (!executable) return load_earlier_run();
    // From here on the host may have deleted what the last run had bound.
    run_.unload();
    shown_.reset();
    make_ready(executable->plan());
    last_plan_ = executable->shared_plan();
    run_.load(std::move(executable), planner_.sizes(), ports_.bindings(), rows_.value_or(kMaxElements), !is_mirror_);
    return true;
}

bool Instance::load_earlier_run() {
    if (!is_mirror_) planner_.await();
    if (shown_) {
        run_.load(std::move(shown_->executable), shown_->sizes, shown_->bindings, shown_->rows, true);
        shown_.reset();
    } else if (const std::unique_ptr<Overtaken> overtaken = planner_.take_overtaken()) {
        load_overtaken(*overtaken);
    }
    if (run_.loaded() && !run_.bindings_intact()) run_.unload();
    // With no run to repeat, a binding that does not fit would otherwise be "not ready" for ever.
    if (const Executable* planned = run_.loaded() ? nullptr : planner_.planned(false)) {
        graph::Queue queue = context_.open_queue();
        require_fit(queue, ports_, planned->plan(), planner_.sizes());
    }
    return run_.loaded();
}

void Instance::load_overtaken(Overtaken& overtaken) {
    const compile::Plan& plan = overtaken.executable->plan();
    const std::optional<compile::RunSizes> sizes = planner_.sizes_of(overtaken);
    if (!sizes || !states_.can_repeat(plan, *sizes)) return;
    try {
        states_.check(*sizes, plan, *sizes);
        require_data(overtaken.ports);
        require_pictures(overtaken.ports, rows_);
        fit(overtaken.ports, plan, *sizes);
    } catch (const Error&) {
        // The host has moved on from these bindings, and may have deleted them: there is nothing for it to mend.
        return;
    }
    const std::vector<Binding>& bindings = overtaken.ports.bindings();
    const auto outputs = [&](const std::vector<Binding>& all) { return std::span(all).subspan(ports_.input_count()); };
    if (run_.loaded() && !std::ranges::equal(outputs(run_.setup().bindings), outputs(bindings), same_host_objects))
        shown_ = run_.setup();
    run_.load(std::move(overtaken.executable), *sizes, bindings, rows_.value_or(kMaxElements), true);
}

// A blocking instance never repeats a run. So it lets go of the buffers of the last one, and a resize can use them
// again.
void Instance::after_run() {
    if ((blocks() || run_.resized_state()) && !run_.paused()) run_.unload();
}

void Instance::cancel() {
    run_.cancel();
    after_run();
}

bool Instance::enqueue() {
    if (!load_run(blocks())) return false;
    run_.complete();
    after_run();
    return true;
}

bool Instance::advance(double budget_ms) {
    spent_ = {};
    if (!load_run(blocks())) return false;
    if (is_mirror_) run_.segments().update();
    spent_ = run_.advance(budget_ms * 1e6, blocks());
    after_run();
    return true;
}

bool Instance::advance_pass() {
    if (!load_run(blocks())) return false;
    run_.advance_pass();
    after_run();
    return true;
}

std::vector<double> Instance::run_timed() {
    run_.cancel();
    load_run(true);
    std::vector<double> times = run_.complete_timed();
    after_run();
    return times;
}

}  // namespace tp::execute
