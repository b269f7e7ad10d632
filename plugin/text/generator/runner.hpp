#pragma once

#include <span>
#include <vector>

#include "tensorpass_text.h"

namespace tp::text {

/// Lists a model's inputs or outputs.
std::vector<tp_tensor_info> ports_of(tp_model model, tp_role role);

/// Owns an instance, and runs it in slices.
class Runner {
public:
    Runner(tp_model model, const tp_generator_desc& desc);
    Runner(const Runner&) = delete;
    Runner& operator=(const Runner&) = delete;
    ~Runner() { tp_instance_destroy(instance); }

    bool is_paused() const { return is_paused_; }

    /// Starts or continues a run, and takes what that costs from the budget. Returns true if the run has ended.
    bool advance(float& budget_ms);
    void cancel();

    tp_tensor_info tensor(const char* name) const;

    tp_instance instance{};

private:
    bool is_paused_ = false;
};

}  // namespace tp::text
