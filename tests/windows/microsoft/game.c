/* A game with no C library, so that it can be built for Microsoft's ABI on Linux. It runs policy.tpass in a hidden
 * context. Its exit status is 0, or the line that failed. */
#include <tensorpass.h>
#include <tensorpass_text.h>

#define EXPECT(condition) \
    if (!(condition)) return __LINE__

static tp_context_desc context_desc = {.size = sizeof(tp_context_desc), .flags = TP_CONTEXT_OWN};
static const tp_model_desc model_desc = {.size = sizeof(tp_model_desc), .path = "policy.tpass"};
static const tp_tokenizer_desc tokenizer_desc = {.size = sizeof(tp_tokenizer_desc), .path = "missing.json"};
static const float observation[10] = {3, 0, 0, 0, -3, 2, 1, -3, -2, 1};
static tp_error error;

/* The compiler refers to this in any file that has floats. */
int _fltused; /* NOLINT(clang-diagnostic-reserved-identifier) */

static int play(tp_context* context) {
    tp_model model;
    tp_instance instance;
    float action[2];
    EXPECT(tp_version() == TP_VERSION);
    EXPECT(tp_model_load(context, &model_desc, &model, &error) == TP_OK);
    EXPECT(tp_instance_create(model, &instance, &error) == TP_OK);
    EXPECT(tp_instance_write(instance, "observation", TP_FLOAT32, observation, sizeof observation, &error) == TP_OK);
    EXPECT(tp_instance_enqueue(instance, &error) == TP_OK);
    EXPECT(tp_instance_read(instance, "action", TP_FLOAT32, action, sizeof action, NULL, &error) == TP_OK);
    EXPECT(action[0] > 0.9999F && action[1] > 0.8434F && action[1] < 0.8436F);

    tp_tokenizer* tokenizer;
    EXPECT(tp_tokenizer_load(&tokenizer_desc, &tokenizer, &error) == TP_ERROR_FILE);
    return 0;
}

/* Returning ends only this thread, so the context's threads must be gone by then. */
int start(void) {
    tp_context* context;
    EXPECT(tp_context_create(&context_desc, &context, &error) == TP_OK);
    const int failed_line = play(context);
    tp_context_destroy(context);
    return failed_line;
}
