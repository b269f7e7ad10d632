#include "runtime/gl/api.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tp::gl {

Api::Api(GLADloadfunc loader) : GladGLContext{} {
    if (gladLoadGLContext(this, loader) == 0) {
        throw Error("no OpenGL context is current on this thread; make an OpenGL 4.3 context current first");
    }
    const auto text = [&](GLenum name) {
        const GLubyte* value = GetString(name);
        return std::string(value ? reinterpret_cast<const char*>(value) : "");
    };
    renderer = text(GL_RENDERER);
    version = text(GL_VERSION);
    if (!VERSION_4_3 || version.starts_with("OpenGL ES")) {
        throw Error(
            fmt::format("compute shaders need OpenGL 4.3, but this context is {} on {}; ask for a 4.3 context, or "
                        "update the graphics driver",
                        version, renderer));
    }
    for (const char* name : {"llvmpipe", "softpipe", "SwiftShader", "Basic Render Driver"}) {
        software = software || renderer.find(name) != std::string::npos;
    }
    GetInteger64v(GL_MAX_SHADER_STORAGE_BLOCK_SIZE, &block_bytes);
    block_bytes = std::min<int64_t>(block_bytes, INT32_MAX);
    offset_alignment =
        std::max({integer(GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT), integer(GL_TEXTURE_BUFFER_OFFSET_ALIGNMENT), 1});
    buffer_texels = integer(GL_MAX_TEXTURE_BUFFER_SIZE);
    GLint groups = 0;
    GetIntegeri_v(GL_MAX_COMPUTE_WORK_GROUP_COUNT, 0, &groups);
    workgroups = groups;
}

GLint Api::integer(GLenum name) const {
    GLint value = 0;
    GetIntegerv(name, &value);
    return value;
}

bool Api::has_extension(std::string_view name) const {
    for (GLint i = integer(GL_NUM_EXTENSIONS); i-- > 0;) {
        if (name == reinterpret_cast<const char*>(GetStringi(GL_EXTENSIONS, i))) return true;
    }
    return false;
}

}  // namespace tp::gl
