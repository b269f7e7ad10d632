#include "probe.hpp"

#include <algorithm>
#include <cstring>
#include <tensorpass.hpp>

#include <utility>
#include "../support/text.hpp"

namespace tp::inspector {
namespace {

using tensorpass::call;

/// Measuring waits for a whole run, so it is automatic only for plans with fewer multiply-adds than this.
constexpr int64_t kCheapPlan = 1'000'000'000;

int heaviest_operator(const Catalogue& catalogue, const tp_pass_view& pass) {
    for (uint32_t i = pass.operators.count; i-- > 0;) {
        const uint32_t op = pass.operators.data[i];
        const std::string_view type = catalogue.operators[op].type;
        if (contains(type, "Conv") || contains(type, "MatMul") || type == "Gemm") return static_cast<int>(op);
    }
    return pass.operators.count > 0 ? static_cast<int>(pass.operators.data[pass.operators.count - 1]) : -1;
}

PlanFacts index_plan(const Catalogue& catalogue, const std::shared_ptr<const tp_plan_view>& view) {
    PlanFacts plan{view, {view->passes, view->pass_count}, {view->resources, view->resource_count}};
    plan.passes_of_operator.resize(catalogue.operators.size());
    plan.operator_ms.assign(catalogue.operators.size(), -1);
    for (int index = 0; index < std::ssize(plan.passes); ++index) {
        const tp_pass_view& pass = plan.passes[index];
        for (const uint32_t op : items(pass.operators)) plan.passes_of_operator[op].push_back(index);
        const int op = plan.operator_of_pass.emplace_back(heaviest_operator(catalogue, pass));
        if (pass.milliseconds < 0) continue;
        plan.total_ms = std::max(plan.total_ms, 0.0) + pass.milliseconds;
        if (op >= 0) plan.operator_ms[op] = std::max(plan.operator_ms[op], 0.0) + pass.milliseconds;
    }
    plan.resource_of_tensor.assign(catalogue.tensors.size(), -1);
    for (int index = 0; index < std::ssize(plan.resources); ++index) {
        const char* name = plan.resources[index].tensor;
        const int tensor = name != nullptr ? catalogue.find(name) : -1;
        plan.tensor_of_resource.push_back(tensor);
        if (tensor >= 0) plan.resource_of_tensor[tensor] = index;
    }
    return plan;
}

bool same_plan(const tp_plan_view& a, const tp_plan_view& b) {
    const auto same = [](const tp_array& first, const tp_array& second) {
        const Values x = Values::of(first);
        const Values y = Values::of(second);
        if (x.shape != y.shape || (x.data == nullptr) != (y.data == nullptr)) return false;
        return x.data == nullptr || std::memcmp(x.data, y.data, x.bytes()) == 0;
    };
    const auto same_shader = [](const tp_pass_view& x, const tp_pass_view& y) {
        return std::strcmp(x.glsl, y.glsl) == 0;
    };
    return std::equal(a.passes, a.passes + a.pass_count, b.passes, b.passes + b.pass_count, same_shader) &&
           std::equal(a.inputs, a.inputs + a.input_count, b.inputs, same);
}

}  // namespace

std::shared_ptr<tp_reference> make_reference(const tp_model_view& model, std::span<const tp_array> inputs) {
    tp_reference* reference = nullptr;
    call(tp_reference_create, &model, inputs.data(), static_cast<uint32_t>(inputs.size()), &reference);
    return {reference, tp_reference_destroy};
}

Probe::Probe(tp_instance live, Catalogue& catalogue) : live_(live), catalogue_(catalogue) {
    if (!can_run()) return;
    unpinned_.emplace(live, catalogue);
    reader_.emplace(live, catalogue);
}

void Probe::refresh() {
    if (!can_run() || stale_) return;
    ++generation_;
    failure_.clear();
    stop_stepping();
}

void Probe::stop_stepping() {
    if (steps_done_ >= 0) unpinned_->stop();
    if (steps_done_ >= 0 && segmented_) planning_ = true;
    steps_done_ = -1;
    stepped_.clear();
}

bool Probe::is_current(int tensor) const {
    const auto found = readings_.find(tensor);
    return found != readings_.end() &&
           (found->second.generation == generation_ || catalogue_.tensors[tensor].kind == TP_KIND_INITIALIZER);
}

bool Probe::may_have_values(int tensor) const {
    return catalogue_.facts[tensor].planned || (segmented_ && catalogue_.tensors[tensor].kind != TP_KIND_EMPTY);
}

bool Probe::awaits_step(int tensor) const {
    const int producer = catalogue_.facts[tensor].producer;
    if (steps_done_ < 0 || producer < 0) return false;
    const std::vector<int>& passes = plan_.passes_of_operator[producer];
    return !passes.empty() && passes.back() >= steps_done_;
}

Probe::Answer Probe::read(int tensor) {
    const tp_tensor_view& view = catalogue_.tensors[tensor];
    if (view.kind == TP_KIND_EMPTY) return {nullptr, "This optional tensor is left out."};
    if (view.kind == TP_KIND_INITIALIZER) {
        if (type_size(view.array.type) == 0)
            return {nullptr, sprint("Values of type %s cannot be shown.", view.type_name)};
        if (!is_current(tensor))
            readings_[tensor] = {std::make_shared<Reading>(Values::of(view.array, catalogue_.view))};
    } else if (!can_run()) {
        return {nullptr, "This model cannot run, so only its weights have values."};
    } else if (catalogue_.facts[tensor].graph != 0 && catalogue_.find(view.name) != tensor) {
        return {nullptr, "This tensor shares its name with one in another subgraph, so it cannot be read."};
    } else if (const auto found = stepped_.find(tensor); found != stepped_.end()) {
        return {found->second};
    } else if (awaits_step(tensor)) {
        return {nullptr, "The paused run has not written this tensor yet."};
    } else if (!failure_.empty() || generation_ == 0) {
        return {nullptr, failure_.empty() ? "Nothing has run yet." : failure_};
    } else if (catalogue_.revision == 0 && catalogue_.facts[tensor].graph != 0) {
        return {nullptr, activity()};
    } else if (catalogue_.revision > 0 && !may_have_values(tensor)) {
        return {nullptr, "Nothing computes this tensor, or it is in a branch that is not taken."};
    }
    asked_.insert(tensor);
    const auto found = readings_.find(tensor);
    return found != readings_.end() ? Answer{found->second.reading} : Answer{nullptr, activity()};
}

bool Probe::busy() const {
    if (!can_run() || generation_ == 0 || !failure_.empty()) return false;
    const auto current = [&](int tensor) { return is_current(tensor); };
    return planning_ || unpinned_generation_ != generation_ || measuring_ || steps_due_ > 0 || shapes_.active() ||
           unpinned_->busy() || reader_->busy() || !std::all_of(asked_.begin(), asked_.end(), current);
}

std::optional<tp_instance_status> Probe::compiling() const {
    if (!can_run() || !failure_.empty() || !(planning_ || reader_->preparing())) return std::nullopt;
    tp_instance_status status = TP_INIT(tp_instance_status);
    tp_instance_get_status((planning_ ? unpinned_ : reader_)->handle(), &status, nullptr);
    return status.programs_ready < status.programs_needed ? std::optional(status) : std::nullopt;
}

std::string Probe::activity() const {
    if (const auto status = compiling())
        return sprint("Compiling shaders: %u of %u", status->programs_ready, status->programs_needed);
    if (planning_ || reader_->preparing()) return "Planning…";
    return reader_->busy() ? sprint("Running… %.0f%%", reader_->progress() * 100) : "Running…";
}

void Probe::adopt_plan(uint32_t flags) {
    const tp_plan_view* raw = nullptr;
    call(tp_inspect_plan, unpinned_->handle(), flags, &raw);
    const std::shared_ptr<const tp_plan_view> view(raw, tp_inspect_free_plan);
    const bool same = !segments_.empty() && view->is_first && same_plan(*segments_[0], *view);
    if (same && flags == 0 && (plan_.view->is_first || shown_segment_ > 0)) return;
    plan_ = index_plan(catalogue_, view);
    shown_segment_ = 0;
    if (same || !view->is_first) return;
    segmented_ = view->continues != nullptr;
    segments_ = {view};
    segments_known_ = !segmented_;
    int64_t multiply_adds = 0;
    for (const tp_pass_view& pass : plan_.passes) multiply_adds += pass.multiply_adds;
    if (measures_unasked && !segmented_ && multiply_adds < kCheapPlan) measuring_ = true;
    shapes_.start([view, model = catalogue_.view](Progress&) {
        const auto reference = make_reference(*model, {view->inputs, view->input_count});
        std::vector<tp_array> arrays(model->tensor_count);
        for (uint32_t i = 0; i < model->tensor_count; ++i) call(tp_reference_get, reference.get(), i, 0, &arrays[i]);
        return arrays;
    });
}

void Probe::update_plan() {
    if (shapes_.ready()) catalogue_.set_shapes(shapes_.take());
    if (unpinned_generation_ != generation_ && !planning_) {
        unpinned_generation_ = generation_;
        planning_ = true;
    }
    if (planning_ && unpinned_->follow()) {
        planning_ = false;
        adopt_plan(0);
    }
    if (measuring_) stop_stepping();
    if (measuring_ && !planning_ && unpinned_->follow()) {
        measuring_ = false;
        adopt_plan(TP_REPORT_TIMES);
    }
}

void Probe::update_steps() {
    if (steps_due_ == 0 || planning_ || measuring_) return;
    if (steps_done_ < 0) {
        if (!unpinned_->follow()) return;
        shown_segment_ = 0;
        adopt_plan(0);
    }
    if (shapes_.active()) return;
    --steps_due_;
    uint32_t done = 0;
    if (steps_done_ < std::ssize(plan_.passes) || plan_.view->continues != nullptr)
        call(tp_inspect_step, unpinned_->handle(), &done);
    if (done == 0) return stop_stepping();
    steps_done_ = static_cast<int>(done);
    if (segmented_) adopt_plan(0);
    for (const uint32_t resource : items(plan_.passes[done - 1].writes)) {
        const int tensor = plan_.tensor_of_resource[resource];
        // Skip a tensor whose size the GPU decides. Its buffer has the largest possible size, and only `reader_` gives
        // the true elements.
        if (tensor < 0 || (catalogue_.facts[tensor].planned && catalogue_.bytes(tensor) < 0)) continue;
        Values values = Values::of(plan_.resources[resource].array);
        const auto bytes = std::make_shared<std::vector<std::byte>>(values.bytes());
        call(tp_inspect_peek, unpinned_->handle(), resource, bytes->data(), bytes->size());
        values.data = bytes->data();
        values.owner = bytes;
        stepped_[tensor] = std::make_shared<Reading>(std::move(values));
    }
}

int Probe::segment_count() {
    segments_asked_ = true;
    return segments_known_ ? static_cast<int>(segments_.size()) : 0;
}

void Probe::show_segment(int index) {
    stop_stepping();
    shown_segment_ = index;
    plan_ = index_plan(catalogue_, segments_.at(index));
}

void Probe::update_segments(float budget_ms) {
    const bool is_free = !planning_ && !measuring_ && steps_due_ == 0 && steps_done_ < 0 && !unpinned_->busy();
    if (std::exchange(segments_asked_, false) && !segments_known_ && is_free) unpinned_->start({});
    if (!unpinned_->update(budget_ms)) return;
    for (const tp_plan_view* view = nullptr;; segments_.emplace_back(view, tp_inspect_free_plan)) {
        call(tp_inspect_segment, unpinned_->handle(), static_cast<uint32_t>(segments_.size()), &view);
        if (view == nullptr) break;
    }
    segments_known_ = true;
}

void Probe::update_values(float budget_ms) {
    std::vector<int> wanted;
    bool current = true;
    for (const int tensor : asked_) {
        if (catalogue_.tensors[tensor].kind != TP_KIND_INITIALIZER) wanted.push_back(tensor);
        current = current && is_current(tensor);
    }
    if (!current && !reader_->busy() && !planning_) {
        reader_->start(std::move(wanted));
        reader_generation_ = generation_;
    }
    if (!reader_->update(budget_ms)) return;
    std::erase_if(readings_, [&](const auto& entry) { return !asked_.contains(entry.first); });
    for (auto& [tensor, values] : reader_->fetched) {
        readings_[tensor] = {std::make_shared<Reading>(std::move(values)), reader_generation_};
    }
}

void Probe::update(float budget_ms) {
    try {
        if (can_run() && generation_ > 0 && failure_.empty()) {
            if (!unpinned_->busy()) {
                update_plan();
                update_steps();
            }
            update_segments(budget_ms);
            update_values(budget_ms);
        }
    } catch (const std::exception& error) {
        const auto* refusal = dynamic_cast<const tensorpass::Error*>(&error);
        stale_ = refusal != nullptr && refusal->status() == TP_ERROR_STALE_HANDLE;
        failure_ = failure_text(error);
        planning_ = measuring_ = false;
        steps_due_ = 0;
        unpinned_->stop();
        reader_.reset();
        if (!stale_) reader_.emplace(live_, catalogue_);
    }
    asked_.clear();
}

}  // namespace tp::inspector
