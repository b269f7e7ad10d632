#include "c_blocks.h"

#include <stdio.h>

tp_status load_as_in_api(tp_context* context, tp_model* loaded) {
#include "api_1.inc"
    *loaded = model;
    return error.status;
}

tp_status bind_as_in_textures(tp_model model, tp_instance instance, uint32_t scene_colour) {
    tp_error error;
#include "textures_1.inc"
    return error.status;
}

#include "custom-operators_1.inc"

tp_status register_as_in_custom_operators(tp_context* context) {
    tp_error error;
#include "custom-operators_2.inc"
    return error.status;
}
