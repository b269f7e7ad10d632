#pragma once

#include "runtime/asset/asset.hpp"
#include "tests/support/host.hpp"

namespace tp::test {

/// A host with an OpenGL ES context, which checks at its end that the plugin has left it no GL error. If it is
/// `minimal`, the plugin uses only what ES 3.1 guarantees.
struct EsHost {
    explicit EsHost(bool minimal)
        : context({.size = sizeof(tp_context_desc),
                   .flags = minimal ? uint32_t{TP_CONTEXT_MINIMAL_DEVICE} : 0U,
                   .gl_loader = HeadlessContext::loader,
                   .log = [](void* text, tp_log_level, const char* line) { *static_cast<std::string*>(text) += line; },
                   .user = &logged}) {
        gladLoadGLContext(&gl, HeadlessContext::loader);
        gl.TexStorage2D = reinterpret_cast<PFNGLTEXSTORAGE2DPROC>(HeadlessContext::loader("glTexStorage2D"));
        REQUIRE(contains(context.info().version, "OpenGL ES"));
    }
    ~EsHost() { CHECK(gl.GetError() == GL_NO_ERROR); }

    tensorpass::Instance instantiate(const Model& model) const {
        const Bytes bytes = asset::encode(model);
        return tensorpass::Instance(tensorpass::Model(context, bytes.data(), bytes.size()));
    }

    HeadlessContext headless{{.api = HeadlessOptions::Api::Es}};
    GladGLContext gl{};
    std::string logged;
    tensorpass::Context context;
};

}  // namespace tp::test
