#pragma once

#include "../support/task.hpp"
#include "catalogue.hpp"

namespace tp::inspector {

/// Explains a run that failed. It finds the operator that refused its inputs and the shapes before it, which it puts in
/// the catalogue, and then looks for sizes that fit. Both happen on other threads.
class Diagnosis {
public:
    struct Cure {
        /// Says which sizes fit, or is empty if none were found.
        std::string rule;
        /// Each offer has a shape for every input.
        std::vector<std::vector<Extents>> offers;
    };

    Diagnosis(tp_instance live, Catalogue& catalogue) : live_(live), catalogue_(catalogue) {}

    /// Call this in every frame, with the reason why the live instance's inputs failed, or "". Returns true in the
    /// frame in which the operator becomes known.
    bool update(const std::string& failure);
    bool busy() const { return failing_ && (tracing_.active() || searching_.active()); }

    /// These two hold while the catalogue has a refusal.
    const Cure& cure() const { return cure_; }
    const std::vector<Values>& inputs() const { return inputs_; }

private:
    std::vector<Values> read_inputs() const;

    tp_instance live_;
    Catalogue& catalogue_;
    bool failing_ = false;
    /// What is being explained. The findings outlast the failure, since in a game it comes again in every frame.
    std::string failure_;
    std::vector<Values> inputs_;
    Task<Catalogue::Refusal> tracing_;
    Task<Cure> searching_;
    Catalogue::Refusal refusal_;
    Cure cure_;
};

}  // namespace tp::inspector
