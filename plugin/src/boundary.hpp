#pragma once

#include <algorithm>
#include <cstring>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "runtime/execute/instance.hpp"
#include "runtime/model/error.hpp"
#include "tensorpass.h"

// What every function of the C API shares: handles, sized structs, and exceptions turned into statuses.

struct tp_context {
    explicit tp_context(const tp_context_desc& desc)
        : log(desc.log), user(desc.user), runtime(desc.gl_loader, (desc.flags & TP_CONTEXT_MINIMAL_DEVICE) != 0) {}

    void (*log)(void*, tp_log_level, const char*);
    void* user;
    std::thread::id gl_thread = std::this_thread::get_id();
    tp::execute::Context runtime;

    /// Guards `models` and `last_id`. Ids are never used twice, which is how a stale handle shows.
    std::mutex mutex;
    uint64_t last_id = 0;
    std::unordered_map<uint64_t, std::shared_ptr<const tp::Model>> models;
    std::unordered_map<uint64_t, std::unique_ptr<tp::execute::Instance>> instances;
};

namespace tp::plugin {

/// A failure that only the C API can have.
struct Misuse : std::runtime_error {
    Misuse(tp_status code, const std::string& message) : std::runtime_error(message), status(code) {}
    tp_status status;
};

/// Turns the exception in flight into a status, and reports it to the log and to `error`.
tp_status report_failure(const tp_context* context, tp_error* error) noexcept;

template <typename Body>
tp_status guarded(const tp_context* context, tp_error* error, Body body) noexcept {
    try {
        body();
    } catch (...) {
        return report_failure(context, error);
    }
    if (error != nullptr) {
        error->status = TP_OK;
        error->message[0] = '\0';
    }
    return TP_OK;
}

template <typename T>
T* required(T* pointer, const char* name) {
    if (pointer == nullptr) fail(Fault::InvalidArgument, "'{}' is null", name);
    return pointer;
}

template <typename T>
uint32_t checked_size(const T* sized, const char* name) {
    const uint32_t size = required(sized, name)->size;
    if (size < 2 * sizeof(uint32_t))
        fail(Fault::InvalidArgument, "'{}->size' is {}; set it to the struct's sizeof", name, size);
    return std::min<uint32_t>(size, sizeof(T));
}

/// Fields that a host's older header lacks are zero.
template <typename T>
T read_struct(const T* given, const char* name) {
    T copy{};
    const uint32_t size = checked_size(given, name);
    std::memcpy(&copy, given, size);
    return copy;
}

/// Fills only the fields that the host's header has.
template <typename T>
void write_struct(T* target, const char* name, T value) {
    const uint32_t size = checked_size(target, name);
    value.size = target->size;
    std::memcpy(target, &value, size);
}

tp_context& on_gl_thread(tp_context* context);
std::shared_ptr<const Model> resolve(tp_model model);
execute::Instance& resolve(tp_instance instance);

/// For the functions of an instance.
template <typename Body>
tp_status with_instance(tp_instance instance, tp_error* error, Body body) noexcept {
    return guarded(instance.context, error, [&] { body(resolve(instance)); });
}

}  // namespace tp::plugin
