#include "plugin/text/generator/runner.hpp"

#include "tensorpass.hpp"

namespace tp::text {

using tensorpass::call;

std::vector<tp_tensor_info> ports_of(tp_model model, tp_role role) {
    uint32_t count = 0;
    call(tp_model_count, model, role, &count);
    std::vector<tp_tensor_info> ports(count, {sizeof(tp_tensor_info)});
    for (uint32_t i = 0; i < count; ++i) call(tp_model_get_tensor, model, role, i, &ports[i]);
    return ports;
}

Runner::Runner(tp_model model, const tp_generator_desc& desc) {
    call(tp_instance_create, model, &instance);
    if (desc.configure != nullptr) desc.configure(desc.user, instance);
}

bool Runner::advance(float& budget_ms) {
    tp_instance_status status{sizeof status};
    if (!is_paused_) {
        // An outdated instance would repeat its last run. That can happen only after a trim, a reload or a new branch.
        call(tp_instance_get_status, instance, &status);
        if (status.outdated != 0) call(tp_instance_prepare, instance);
    }
    is_paused_ = false;
    call(tp_instance_advance, instance, std::max(budget_ms, 0.0F), &status);
    is_paused_ = status.running != 0;
    budget_ms -= status.predicted_ms;
    return !is_paused_;
}

void Runner::cancel() {
    if (std::exchange(is_paused_, false)) call(tp_instance_cancel, instance);
}

tp_tensor_info Runner::tensor(const char* name) const {
    tp_tensor_info info{sizeof info};
    call(tp_instance_get_tensor, instance, name, &info);
    return info;
}

}  // namespace tp::text
