#include "runtime/execute/context.hpp"

namespace tp::execute {

Context::Context(Settings settings)
    : settings_(std::move(settings)), gl_(settings_.loader), programs_(gl_, settings_.program_store.get()) {
    if (!settings_.minimal_device) limits_ = {gl_.block_bytes, gl_.offset_alignment, gl_.buffer_texels, gl_.workgroups};
}

Context::~Context() {
    if (mode() != PrepareMode::SharedContext) return;
    post([this] {
        if (shared_context_current_) settings_.bind_shared_context(false);
    });
}

void Context::enter_shared_context() {
    if (!shared_context_current_) shared_context_current_ = settings_.bind_shared_context(true);
    if (!shared_context_current_) throw gl::Error("bind_shared_context could not make the second GL context current");
}

void Context::log_error(const std::string& message) const {
    if (settings_.log_error) settings_.log_error(message.c_str());
}

void Context::remove_demand(int64_t bytes) {
    demands_.erase(demands_.find(bytes));
    memory_.trim(demands_.empty() ? 0 : *demands_.rbegin());
}

}  // namespace tp::execute
