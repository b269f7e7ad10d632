#pragma once

#include <tensorpass.h>

#include "plugin/examples/common/window.hpp"

namespace tp::example {

/// Describes a context that compiles shaders on the plugin's own thread, so that no frame waits for one.
inline tp_context_desc describe_background_context(Window& window) {
    tp_context_desc desc = TP_INIT(tp_context_desc);
    desc.gl_loader = window.loader();
    desc.prepare_mode = TP_PREPARE_SHARED_CONTEXT;
    desc.user = &window;
    desc.bind_shared_context = [](void* user, int current) -> int {
        return static_cast<Window*>(user)->bind_shared_context(current != 0);
    };
    return desc;
}

}  // namespace tp::example
