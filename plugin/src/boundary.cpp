#include "plugin/src/boundary.hpp"

#include <cstdio>
#include <system_error>

namespace tp::plugin {
namespace {

tp_status status_of(Fault fault) {
    switch (fault) {
        case Fault::File: return TP_ERROR_FILE;
        case Fault::BadModel: return TP_ERROR_BAD_MODEL;
        case Fault::Unsupported: return TP_ERROR_UNSUPPORTED;
        case Fault::InvalidArgument: return TP_ERROR_INVALID_ARGUMENT;
        case Fault::UnknownName: return TP_ERROR_UNKNOWN_NAME;
        case Fault::Shape: return TP_ERROR_SHAPE;
        case Fault::Type: return TP_ERROR_TYPE;
        case Fault::MissingInput: return TP_ERROR_MISSING_INPUT;
    }
    return TP_ERROR_INTERNAL;
}

}  // namespace

tp_status report_failure(const tp_context* context, tp_error* error) noexcept {
    const auto report = [&](tp_status status, const char* message) {
        if (context != nullptr && context->log != nullptr) context->log(context->user, TP_LOG_ERROR, message);
        if (error != nullptr) {
            error->status = status;
            std::snprintf(error->message, sizeof error->message, "%s", message);
        }
        return status;
    };
    try {
        throw;
    } catch (const gl::ContextLost& failure) {
        return report(TP_ERROR_CONTEXT_LOST, failure.what());
    } catch (const Error& failure) {
        return report(status_of(failure.fault()), failure.what());
    } catch (const Misuse& failure) {
        return report(failure.status, failure.what());
    } catch (const gl::OutOfMemory& failure) {
        return report(TP_ERROR_OUT_OF_MEMORY, failure.what());
    } catch (const gl::Error& failure) {
        return report(TP_ERROR_DEVICE, failure.what());
    } catch (const std::bad_alloc&) {
        return report(TP_ERROR_OUT_OF_MEMORY, "host memory ran out; free some, or use a smaller model or input");
    } catch (const std::system_error& failure) {
        // Starting a thread fails with this code when there is no memory for its stack.
        const bool starved = failure.code() == std::errc::resource_unavailable_try_again;
        return report(starved ? TP_ERROR_OUT_OF_MEMORY : TP_ERROR_INTERNAL, failure.what());
    } catch (const std::exception& failure) {
        return report(TP_ERROR_INTERNAL, failure.what());
    } catch (...) {
        return report(TP_ERROR_INTERNAL, "a callback threw an exception");
    }
}

tp_status report_outcome(bool ready, tp_error* error) noexcept {
    const tp_status status = ready ? TP_OK : TP_NOT_READY;
    if (error != nullptr) {
        error->status = status;
        std::snprintf(error->message, sizeof error->message, "%s",
                      ready ? "" : "it is not ready yet; try again in a later frame");
    }
    return status;
}

uint32_t checked_flags(uint32_t flags, uint32_t last, const char* name) {
    if (flags >= 2 * last) fail(Fault::InvalidArgument, "'{}' is {}, which has a bit that means nothing", name, flags);
    return flags;
}

gl::Barriers barriers_for(uint32_t next_use) {
    checked_flags(next_use, TP_USE_COPY, "desc->next_use");
    using namespace gl::barrier;
    gl::Barriers bits = next_use == 0 ? kAll : 0;
    if (next_use & TP_USE_SAMPLE) bits |= kTextureFetch;
    if (next_use & TP_USE_STORAGE) bits |= kStorage | kUniforms | kImages;
    if (next_use & TP_USE_DRAW) bits |= kVertices | kIndices | kIndirectCommands | kFramebuffers;
    if (next_use & TP_USE_COPY)
        bits |= kBufferTransfers | kTextureTransfers | kPixelBuffers | kFramebuffers | kPersistentMaps;
    return bits;
}

void require_gl_thread(const tp_context& context) {
    if (context.gl_thread != std::this_thread::get_id())
        throw Misuse(TP_ERROR_WRONG_THREAD, "this function must be called on the thread that made the context");
}

tp_instance adopt(tp_context& context, std::unique_ptr<execute::Instance> instance) {
    const std::lock_guard lock(context.mutex);
    context.instances.emplace(++context.last_id, std::move(instance));
    return {&context, context.last_id};
}

std::shared_ptr<execute::ModelSource> resolve(tp_model model) {
    if (model.context != nullptr) {
        const std::lock_guard lock(model.context->mutex);
        if (const auto found = model.context->models.find(model.id); found != model.context->models.end())
            return found->second;
    }
    throw Misuse(TP_ERROR_STALE_HANDLE, "the model was destroyed, or never loaded");
}

execute::Instance& resolve(tp_instance instance) {
    if (instance.context != nullptr) {
        require_gl_thread(*instance.context);
        const auto& instances = instance.context->instances;
        if (const auto found = instances.find(instance.id); found != instances.end()) return *found->second;
    }
    throw Misuse(TP_ERROR_STALE_HANDLE, "the instance was destroyed, or never created");
}

}  // namespace tp::plugin
