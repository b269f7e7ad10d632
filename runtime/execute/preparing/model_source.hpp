#pragma once

#include <atomic>
#include <list>
#include <memory>
#include <mutex>

#include "runtime/compile/plan.hpp"

namespace tp::execute {

/// A model that can be reloaded while its instances run. Any thread may use it.
class ModelSource {
public:
    explicit ModelSource(std::shared_ptr<const Model> model);

    std::shared_ptr<const Model> model() const;
    /// Rises with each reload.
    uint64_t version() const { return version_; }

    /// The inputs and outputs as first loaded; no reload changes their names, or an input's type or shape.
    const std::vector<Tensor>& inputs() const { return inputs_; }
    const std::vector<Tensor>& outputs() const { return outputs_; }
    const std::vector<StatePair>& state_pairs() const { return state_pairs_; }

    /// Refuses a model that existing bindings would not suit.
    void reload(std::shared_ptr<const Model> model);

    /// That of the present model. It lives as long as this does, even past a reload.
    const Metadata& metadata() const;

    /// The asset's convention for an input or output.
    ImageConvention convention(std::string_view name) const;

    /// Gives a plan for this request that some instance still holds, or null. That way a crowd of instances plans only
    /// once.
    std::shared_ptr<const compile::Plan> find_plan(const std::shared_ptr<const Model>& model,
                                                   const compile::Request& request);
    void share_plan(const std::shared_ptr<const Model>& model, const std::shared_ptr<const compile::Plan>& plan);

private:
    struct SharedPlan {
        std::weak_ptr<const Model> model;
        std::weak_ptr<const compile::Plan> plan;
    };

    std::vector<Tensor> inputs_;
    std::vector<Tensor> outputs_;
    std::vector<StatePair> state_pairs_;
    mutable std::mutex mutex_;
    std::shared_ptr<const Model> model_;
    /// The metadata of each model that has been asked for it, unless that equalled the one before.
    mutable std::list<Metadata> metadata_;
    mutable std::weak_ptr<const Model> metadata_source_;
    std::atomic<uint64_t> version_ = 0;
    std::vector<SharedPlan> plans_;
};

}  // namespace tp::execute
