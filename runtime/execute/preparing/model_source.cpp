#include "runtime/execute/preparing/model_source.hpp"

#include <algorithm>

#include "runtime/model/error.hpp"

namespace tp::execute {
namespace {

std::vector<Tensor> tensors_at(const Model& model, const std::vector<TensorIndex>& indices) {
    std::vector<Tensor> tensors;
    tensors.reserve(indices.size());
    for (const TensorIndex index : indices) tensors.push_back(model.tensors[index]);
    return tensors;
}

bool same_input(const Tensor& a, const Tensor& b) {
    const std::vector<Dimension> none;
    return a.name == b.name && a.type == b.type && a.shape.has_value() == b.shape.has_value() &&
           std::ranges::equal(a.shape.value_or(none), b.shape.value_or(none), {}, &Dimension::size, &Dimension::size);
}

}  // namespace

ModelSource::ModelSource(std::shared_ptr<const Model> model)
    : inputs_(tensors_at(*model, model->main().inputs)),
      outputs_(tensors_at(*model, model->main().outputs)),
      state_pairs_(model->settings.state_pairs),
      model_(std::move(model)) {}

std::shared_ptr<const Model> ModelSource::model() const {
    const std::lock_guard lock(mutex_);
    return model_;
}

void ModelSource::reload(std::shared_ptr<const Model> model) {
    const char* differs = nullptr;
    if (model->settings.state_pairs != state_pairs_) differs = "state pairs";
    if (!std::ranges::equal(outputs_, tensors_at(*model, model->main().outputs), {}, &Tensor::name, &Tensor::name))
        differs = "outputs";
    if (!std::ranges::equal(inputs_, tensors_at(*model, model->main().inputs), same_input)) differs = "inputs";
    if (differs != nullptr) {
        fail(Fault::InvalidArgument,
             "the new asset's {} differ from the loaded one's; load it as another model instead", differs);
    }
    const std::lock_guard lock(mutex_);
    model_.swap(model);
    ++version_;
}

const Metadata& ModelSource::metadata() const {
    const std::lock_guard lock(mutex_);
    if (metadata_source_.lock() != model_ && (metadata_.empty() || metadata_.back() != model_->metadata))
        metadata_.push_back(model_->metadata);
    metadata_source_ = model_;
    return metadata_.back();
}

ImageConvention ModelSource::convention(std::string_view name) const {
    const std::shared_ptr<const Model> current = model();
    const auto found = std::ranges::find(current->settings.images, name, &ImageSetting::tensor);
    return found == current->settings.images.end() ? ImageConvention{} : found->convention;
}

std::shared_ptr<const compile::Plan> ModelSource::find_plan(const std::shared_ptr<const Model>& model,
                                                            const compile::Request& request) {
    const std::lock_guard lock(mutex_);
    compile::RunSizes sizes;
    for (const SharedPlan& shared : plans_) {
        std::shared_ptr<const compile::Plan> plan = shared.plan.lock();
        if (plan && shared.model.lock() == model && plan->serves(request, sizes)) return plan;
    }
    return nullptr;
}

void ModelSource::share_plan(const std::shared_ptr<const Model>& model,
                             const std::shared_ptr<const compile::Plan>& plan) {
    const std::lock_guard lock(mutex_);
    std::erase_if(plans_, [](const SharedPlan& shared) { return shared.plan.expired(); });
    plans_.push_back({model, plan});
}

}  // namespace tp::execute
