#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "plugin/src/own_context.hpp"
#include "runtime/execute/bindings/checks.hpp"
#include "runtime/execute/instance.hpp"
#include "runtime/model/error.hpp"
#include "tensorpass.h"

// What every function of the C API shares: handles, sized structs, and exceptions turned into statuses.

struct tp_context {
    tp_context(const tp_context_desc& desc, std::shared_ptr<tp::plugin::OwnContext> own_context);

    /// Null if the host lends its GL context.
    std::shared_ptr<tp::plugin::OwnContext> own;
    void (*log)(void*, tp_log_level, const char*);
    void* user;
    std::thread::id gl_thread = std::this_thread::get_id();
    tp::execute::Context runtime;

    /// Guards `models`, `operators` and `last_id`. Ids are never used twice, which is how a stale handle shows.
    std::mutex mutex;
    uint64_t last_id = 0;
    std::unordered_map<uint64_t, std::shared_ptr<tp::execute::ModelSource>> models;
    std::vector<std::shared_ptr<const tp::CustomOperator>> operators;
    /// The instances by id, which is their order of age.
    std::map<uint64_t, std::unique_ptr<tp::execute::Instance>> instances;
    /// The instance that tp_context_update starts with. It moves on, so that one busy instance cannot starve the rest.
    uint64_t next_to_update = 0;
};

namespace tp::plugin {

/// A failure that only the C API can have.
struct Misuse : std::runtime_error {
    Misuse(tp_status code, const std::string& message) : std::runtime_error(message), status(code) {}
    tp_status status;
};

/// Turns the exception in flight into a status, and reports it to the log and to `error`.
tp_status report_failure(const tp_context* context, tp_error* error) noexcept;

/// Returns TP_OK or TP_NOT_READY, and writes the same to `error`.
tp_status report_outcome(bool ready, tp_error* error) noexcept;

/// Runs the body of a C function, and turns its result or its exception into a status. A body that returns false gives
/// TP_NOT_READY.
template <typename Body>
tp_status guarded(const tp_context* context, tp_error* error, Body body) noexcept {
    try {
        if constexpr (std::is_void_v<decltype(body())>) {
            body();
            return report_outcome(true, error);
        } else {
            return report_outcome(body(), error);
        }
    } catch (...) {
        return report_failure(context, error);
    }
}

template <typename T>
T* required(T* pointer, const char* name) {
    if (pointer == nullptr) fail(Fault::InvalidArgument, "'{}' is null", name);
    return pointer;
}

template <typename T>
uint32_t checked_size(const T* sized, const char* name) {
    const uint32_t size = required(sized, name)->size;
    if (size < 2 * sizeof(uint32_t) || size > sizeof(T)) {
        fail(Fault::InvalidArgument,
             "'{}->size' is {}, not {}; set it to the struct's sizeof, and use a library as new as your header", name,
             size, sizeof(T));
    }
    return size;
}

/// Copies a struct of the host's. If the host was built with an older header, the fields that it lacks are zero.
template <typename T>
T read_struct(const T* given, const char* name) {
    T copy{};
    const uint32_t size = checked_size(given, name);
    std::memcpy(&copy, given, size);
    return copy;
}

/// Writes to a struct of the host's, but only the fields that the host's header has.
template <typename T>
void write_struct(T* target, const char* name, T value) {
    const uint32_t size = checked_size(target, name);
    value.size = target->size;
    std::memcpy(target, &value, size);
}

/// Refuses a value past the last of its enumeration.
template <typename Result, typename Enum>
Result checked_enum(const Enum& given, Enum last, const char* name) {
    std::underlying_type_t<Enum> value{};
    std::memcpy(&value, &given, sizeof value);
    if (static_cast<uint32_t>(value) > static_cast<uint32_t>(last))
        fail(Fault::InvalidArgument, "'{}' is {}, which means nothing", name, value);
    return static_cast<Result>(value);
}

/// Refuses a bit above the last of its flags.
uint32_t checked_flags(uint32_t flags, uint32_t last, const char* name);

inline std::span<const std::byte> bytes_of(const void* data, size_t size) {
    return {static_cast<const std::byte*>(size == 0 ? data : required(data, "data")), size};
}

inline std::span<std::byte> bytes_of(void* data, size_t size) {
    return {static_cast<std::byte*>(size == 0 ? data : required(data, "data")), size};
}

/// Finds the port that the host has named.
inline size_t port_named(execute::Instance& instance, const char* name, execute::Ports::Roles roles) {
    return instance.ports().find(required(name, "name"), roles);
}

/// Gives the memory barriers that a set of tp_next_use bits asks for.
gl::Barriers barriers_for(uint32_t next_use);

tp_instance adopt(tp_context& context, std::unique_ptr<execute::Instance> instance);
std::shared_ptr<execute::ModelSource> resolve(tp_model model);
execute::Instance& resolve(tp_instance instance);

/// Refuses a call on any thread but the one that has the GL context.
void require_gl_thread(const tp_context& context);

/// As guarded(), for a body that must run on the GL thread. The body must cope with a null context.
template <typename Body>
tp_status on_gl_thread(tp_context* context, tp_error* error, Body body) noexcept {
    return guarded(context, error, [&] {
        bool ready = true;
        const auto work = [&] {
            if (context != nullptr) require_gl_thread(*context);
            if constexpr (std::is_void_v<decltype(body())>) {
                body();
            } else {
                ready = body();
            }
        };
        context != nullptr && context->own ? context->own->run(work) : work();
        return ready;
    });
}

/// As on_gl_thread(), for a function of an instance. It also checks the handle and the context.
template <typename Body>
tp_status with_instance(tp_instance instance, tp_error* error, Body body) noexcept {
    return on_gl_thread(instance.context, error, [&] {
        execute::Instance& self = resolve(instance);
        const gl::Driver& driver = instance.context->runtime.driver();
        if (driver.is_lost()) throw gl::ContextLost();
        try {
            return body(self);
        } catch (...) {
            // A GPU reset looks like a missing object, full memory or a bad shader. So if there was one, it is reported
            // instead.
            if (driver.reports_resets()) driver.require_context();
            throw;
        }
    });
}

}  // namespace tp::plugin
