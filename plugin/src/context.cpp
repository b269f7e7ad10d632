#include "plugin/src/boundary.hpp"

using namespace tp::plugin;

tp_status tp_context_create(const tp_context_desc* desc, tp_context** context, tp_error* error) {
    return guarded(nullptr, error, [&] {
        *required(context, "context") = nullptr;
        const tp_context_desc settings = read_struct(desc, "desc");
        required(settings.gl_loader, "desc->gl_loader");
        *context = new tp_context(settings);
    });
}

void tp_context_destroy(tp_context* context) {
    if (context != nullptr) guarded(context, nullptr, [&] { delete &on_gl_thread(context); });
}

tp_status tp_context_get_info(tp_context* context, tp_context_info* info, tp_error* error) {
    return guarded(context, error, [&] {
        tp::execute::Context& runtime = on_gl_thread(context).runtime;
        write_struct(info, "info",
                     {.software = runtime.gl().software,
                      .renderer = runtime.gl().renderer.c_str(),
                      .version = runtime.gl().version.c_str(),
                      .programs_compiled = runtime.programs().compiled(),
                      .weight_bytes = static_cast<uint64_t>(runtime.weight_bytes())});
    });
}
