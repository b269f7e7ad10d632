/* Shows that the headers are C, and that the static library links on its own and reports errors without a driver. */
#include <stdio.h>
#include <string.h>

#include "tensorpass_inspect.h"

static tp_gl_function no_driver(const char* name) {
    (void)name;
    return NULL;
}

int main(void) {
    tp_context_desc desc = TP_INIT(tp_context_desc);
    tp_context* context = NULL;
    const tp_instance none = {NULL, 0};
    tp_error error;
    desc.gl_loader = no_driver;
    if (tp_instance_enqueue(none, &error) != TP_ERROR_STALE_HANDLE) return 1;
    if (tp_inspect_configure(none, NULL, &error) != TP_ERROR_STALE_HANDLE) return 1;
    if (tp_context_create(&desc, &context, &error) != TP_ERROR_DEVICE) return 1;
    puts(error.message);
    return strstr(error.message, "OpenGL") == NULL;
}
