#include "mirror.hpp"

#include <algorithm>
#include <tensorpass.hpp>

namespace tp::inspector {

using tensorpass::attempt;
using tensorpass::call;

Mirror::Mirror(tp_instance live, const Catalogue& catalogue) : live_(live), catalogue_(catalogue) {
    call(tp_inspect_mirror, live, &instance_);
}

Mirror::~Mirror() {
    tp_instance_destroy(instance_);
}

tp_instance_status Mirror::status() const {
    tp_instance_status status = TP_INIT(tp_instance_status);
    call(tp_instance_get_status, instance_, &status);
    return status;
}

void Mirror::stop() {
    stage_ = Stage::Idle;
    tp_instance_cancel(instance_, nullptr);
}

/// Pins these tensors so that they can be read. Changing the pins needs a new plan, so the current ones stay if they
/// already include all that is needed.
void Mirror::pin(const std::vector<int>& tensors) {
    std::vector<int> needed = tensors;
    std::erase_if(needed, [&](int tensor) { return catalogue_.tensors[tensor].kind == TP_KIND_OUTPUT; });
    std::sort(needed.begin(), needed.end());
    if (std::includes(pinned_.begin(), pinned_.end(), needed.begin(), needed.end())) return;

    std::vector<const char*> names;
    names.reserve(needed.size());
    for (const int tensor : needed) names.push_back(catalogue_.tensors[tensor].name);
    tp_inspect_options options = TP_INIT(tp_inspect_options);
    options.pinned = names.data();
    options.pinned_count = static_cast<uint32_t>(names.size());
    call(tp_inspect_configure, instance_, &options);
    pinned_ = std::move(needed);
}

void Mirror::start(std::vector<int> tensors) {
    stop();
    pin(tensors);
    wanted_ = std::move(tensors);
    stage_ = Stage::Preparing;
}

bool Mirror::follow() {
    return attempt(tp_inspect_follow, instance_, live_, catalogue_.view.get());
}

void Mirror::request() {
    fetched.clear();
    fetches_.clear();
    for (const int tensor : wanted_) {
        const char* name = catalogue_.tensors[tensor].name;
        Fetch fetch{tensor, TP_INIT(tp_tensor_info)};
        call(tp_instance_get_tensor, instance_, name, &fetch.info);
        fetch.bytes = std::make_shared<std::vector<std::byte>>(fetch.info.bytes);
        call(tp_instance_request_readback, instance_, name);
        fetches_.push_back(std::move(fetch));
    }
}

bool Mirror::collect() {
    for (; !fetches_.empty(); fetches_.pop_back()) {
        const auto& [tensor, info, bytes] = fetches_.back();
        const char* name = catalogue_.tensors[tensor].name;
        tp_result result = TP_INIT(tp_result);
        if (!attempt(tp_instance_poll_readback, instance_, name, info.type, bytes->data(), bytes->size(), &result)) {
            return false;
        }
        fetched[tensor] = {info.type, Extents(result.dims, result.dims + result.rank), bytes->data(), bytes};
    }
    return true;
}

bool Mirror::update(float budget_ms) {
    if (stage_ == Stage::Preparing && follow()) stage_ = Stage::Running;
    if (stage_ == Stage::Running) {
        tp_instance_status status = TP_INIT(tp_instance_status);
        if (!attempt(tp_instance_advance, instance_, budget_ms, &status) || status.running != 0) return false;
        request();
        stage_ = Stage::Fetching;
    }
    if (stage_ != Stage::Fetching || !collect()) return false;
    stage_ = Stage::Idle;
    return true;
}

}  // namespace tp::inspector
