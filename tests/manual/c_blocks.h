/* The manual's blocks of C, each in a function that gives it what it assumes. */
#ifndef C_BLOCKS_H
#define C_BLOCKS_H

#include <tensorpass.h>

#ifdef __cplusplus
extern "C" {
#endif

tp_status load_as_in_api(tp_context* context, tp_model* loaded);
tp_status bind_as_in_textures(tp_model model, tp_instance instance, uint32_t scene_colour);
tp_status register_as_in_custom_operators(tp_context* context);

#ifdef __cplusplus
}
#endif

#endif
