/* A host written against release 1.0, which calls every function of tensorpass.h. It must compile and pass for ever, so
 * never change it to suit the API.
 *
 * usage: release_1_0 FOLDER_OF_ASSETS [CACHE_FOLDER] */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorpass.h>

#include "platform.h"

static tp_error error;
static tp_context* context;
static const char* folder;

static void expect(int holds, int line) {
    if (holds) return;
    fprintf(stderr, "line %d fails; the last message is: %s\n", line, error.message);
    exit(1);
}

#define EXPECT(condition) expect(condition, __LINE__)
#define OK(call) EXPECT((call) == TP_OK)

enum {
    TEXTURE_2D = 0x0DE1,
    RGBA = 0x1908,
    RGBA8 = 0x8058,
    UNSIGNED_BYTE = 0x1401,
    ARRAY_BUFFER = 0x8892,
    STATIC_DRAW = 0x88E4
};

static uint32_t make_texture(const uint8_t* texel) {
    uint32_t name;
    ((void (*)(int, uint32_t*))load_gl("glGenTextures"))(1, &name);
    ((void (*)(int, uint32_t))load_gl("glBindTexture"))(TEXTURE_2D, name);
    ((void (*)(int, int, int, int, int))load_gl("glTexStorage2D"))(TEXTURE_2D, 1, RGBA8, 1, 1);
    ((void (*)(int, int, int, int, int, int, int, int, const void*))load_gl("glTexSubImage2D"))(
        TEXTURE_2D, 0, 0, 0, 1, 1, RGBA, UNSIGNED_BYTE, texel);
    return name;
}

/* Of the texture, and of the buffer, that was made last. */
static int texel_is(int red, int green, int blue) {
    uint8_t texel[4];
    ((void (*)(int, int, int, int, void*))load_gl("glGetTexImage"))(TEXTURE_2D, 0, RGBA, UNSIGNED_BYTE, texel);
    return texel[0] == red && texel[1] == green && texel[2] == blue;
}

static void read_buffer(void* data, size_t bytes) {
    ((void (*)(int, intptr_t, size_t, void*))load_gl("glGetBufferSubData"))(ARRAY_BUFFER, 0, bytes, data);
}

static uint32_t make_buffer(const void* data, size_t bytes) {
    uint32_t name;
    ((void (*)(int, uint32_t*))load_gl("glGenBuffers"))(1, &name);
    ((void (*)(int, uint32_t))load_gl("glBindBuffer"))(ARRAY_BUFFER, name);
    ((void (*)(int, size_t, const void*, int))load_gl("glBufferData"))(ARRAY_BUFFER, bytes, data, STATIC_DRAW);
    return name;
}

static tp_model_desc asset(const char* name) {
    static char path[4096];
    tp_model_desc desc = TP_INIT(tp_model_desc);
    snprintf(path, sizeof path, "%s/%s", folder, name);
    desc.path = path;
    return desc;
}

static tp_instance start(const char* name, tp_model* model) {
    const tp_model_desc desc = asset(name);
    tp_instance instance;
    OK(tp_model_load(context, &desc, model, &error));
    OK(tp_instance_create(*model, &instance, &error));
    return instance;
}

/* swap.tpass exchanges red and blue, and adds 1, 2 and 3, in bytes. */
static void pictures(void) {
    const uint8_t colour[4] = {10, 20, 30, 255};
    tp_model model;
    const tp_instance instance = start("swap.tpass", &model);
    uint32_t count;
    tp_tensor_info info = TP_INIT(tp_tensor_info);
    tp_convention convention = TP_INIT(tp_convention);
    OK(tp_model_count(model, TP_INPUT, &count, &error));
    OK(tp_model_get_tensor(model, TP_INPUT, 0, &info, &error));
    EXPECT(count == 1 && info.rank == 4 && info.dims[2] == -1 && strcmp(info.symbols[2], "height") == 0);
    OK(tp_model_get_convention(model, "x", &convention, &error));
    EXPECT(convention.scale == 255);

    tp_texture_desc texture = TP_INIT(tp_texture_desc);
    texture.texture = make_texture(colour);
    OK(tp_instance_bind_texture(instance, "x", &texture, &error));
    texture.texture = make_texture(colour);
    texture.next_use = TP_USE_COPY;
    OK(tp_instance_bind_texture(instance, "y", &texture, &error));
    OK(tp_instance_set_memory_limit(instance, 1 << 20, &error));
    OK(tp_instance_prepare(instance, &error));
    OK(tp_instance_enqueue(instance, &error));
    EXPECT(texel_is(31, 22, 13));

    /* The transform takes the second of two texels. */
    const uint8_t frame[8] = {0, 0, 0, 255, 70, 60, 50, 255};
    const int64_t one_texel[] = {1, 3, 1, 1};
    const tp_image_desc image = {sizeof image, TP_PIXELS_BGRA8, frame, 2, 1, 0, TP_TEXTURE_TRANSFORMED, &convention};
    const tp_transform_desc transform = {sizeof transform, 0, 0, {0.5F, 0, 0.5F, 0, 1, 0}};
    float mapping[6];
    OK(tp_instance_set_shape(instance, "x", one_texel, 4, &error));
    OK(tp_instance_write_image(instance, "x", &image, &error));
    OK(tp_instance_set_transform(instance, "x", &transform, &error));
    OK(tp_instance_get_mapping(instance, "x", mapping, &error));
    EXPECT(mapping[0] == 1 && mapping[2] == 1);

    tp_instance_status status = TP_INIT(tp_instance_status);
    OK(tp_instance_advance(instance, 0, &status, &error));
    EXPECT(status.running == 1);
    OK(tp_instance_cancel(instance, &error));
    const tp_model_desc again = asset("swap.tpass");
    OK(tp_model_reload(model, &again, &error));
    while (status.runs < 2) OK(tp_instance_advance(instance, 1, &status, &error));
    EXPECT(texel_is(71, 62, 53));

    tp_instance_destroy(instance);
    tp_model_destroy(model);
    EXPECT(tp_instance_get_status(instance, &status, &error) == TP_ERROR_STALE_HANDLE);
}

/* counter.tpass adds "step" to the state "sum", and gives that as "next". */
static void state(void) {
    const int64_t shape[] = {2, 1};
    const float steps[] = {1, 2};
    const float ten = 10;
    float values[2];
    tp_model model;
    const tp_instance instance = start("counter.tpass", &model);
    OK(tp_instance_set_shape(instance, "step", shape, 2, &error));
    OK(tp_instance_set_shape(instance, "sum", shape, 2, &error));
    OK(tp_instance_set_rows(instance, TP_ALL_ROWS, &error));
    OK(tp_instance_set_seed(instance, 7, &error));
    EXPECT(tp_instance_enqueue(instance, &error) == TP_ERROR_MISSING_INPUT && strstr(error.message, "step") != NULL);

    tp_buffer_desc buffer = TP_INIT(tp_buffer_desc);
    buffer.buffer = make_buffer(steps, sizeof steps);
    OK(tp_instance_bind_buffer(instance, "step", &buffer, &error));
    OK(tp_instance_write_state(instance, "sum", 1, 1, &ten, sizeof ten, &error));
    OK(tp_instance_enqueue(instance, &error));
    OK(tp_instance_reset_state(instance, NULL, 0, 1, &error));
    OK(tp_instance_read_state(instance, "sum", 0, 2, values, sizeof values, &error));
    EXPECT(values[0] == 0 && values[1] == 12);

    tp_result result = TP_INIT(tp_result);
    OK(tp_instance_enqueue(instance, &error));
    OK(tp_instance_request_readback(instance, "next", &error));
    while (tp_instance_poll_readback(instance, "next", TP_FLOAT32, values, sizeof values, &result, &error) ==
           TP_NOT_READY)
        OK(tp_context_update(context, &error));
    EXPECT(values[0] == 1 && values[1] == 14 && result.run == 2);
    OK(tp_instance_get_buffer(instance, "next", &buffer, &error));
    EXPECT(buffer.buffer != 0);
}

static const char* same_shape(void* user, const tp_shape_query* query) {
    ++*(int*)user;
    return query->attributes[0].values[0] == 3 ? NULL : "the gain is wrong";
}

/* positives.tpass applies the host's operator game:Scale, with a gain of 3, and keeps what is above 0. */
static void counted(void) {
    static int calls;
    const tp_attribute_desc gain = {"gain", TP_ATTRIBUTE_FLOAT, 1, 0};
    const tp_operator_desc scale = {
        sizeof scale, 1,          "game", "Scale",
        &gain,        same_shape, &calls, "float output0(int index) { return attr_gain * input0_flat(index); }"};
    OK(tp_context_register_operator(context, &scale, &error));

    float values[4] = {-1, 2, -3, 4};
    uint32_t count = 0;
    tp_model model;
    tp_tensor_info info = TP_INIT(tp_tensor_info);
    tp_result result = TP_INIT(tp_result);
    const tp_instance instance = start("positives.tpass", &model);
    OK(tp_instance_write(instance, "x", TP_FLOAT32, values, sizeof values, &error));
    OK(tp_instance_bind_count(instance, "y", make_buffer(&count, sizeof count), 0, &error));
    OK(tp_instance_get_tensor(instance, "y", &info, &error));
    EXPECT(info.counted_axis == 0 && info.bytes == sizeof values && calls > 0);
    OK(tp_instance_enqueue(instance, &error));
    OK(tp_instance_read(instance, "y", TP_FLOAT32, values, sizeof values, &result, &error));
    read_buffer(&count, sizeof count);
    EXPECT(count == 2 && result.dims[0] == 2 && values[0] == 6 && values[1] == 12);
}

int main(int argc, char** argv) {
    EXPECT(argc > 1 && open_gl() && tp_version() >= 10000);
    folder = utf8_argument(argv, 1);
    tp_context_desc desc = TP_INIT(tp_context_desc);
    desc.gl_loader = load_gl;
    desc.cache_directory = argc > 2 ? utf8_argument(argv, 2) : NULL;
    OK(tp_context_create(&desc, &context, &error));
    pictures();
    state();
    counted();

    tp_model model;
    const tp_model_desc absent = asset("absent.tpass");
    EXPECT(tp_model_load(context, &absent, &model, &error) == TP_ERROR_FILE && strstr(error.message, "absent") != NULL);

    tp_context_info info = TP_INIT(tp_context_info);
    OK(tp_context_get_info(context, &info, &error));
    printf("%s: %d programs compiled, %d loaded\n", info.renderer, (int)info.programs_compiled,
           (int)info.programs_loaded);
    tp_context_abandon(context);
    EXPECT(tp_context_update(context, &error) == TP_ERROR_CONTEXT_LOST);
    tp_context_destroy(context);
    return 0;
}
