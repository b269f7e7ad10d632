/* Compiles only if the headers agree with surface.def. */
#include <tensorpass_inspect.h>

#define HOLDS(condition) __extension__ _Static_assert(condition, #condition);
#define HAS_TYPE(expression, ...) __builtin_types_compatible_p(__typeof__(expression), __VA_ARGS__)

#define VALUE(name, value) HOLDS((name) == (value))
#define ENUM(type) HOLDS(sizeof(type) == 4)
#define STRUCT(type, size) HOLDS(sizeof(type) == (size))
#define FIELD(type, name, offset, ...) \
    HOLDS(offsetof(type, name) == (offset) && HAS_TYPE(((type*)0)->name, __VA_ARGS__))
#define FUNCTION(name, result, parameters) HOLDS(HAS_TYPE(name, result parameters))

#include "surface.def"
