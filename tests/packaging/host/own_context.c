/* A host with no OpenGL context to lend. It runs the sample crowd policy in a hidden one, in each mode of preparing,
 * and then again while it has a context of its own current.
 *
 * usage: own_context crowd_policy.tpass */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorpass.h>

#include "platform.h"

#ifdef _WIN32
#include <windows.h>
#endif

static tp_error error;

static void expect(int holds, int line) {
    if (holds) return;
    fprintf(stderr, "line %d fails; the last message is: %s\n", line, error.message);
    exit(1);
}

#define EXPECT(condition) expect(condition, __LINE__)
#define OK(call) EXPECT((call) == TP_OK)

/* A window that does not answer would hang any program that broadcasts a message. It must not close either. */
static void check_hidden_windows(void) {
#ifdef _WIN32
    int found = 0;
    for (HWND window = NULL; (window = FindWindowExW(NULL, window, L"STATIC", NULL)) != NULL; ++found)
        EXPECT(SendMessageTimeoutW(window, WM_CLOSE, 0, 0, SMTO_NORMAL, 60000, NULL) != 0 && IsWindow(window));
    EXPECT(found > 0);
#endif
}

static void act(const char* path, tp_prepare_mode mode, float action[2]) {
    tp_context* context;
    tp_context_desc context_desc = TP_INIT(tp_context_desc);
    context_desc.flags = TP_CONTEXT_OWN;
    context_desc.prepare_mode = mode;
    OK(tp_context_create(&context_desc, &context, &error));

    tp_model model;
    tp_model_desc model_desc = TP_INIT(tp_model_desc);
    model_desc.path = path;
    OK(tp_model_load(context, &model_desc, &model, &error));

    const float observation[10] = {3, 0, 0, 0, -3, 2, 1, -3, -2, 1};
    const int64_t shape[] = {1, 10};
    tp_instance instance;
    OK(tp_instance_create(model, &instance, &error));
    OK(tp_instance_set_shape(instance, "observation", shape, 2, &error));
    OK(tp_instance_write(instance, "observation", TP_FLOAT32, observation, sizeof observation, &error));
    while (tp_instance_enqueue(instance, &error) == TP_NOT_READY) OK(tp_context_update(context, &error));
    OK(error.status);
    OK(tp_instance_read(instance, "action", TP_FLOAT32, action, 2 * sizeof(float), NULL, &error));
    if (mode == TP_PREPARE_BLOCKING) check_hidden_windows(); /* The host has no window of its own yet. */
    tp_context_destroy(context);
}

static void check_same(const char* path, tp_prepare_mode mode, const float expected[2]) {
    float action[2] = {0};
    act(path, mode, action);
    EXPECT(action[0] == expected[0] && action[1] == expected[1]);
}

int main(int argc, char** argv) {
    EXPECT(argc == 2);
    EXPECT(tp_version() == TP_VERSION); /* On Windows, this comes after a type of the same name. */
    const char* path = utf8_argument(argv, 1);
    float action[2];
    act(path, TP_PREPARE_BLOCKING, action);
    check_same(path, TP_PREPARE_INCREMENTAL, action);
    check_same(path, TP_PREPARE_SHARED_CONTEXT, action);

    tp_context* context;
    tp_context_desc desc = TP_INIT(tp_context_desc);
    desc.flags = TP_CONTEXT_OWN;
    desc.device = "no such device";
    EXPECT(tp_context_create(&desc, &context, &error) == TP_ERROR_DEVICE && strstr(error.message, "Device 0 is"));

    /* Blending is still on only if the host's context is still current. */
    enum { BLEND = 0x0BE2 };
    EXPECT(open_gl());
    ((void (*)(unsigned))load_gl("glEnable"))(BLEND);
    check_same(path, TP_PREPARE_SHARED_CONTEXT, action);
    EXPECT(((unsigned char (*)(unsigned))load_gl("glIsEnabled"))(BLEND));

    printf("action: %.4f %.4f\n", action[0], action[1]);
    return 0;
}
