#include "runtime/execute/preparing/planner.hpp"

#include <algorithm>

#include "runtime/execute/bindings/checks.hpp"
#include "runtime/model/error.hpp"

namespace tp::execute {
namespace {

constexpr size_t kPlansKept = 8;

std::string message_of(const std::exception_ptr& failure) {
    try {
        std::rethrow_exception(failure);
    } catch (const std::exception& error) {
        return error.what();
    }
}

bool same_values(const compile::Request& a, const compile::Request& b) {
    const auto bytes = [](const compile::InputRequest& input) {
        return input.tensor.values ? input.tensor.values->bytes.span() : std::span<const std::byte>();
    };
    return std::ranges::equal(a.inputs, b.inputs, std::ranges::equal, bytes, bytes);
}

}  // namespace

Planner::Planner(Context& context, std::shared_ptr<ModelSource> source, Ports& ports)
    : context_(context),
      source_(std::move(source)),
      ports_(ports),
      tuning_(context.device().tuning),
      version_(source_->version()),
      model_(source_->model()),
      revision_(ports.revision()) {}

void Planner::configure(const compile::Options& options, const kernels::Tuning& tuning) {
    std::vector<Tensor> pinned;
    pinned.reserve(options.pinned.size());
    for (const TensorIndex index : options.pinned) pinned.push_back(model_->tensors[index]);
    ports_.set_pinned(pinned);
    abandon();
    options_ = options;
    tuning_ = tuning;
}

void Planner::set_rows(int64_t rows) {
    const std::optional<int64_t> before = std::exchange(rows_, rows);
    if (before != rows) before ? invalidate() : abandon();
}

void Planner::set_memory_limit(int64_t bytes) {
    if (std::exchange(memory_limit_, bytes) != bytes) invalidate();
}

void Planner::abandon() {
    asked_.reset();
    late_.reset();
    drop_overtaken();
    invalidate();
}

void Planner::drop_overtaken() {
    if (!overtaken_) return;
    const std::unique_ptr<Overtaken> dropped = std::move(overtaken_);
    if (dropped->preparation) dropped->preparation->abandoned = true;
    if (dropped->executable) cache_.remove(dropped->executable);
}

void Planner::invalidate() {
    if (std::unique_ptr<Overtaken> asked = std::move(asked_); asked && (preparing_ || current_)) {
        asked->preparation = std::move(preparing_);
        asked->executable = std::move(current_);
        if (!asked->executable || !asked->executable->ready()) {
            drop_overtaken();
            overtaken_ = std::move(asked);
        } else if (asked->awaited) {
            late_ = std::move(asked);
        }
    }
    if (preparing_) preparing_->abandoned = true;
    if (current_) current_->abandon();
    if (current_ && !current_->ready()) cache_.remove(current_);
    preparing_.reset();
    current_.reset();
    failure_ = nullptr;
    falling_back_ = awaited_ = false;
}

void Planner::notice_changes() {
    if (version_ != source_->version()) {
        version_ = source_->version();
        if (!fallback_) fallback_ = model_;
        model_ = source_->model();
        invalidate();
    }
    if (revision_ != ports_.revision()) invalidate();
    revision_ = ports_.revision();
}

void Planner::describe(const Ports& ports, compile::Request& request, std::vector<Array>& spare) const {
    request.options = options_;
    request.options.memory_limit = memory_limit_;
    request.device = {context_.limits(), tuning_, context_.device().choices};
    request.rows = rows_;
    ports.describe(request, spare);
}

std::optional<compile::RunSizes> Planner::sizes_of(const Overtaken& overtaken) const {
    const compile::Plan& plan = overtaken.executable->plan();
    compile::Request request;
    std::vector<Array> spare;
    describe(overtaken.ports, request, spare);
    request.options = plan.request.options;
    if (compile::RunSizes sizes; plan.serves(request, sizes)) return sizes;
    // A value has changed since. The run then takes the way that the old one chose.
    const auto shape = [](const compile::InputRequest& input) { return input.tensor.shape; };
    const bool same = std::ranges::equal(request.inputs, plan.request.inputs, {}, shape, shape) &&
                      request.output_textures == plan.request.output_textures;
    return same ? std::optional(plan.planned_sizes) : std::nullopt;
}

void Planner::trim() {
    notice_changes();
    const auto is_roomy = [&](const auto& entry) {
        const auto& [source, capacity] = entry;
        if (source.kind != compile::Source::Kind::Extent) return false;
        const Shape& reserved = request_.inputs[source.port].reserved;
        const int64_t length = length_of(request_, source);
        return capacity > 2 * choose_capacity(length, source.index < reserved.size() ? reserved[source.index] : 0, 0,
                                              compile::Room::Wanted);
    };
    if (ready_now() != nullptr && std::ranges::any_of(current_->plan().capacities, is_roomy)) {
        cache_.remove(current_);
        invalidate();
    } else if (!current_ && !cache_.empty()) {
        // The shapes are halfway through a change, so the plan that was used last is likely to be needed.
        return cache_.resize(1);
    }
    cache_.remove_if([&](const auto& held) { return held != current_ && held->ready(); });
}

const compile::Request& Planner::request(const Model& model) {
    compile::Request& result = request_;
    describe(ports_, result, spare_arrays_);
    // A reloaded model may number its tensors differently.
    std::vector<TensorIndex>& pinned = result.options.pinned;
    for (size_t i = 0; i < pinned.size(); ++i) {
        const std::string& name = ports_.tensor(ports_.size() - pinned.size() + i).name;
        if (pinned[i] < model.tensors.size() && model.tensors[pinned[i]].name == name) continue;
        pinned[i] = std::ranges::find(model.tensors, name, &Tensor::name) - model.tensors.begin();
        if (pinned[i] == model.tensors.size())
            fail(Fault::UnknownName, "the reloaded model has no tensor {} to pin", quote(name));
    }
    return result;
}

bool Planner::recall() {
    const compile::Request& wanted = request(*wanted_model());
    const auto known = std::ranges::find_if(cache_, [&](const auto& held) {
        return held->model() == wanted_model() && held->plan().serves(wanted, sizes_);
    });
    if (known == cache_.end()) return false;
    cache_.splice(cache_.begin(), cache_, known);
    if (overtaken_ && overtaken_->executable == cache_.front()) {
        asked_ = std::move(overtaken_);
        asked_->executable.reset();
    }
    current_ = cache_.front();
    ports_.watch(&current_->plan());
    return true;
}

void Planner::start(bool block) {
    asked_ = block ? nullptr : std::make_unique<Overtaken>(Overtaken{ports_, awaited_});
    compile::Request wanted = request(*wanted_model());
    if (!cache_.empty()) wanted.earlier = cache_.front()->plan().capacities;
    preparing_ = Preparation::start(context_, block, source_, wanted_model(), std::move(wanted), ports_.bindings());
    // Values that change while it plans must not start it again each frame; collect() finds out whether they mattered.
    if (!block) ports_.watch_nothing();
}

std::shared_ptr<Executable> Planner::add_to_cache(std::shared_ptr<Preparation> preparation) {
    cache_.push_front(std::make_shared<Executable>(context_, std::move(preparation)));
    if (cache_.size() > kPlansKept) cache_.pop_back();
    return cache_.front();
}

void Planner::collect() {
    std::shared_ptr<Preparation> preparation = std::move(preparing_);
    if (preparation->plan_failure) {
        // A value that changed meanwhile may have been the cause, so the failure is reported but does not stay.
        const bool stale = !same_values(preparation->request, request(*preparation->model));
        failed(preparation->plan_failure);
        if (stale && failure_) revision_ = ports_.revision() - 1;
        return;
    }
    const bool serves = preparation->plan->serves(request(*preparation->model), sizes_);
    current_ = add_to_cache(std::move(preparation));
    ports_.watch(&current_->plan());
    if (serves) return;
    // A value that decides a shape or a branch changed meanwhile.
    const bool falling_back = falling_back_;
    invalidate();
    falling_back_ = falling_back;
}

void Planner::collect_overtaken() {
    if (!overtaken_ || !overtaken_->preparation || overtaken_->preparation->stage == Preparation::Stage::Planning)
        return;
    if (const std::exception_ptr failure = overtaken_->preparation->plan_failure) {
        if (overtaken_->awaited) context_.log_error(message_of(failure));
        return drop_overtaken();
    }
    overtaken_->executable = add_to_cache(overtaken_->preparation);
    overtaken_->preparation.reset();
}

Progress Planner::update_overtaken() {
    collect_overtaken();
    if (!overtaken_ || !overtaken_->executable || overtaken_->executable->waiting()) return Progress::None;
    try {
        graph::Queue queue = context_.open_queue();
        const bool built = overtaken_->executable->build_step_on_copies(queue, overtaken_->ports.bindings());
        if (overtaken_->executable->ready()) {
            std::unique_ptr<Overtaken> done = std::move(overtaken_);
            if (done->awaited) late_ = std::move(done);
        }
        return built ? Progress::Program : Progress::Some;
    } catch (const std::exception& error) {
        if (overtaken_->awaited) context_.log_error(error.what());
        drop_overtaken();
        return Progress::None;
    }
}

void Planner::await() {
    awaited_ = true;
    // The copy of the ports must share the state's buffers, so they have to exist first.
    graph::Queue queue = context_.open_queue();
    for (size_t i = 0; i < ports_.input_count(); ++i) {
        if (ports_.is_state(i)) ports_.state_place(queue, i);
    }
    if (asked_) asked_ = std::make_unique<Overtaken>(Overtaken{ports_, true});
}

void Planner::rebound() {
    notice_changes();
    if (asked_) asked_ = std::make_unique<Overtaken>(Overtaken{ports_, asked_->awaited});
}

void Planner::failed(const std::exception_ptr& failure) {
    cache_.remove(current_);
    current_.reset();
    if (fallback_ && !std::exchange(falling_back_, true)) {
        context_.log_error("the reloaded model cannot run, so the earlier one stays: " + message_of(failure));
    } else {
        failure_ = failure;
        ports_.watch(nullptr);
    }
}

Executable* Planner::planned(bool block) {
    notice_changes();
    while (!current_) {
        // A caller that may block tries afresh next time, since memory may have come free.
        if (failure_) std::rethrow_exception(block ? std::exchange(failure_, nullptr) : failure_);
        if (!preparing_) {
            collect_overtaken();
            if (recall()) break;
            if (overtaken_ && !block) return nullptr;
            drop_overtaken();
            start(block);
        } else if (preparing_->stage != Preparation::Stage::Planning) {
            collect();
        } else if (block) {
            std::exchange(preparing_, nullptr)->abandoned = true;
        } else {
            return nullptr;
        }
    }
    return current_.get();
}

bool Planner::build_step(bool block) {
    graph::Queue queue = context_.open_queue();
    require_fit(queue, ports_, current_->plan(), sizes_);
    try {
        ports_.allocate(queue, current_->plan(), sizes_);
        current_->resize(sizes_);
        return current_->build_step(queue, ports_.bindings(), block);
    } catch (const std::exception&) {
        failed(std::current_exception());
        return false;
    }
}

std::shared_ptr<Executable> Planner::ready(bool block) {
    while (planned(block) != nullptr && !current_->ready()) {
        if (!block) return nullptr;
        current_->abandon();
        build_step(true);
    }
    if (current_) {
        asked_.reset();
        forget_earlier_runs();
    }
    if (current_ && fallback_ && !falling_back_) {
        drop_overtaken();
        fallback_.reset();
        cache_.remove_if([&](const auto& held) { return held->model() != model_; });
    }
    return current_;
}

const Executable* Planner::ready_now() {
    notice_changes();
    if (!current_ && !preparing_ && !failure_ && !cache_.empty() && ports_.shapes_known()) recall();
    if (!current_ || !current_->ready()) return nullptr;
    forget_earlier_runs();
    return current_.get();
}

void Planner::forget_earlier_runs() {
    late_.reset();
    if (overtaken_) overtaken_->awaited = false;
}

Progress Planner::update() {
    notice_changes();
    if (const Progress progress = update_overtaken(); progress != Progress::None) return progress;
    if (failure_ || !ports_.shapes_known() || ports_.awaits_host()) return Progress::None;
    try {
        if (planned(false) == nullptr || current_->ready() || current_->waiting()) return Progress::None;
        const bool built = build_step(false);
        if (failure_) std::rethrow_exception(failure_);
        return built ? Progress::Program : Progress::Some;
    } catch (const std::exception& error) {
        // A binding that does not fit is for the instance's own calls to report; the host may be about to mend it.
        if (failure_) context_.log_error(error.what());
        return Progress::None;
    }
}

}  // namespace tp::execute
