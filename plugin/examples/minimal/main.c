/* The smallest host: asks the sample crowd policy which way one agent should go. */

#include <stdio.h>
#include <stdlib.h>
#include <tensorpass.h>

#include "platform.h"

static tp_error error;

static void check(tp_status status) {
    if (status == TP_OK) return;
    fprintf(stderr, "tensorpass-minimal: %s\n", error.message);
    exit(1);
}

int main(int argc, char** argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: tensorpass-minimal crowd_policy.tpass\n");
        return 2;
    }
    if (!open_gl()) {
        fprintf(stderr, "tensorpass-minimal: there is no OpenGL 4.3 context; install or update the driver\n");
        return 1;
    }

    tp_context* context;
    tp_context_desc context_desc = TP_INIT(tp_context_desc);
    context_desc.gl_loader = load_gl;
    check(tp_context_create(&context_desc, &context, &error));

    tp_model model;
    tp_model_desc model_desc = TP_INIT(tp_model_desc);
    model_desc.path = utf8_argument(argv, 1);
    check(tp_model_load(context, &model_desc, &model, &error));

    /* The goal is 3 to the right, the agent stands still, and both obstacles are behind it. */
    const float observation[10] = {3, 0, 0, 0, -3, 2, 1, -3, -2, 1};
    const int64_t shape[] = {1, 10};
    float action[2];

    tp_instance instance;
    check(tp_instance_create(model, &instance, &error));
    check(tp_instance_set_shape(instance, "observation", shape, 2, &error));
    check(tp_instance_write(instance, "observation", TP_FLOAT32, observation, sizeof observation, &error));
    check(tp_instance_enqueue(instance, &error));
    check(tp_instance_read(instance, "action", TP_FLOAT32, action, sizeof action, NULL, &error));
    printf("action: %.4f %.4f\n", action[0], action[1]);

    tp_context_destroy(context);
    return 0;
}
