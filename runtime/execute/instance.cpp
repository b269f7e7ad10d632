#include "runtime/execute/instance.hpp"

#include "runtime/execute/bindings/checks.hpp"
#include "runtime/model/error.hpp"

namespace tp::execute {

Instance::Instance(Context& context, const std::shared_ptr<ModelSource>& source)
    : context_(context),
      source_(source),
      ports_(context, *source),
      states_(context, ports_, source->state_pairs()),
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

const compile::Form* Instance::output(size_t port) {
    static const compile::Form kUnknown;
    const Executable* executable = planner_.planned(blocks());
    if (executable == nullptr) return nullptr;
    if (!executable->plan().stop) return &executable->port(port);
    return run_.result(port) != nullptr ? run_.result(port) : &kUnknown;
}

std::optional<graph::Attachment> Instance::output_buffer(size_t port) {
    if (!ports_.bindings()[port].textures.empty()) {
        fail(Fault::InvalidArgument, "the output {} goes to a texture, so it has no buffer",
             quote(ports_.tensor(port).name));
    }
    const Executable* executable = planner_.planned(blocks());
    if (executable == nullptr) return std::nullopt;
    if (executable->plan().stop) {
        fail(Fault::InvalidArgument, "the size of {} is known only when a run ends, so bind a buffer of your own. {}",
             quote(ports_.tensor(port).name), executable->plan().stop->reason);
    }
    fit(ports_, executable->plan());
    return ports_.bindings()[port].buffer();
}

void Instance::write(size_t input, ElementType type, std::span<const std::byte> bytes) {
    ports_.write(input, type, bytes);
    states_.replaced(input);
}

void Instance::write_image(size_t input, const gl::HostImage& image, const ImageConvention& convention,
                           bool transformed) {
    ImageUpload& upload = uploads_[input];
    const SharedTexture texture = upload.stage(context_, ports_.tensor(input).name, image);
    ports_.bind_texture(
        input, {.corner = {.texture = texture->texture.name()}, .convention = convention, .transformed = transformed},
        0, texture);
    upload.commit(context_, image, texture);
}

void Instance::rebound(size_t port) {
    run_.forget_result(port);
    planner_.rebound();
    // A binding that needs no new plan holds at once, even for a run that is later repeated.
    const Executable* ready = planner_.ready_now();
    const Binding& binding = ports_.bindings()[port];
    if (ready == nullptr || run_.paused() || !run_.uses(ready)) return;
    const bool checked_later = ready->plan().stop && port >= ports_.input_count();
    if (checked_later || !binding.textures.empty() ||
        (binding.is_hosts() && binding.room >= round_up(ready->port(port).bytes(), 4))) {
        run_.rebind(port, binding);
    } else {
        run_.unload();
    }
}

bool Instance::outdated() {
    const Executable* ready = planner_.ready_now();
    if (ready == nullptr) return true;
    shown_.reset();
    if (run_.paused()) return !run_.uses(ready);
    if (!run_.uses(ready)) run_.unload();
    return false;
}

const DeviceTensor& Instance::result(size_t output) const {
    const std::string& name = ports_.tensor(output).name;
    if (!ports_.bindings()[output].textures.empty()) {
        fail(Fault::InvalidArgument, "the output {} goes to a texture; read that, or unbind it", quote(name));
    }
    const DeviceTensor* tensor = run_.result(output);
    if (tensor == nullptr)
        fail(Fault::MissingInput, "the output {} has not been computed; finish a run first", quote(name));
    return *tensor;
}

ReadResult Instance::read(size_t output, ElementType type, std::span<std::byte> bytes) {
    return read_now(context_, ports_.tensor(output).name, result(output), run_.finished_runs(), type, bytes);
}

bool Instance::request_readback(size_t port) {
    if (port < ports_.input_count()) {
        const graph::Attachment place = states_.place(port);
        state_form_.type = ports_.tensor(port).type;
        state_form_.shape = ports_.shape(port);
        return readbacks_[port].request(context_, state_form_, place, nullptr, run_.finished_runs());
    }
    const DeviceTensor& tensor = result(port);
    return readbacks_[port].request(context_, tensor, tensor.place, tensor.count, run_.finished_runs());
}

std::optional<ReadResult> Instance::poll_readback(size_t port, ElementType type, std::span<std::byte> bytes) {
    return readbacks_[port].poll(context_, ports_.tensor(port).name, type, bytes);
}

void Instance::bind_count(size_t output, gl::Name buffer, uint64_t offset) {
    ports_.bind_count(output, buffer, offset);
    if (run_.loaded() && !run_.paused()) run_.rebind_count(output, ports_.bindings()[output].count);
}

void Instance::set_rows(std::optional<int64_t> rows) {
    if (ports_.input_count() == 0) fail(Fault::InvalidArgument, "the model has no input, and so no batch");
    if (rows && ports_.shapes_known()) require_capacity(*rows);
    planner_.allow_partial_batches();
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

void Instance::fit(Ports& ports, const compile::Plan& plan) {
    graph::Queue queue = context_.open_queue();
    require_fit(queue, ports, plan);
    ports.allocate(queue, plan);
}

void Instance::prepare() {
    planner_.forget_failure();
    const std::shared_ptr<Executable> executable = planner_.ready(true);
    states_.check(executable->plan(), executable->plan());
    fit(ports_, executable->plan());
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
    std::shared_ptr<Executable> executable = planner_.ready(block);
    if (!executable) return load_earlier_run();
    // From here on the host may have deleted what the last run had bound.
    run_.unload();
    shown_.reset();
    states_.check(executable->plan(), executable->plan());
    fit(ports_, executable->plan());
    run_.load(std::move(executable), ports_.bindings(), rows_.value_or(kMaxElements), !is_mirror_);
    return true;
}

bool Instance::load_earlier_run() {
    if (!is_mirror_) planner_.await();
    if (shown_) {
        run_.load(std::move(shown_->executable), shown_->bindings, shown_->rows, true);
        shown_.reset();
    } else if (const std::unique_ptr<Overtaken> overtaken = planner_.take_overtaken()) {
        load_overtaken(*overtaken);
    }
    if (run_.loaded() && !run_.bindings_intact()) run_.unload();
    // With no run to repeat, a binding that does not fit would otherwise be "not ready" for ever.
    if (const Executable* planned = run_.loaded() ? nullptr : planner_.planned(false)) {
        graph::Queue queue = context_.open_queue();
        require_fit(queue, ports_, planned->plan());
    }
    return run_.loaded();
}

void Instance::load_overtaken(Overtaken& overtaken) {
    const compile::Plan& plan = overtaken.executable->plan();
    try {
        states_.check(plan, plan);
        require_data(overtaken.ports);
        fit(overtaken.ports, plan);
    } catch (const Error&) {
        // The host has moved on from these bindings, and may have deleted them: there is nothing for it to mend.
        return;
    }
    const std::vector<Binding>& bindings = overtaken.ports.bindings();
    const auto outputs = [&](const std::vector<Binding>& all) { return std::span(all).subspan(ports_.input_count()); };
    if (run_.loaded() && !std::ranges::equal(outputs(run_.setup().bindings), outputs(bindings), same_host_objects))
        shown_ = run_.setup();
    run_.load(std::move(overtaken.executable), bindings, rows_.value_or(kMaxElements), true);
}

// A blocking instance never repeats a run. So it lets go of the buffers of the last one, and a resize can use them
// again.
void Instance::after_run() {
    if (blocks() && !run_.paused()) run_.unload();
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
