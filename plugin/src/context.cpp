#include <chrono>

#include "plugin/src/boundary.hpp"
#include "runtime/execute/preparing/program_folder.hpp"
#include "runtime/model/file.hpp"

using namespace tp;
using namespace tp::plugin;

namespace {

/// What tp_context_update spends on steps that build no program.
constexpr std::chrono::microseconds kUpdateTime{2000};

constexpr uint64_t kMaxHelpers = 64;

class CallbackStore : public gl::ProgramStore {
public:
    explicit CallbackStore(const tp_context_desc& desc) : desc_(desc) {}

    std::vector<std::byte> load(const std::string& key) override {
        const std::lock_guard lock(mutex_);
        const size_t size = desc_.cache_load(desc_.user, key.c_str(), nullptr, 0);
        if (size == 0 || size > execute::kMaxProgramBytes) return {};
        std::vector<std::byte> bytes(size);
        desc_.cache_load(desc_.user, key.c_str(), bytes.data(), size);
        return bytes;
    }

    void store(const std::string& key, std::vector<std::byte> bytes) override {
        const std::lock_guard lock(mutex_);
        desc_.cache_store(desc_.user, key.c_str(), bytes.data(), bytes.size());
    }

private:
    tp_context_desc desc_;
    std::mutex mutex_;
};

execute::Settings settings_from(const tp_context_desc& desc, const OwnContext* own) {
    const auto logger = [&](tp_log_level level) {
        return [desc, level](const char* message) {
            if (desc.log != nullptr) desc.log(desc.user, level, message);
        };
    };
    execute::Settings settings{
        .loader = own != nullptr ? HeadlessContext::loader : required(desc.gl_loader, "desc->gl_loader"),
        .minimal_device = (desc.flags & TP_CONTEXT_MINIMAL_DEVICE) != 0,
        .restore_state = (desc.flags & (TP_CONTEXT_NO_RESTORE | TP_CONTEXT_OWN)) == 0,
        .mode = checked_enum<execute::PrepareMode>(desc.prepare_mode, TP_PREPARE_SHARED_CONTEXT, "desc->prepare_mode")};
    if (desc.helper_threads > kMaxHelpers)
        fail(Fault::InvalidArgument, "'desc->helper_threads' is {}, past the limit of {}", desc.helper_threads,
             kMaxHelpers);
    settings.helper_threads = desc.helper_threads;
    if (own != nullptr) {
        settings.bind_shared_context = [own](bool current) { return own->gl().bind_sharing(current); };
    } else if (settings.mode == execute::PrepareMode::SharedContext || desc.helper_threads > 0) {
        required(desc.bind_shared_context, "desc->bind_shared_context");
        settings.bind_shared_context = [desc](bool current) {
            return desc.bind_shared_context(desc.user, current) != 0;
        };
    }
    settings.log_error = logger(TP_LOG_ERROR);
    if (desc.cache_load != nullptr || desc.cache_store != nullptr) {
        required(desc.cache_load, "desc->cache_load");
        required(desc.cache_store, "desc->cache_store");
        if (desc.cache_directory != nullptr)
            fail(Fault::InvalidArgument, "give a cache folder or cache callbacks, not both");
        settings.program_store = std::make_unique<CallbackStore>(desc);
    } else if (desc.cache_directory != nullptr) {
        settings.program_store =
            std::make_unique<execute::ProgramFolder>(path_from_utf8(desc.cache_directory), logger(TP_LOG_WARNING));
    }
    if (desc.tuning != nullptr) settings.tuning = desc.tuning;
    return settings;
}

void update(tp_context& context) {
    using Progress = execute::Progress;
    const auto deadline = std::chrono::steady_clock::now() + kUpdateTime;
    auto entry = context.instances.lower_bound(context.next_to_update);
    for (size_t left = context.instances.size(); left > 0; --left, ++entry) {
        if (entry == context.instances.end()) entry = context.instances.begin();
        if (entry->second->is_mirror()) continue;
        context.next_to_update = entry->first + 1;
        for (Progress progress = Progress::Some; progress != Progress::None;) {
            progress = entry->second->update();
            if (progress == Progress::Program ||
                (progress == Progress::Some && std::chrono::steady_clock::now() > deadline))
                return;
        }
    }
}

tp_context* create(const tp_context_desc& desc) {
    if ((checked_flags(desc.flags, TP_CONTEXT_OWN, "desc->flags") & TP_CONTEXT_OWN) == 0) {
        if (desc.device != nullptr) fail(Fault::InvalidArgument, "'desc->device' needs the flag TP_CONTEXT_OWN");
        return new tp_context(desc, nullptr);
    }
    if (desc.gl_loader != nullptr || desc.bind_shared_context != nullptr)
        fail(Fault::InvalidArgument,
             "with TP_CONTEXT_OWN, leave 'desc->gl_loader' and 'desc->bind_shared_context' null");
    const auto own = std::make_shared<OwnContext>(HeadlessOptions{.device = desc.device != nullptr ? desc.device : "",
                                                                  .quiet = false,
                                                                  .api = HeadlessOptions::Api::Either,
                                                                  .hears_resets = true});
    tp_context* context = nullptr;
    own->run([&] { context = new tp_context(desc, own); });
    return context;
}

}  // namespace

tp_context::tp_context(const tp_context_desc& desc, std::shared_ptr<OwnContext> own_context)
    : own(std::move(own_context)), log(desc.log), user(desc.user), runtime(settings_from(desc, own.get())) {
    if (log != nullptr && !runtime.driver().info().has_timestamps)
        log(user, TP_LOG_WARNING, "this OpenGL ES context has no GPU timestamps, so time budgets rest on estimates");
}

uint32_t tp_version() {
    return TP_VERSION;
}

tp_status tp_context_create(const tp_context_desc* desc, tp_context** context, tp_error* error) {
    return guarded(nullptr, error, [&] {
        *required(context, "context") = nullptr;
        *context = create(read_struct(desc, "desc"));
    });
}

void tp_context_destroy(tp_context* context) {
    if (context == nullptr) return;
    // A context of our own must outlive the call that runs on its thread.
    const std::shared_ptr<OwnContext> own = context->own;
    on_gl_thread(context, nullptr, [&] { delete context; });
}

void tp_context_abandon(tp_context* context) {
    if (context != nullptr) on_gl_thread(context, nullptr, [&] { context->runtime.driver().mark_lost(); });
}

tp_status tp_context_update(tp_context* context, tp_error* error) {
    return on_gl_thread(context, error, [&] {
        const gl::Driver& driver = required(context, "context")->runtime.driver();
        if (!driver.is_lost() && context->runtime.mode() != execute::PrepareMode::Blocking) update(*context);
        if (driver.is_lost() || driver.reports_resets()) driver.require_context();
    });
}

tp_status tp_context_trim(tp_context* context, tp_error* error) {
    return on_gl_thread(context, error, [&] {
        required(context, "context")->runtime.open_queue();
        for (const auto& [id, instance] : context->instances) instance->trim();
        context->runtime.trim();
    });
}

tp_status tp_context_get_info(tp_context* context, tp_context_info* info, tp_error* error) {
    return on_gl_thread(context, error, [&] {
        execute::Context& runtime = required(context, "context")->runtime;
        const auto bytes = [&](execute::Purpose purpose) {
            return static_cast<uint64_t>(runtime.memory().bytes(purpose));
        };
        write_struct(info, "info",
                     {.software = runtime.driver().info().software,
                      .renderer = runtime.driver().info().renderer.c_str(),
                      .version = runtime.driver().info().version.c_str(),
                      .programs_compiled = runtime.programs().compiled(),
                      .programs_loaded = runtime.programs().loaded(),
                      .weight_bytes = bytes(execute::Purpose::Weights),
                      .transient_bytes = bytes(execute::Purpose::Transient),
                      .other_bytes = bytes(execute::Purpose::Other)});
    });
}
