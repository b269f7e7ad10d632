#include "runtime/execute/context.hpp"

#include <algorithm>

#include "runtime/compile/tuning_file.hpp"

namespace tp::execute {
namespace {

kernels::Limits limits_of(const gl::DriverInfo& info) {
    const kernels::Limits most;
    return {.block_bytes = info.block_bytes,
            .offset_alignment = info.offset_alignment,
            .buffer_texels = info.buffer_texels,
            .workgroups = info.workgroups,
            .subgroups = info.subgroups,
            .broadcast_lanes = info.broadcast_lanes,
            .quick_broadcasts = info.quick_broadcasts,
            .storage_blocks = std::clamp(info.storage_blocks, kernels::kEsLimits.storage_blocks, most.storage_blocks),
            .invocations = std::min(info.invocations, most.invocations),
            .shared_bytes = std::min(info.shared_bytes, most.shared_bytes),
            .es = info.es,
            .has_precise = info.has_precise};
}

/// A GPU's driver that compiles on threads of its own needs no help. llvmpipe claims to, but compiles in a dispatch.
/// ANGLE has such threads too, and has crashed now and then while a second context was dispatching.
bool wants_helpers(const gl::DriverInfo& info, const gl::ProgramCache& programs) {
    return !info.renderer.starts_with("ANGLE") && (info.software || !programs.compiles_in_parallel());
}

}  // namespace

Context::Context(Settings settings)
    : settings_(std::move(settings)),
      driver_(settings_.loader, settings_.minimal_device),
      programs_(driver_, settings_.program_store.get()),
      helpers_(wants_helpers(driver_.info(), programs_) ? settings_.helper_threads : 0, settings_.bind_shared_context,
               driver_, programs_) {
    const gl::DriverInfo& info = driver_.info();
    device_.limits = !settings_.minimal_device ? limits_of(info) : info.es ? kernels::kEsLimits : kernels::Limits();
    device_.tuning = tuning_of(
        info.software ? kernels::Profile::Software : kernels::hardware_profile(info.vendor, info.renderer, info.es),
        device_.limits);
    if (info.renderer.find("SwiftShader") != std::string::npos) kernels::keep_shaders_short(device_.tuning);
    if (!settings_.tuning.empty())
        device_.choices = std::make_shared<kernels::Choices>(compile::read_choices(settings_.tuning, info.renderer));
}

graph::Queue Context::open_queue() const {
    // A host that wants no state restored wants no queries either.
    if (settings_.restore_state || driver_.reports_resets() || driver_.is_lost()) driver_.require_context();
    return {driver_, settings_.restore_state};
}

std::span<std::byte> Context::scratch(size_t bytes, size_t capacity) {
    if (scratch_.size() < capacity) scratch_.resize(capacity);
    return std::span(scratch_).first(bytes);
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
    memory_.trim(demands_.empty() ? 0 : 2 * *demands_.rbegin());
}

void Context::trim() {
    memory_.trim(0);
    programs_.trim();
}

}  // namespace tp::execute
