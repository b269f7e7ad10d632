#include "runtime/execute/context.hpp"

#include "runtime/compile/choices.hpp"

namespace tp::execute {

Context::Context(Settings settings)
    : settings_(std::move(settings)), gl_(settings_.loader), programs_(gl_, settings_.program_store.get()) {
    device_.tuning = gl_.software ? kernels::software_tuning() : kernels::hardware_tuning();
    if (!settings_.tuning.empty())
        device_.choices = std::make_shared<kernels::Choices>(compile::read_choices(settings_.tuning, gl_.renderer));
    if (settings_.minimal_device) return;
    device_.limits = {gl_.block_bytes, gl_.offset_alignment, gl_.buffer_texels, gl_.workgroups};
    if (gl_.integer(GL_MAJOR_VERSION) == 4 && gl_.integer(GL_MINOR_VERSION) < 5) return;
    device_.limits.subgroups = gl_.has_extension("GL_ARB_shader_ballot");
    for (const std::string_view name : {"GL_NV_gpu_shader5", "GL_AMD_gpu_shader_half_float"}) {
        if (gl_.has_extension(name)) device_.limits.half_extension = name;
    }
}

gl::StateGuard Context::guard() const {
    // A host that wants no state restored wants no queries either.
    if (settings_.restore_state || gl_.reports_resets() || gl_.lost) gl_.require_context();
    return {gl_, settings_.restore_state};
}

void Context::leave_shared_context() {
    if (shared_context_current_) settings_.bind_shared_context(false);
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
