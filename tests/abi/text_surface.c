/* Compiles only if tensorpass_text.h agrees with text_surface.def. surface.c has the macros. */
#include <tensorpass_text.h>

#include "surface.c" /* NOLINT(bugprone-suspicious-include) */
#include "text_surface.def"
