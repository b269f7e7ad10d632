#include "plugin/demo/scene.hpp"

#include <iterator>

namespace tp::demo {
namespace {

constexpr const char* kCommon =
#include "scene_common.glsl.inc"
    ;
constexpr const char* kVertex =
#include "scene.vert.inc"
    ;
constexpr const char* kFragment =
#include "scene.frag.inc"
    ;

constexpr int kShadowSize = 1024;
constexpr int kSamples = 4;

/// The locations of the uniforms in scene_common.glsl.
enum Uniform : GLint { kSeconds, kAspect, kFromSun, kShape, kGrid };

/// The vertex shader bends a grid of squares into each shape, so there are no vertex buffers.
struct Shape {
    int columns;
    int rows;
    int instances;
    bool casts_shadow;
};

/// The shapes, in the order of the constants in scene_common.glsl: knot, balls, crystals, pillars, lintel, floor and
/// sky.
constexpr Shape kShapes[] = {{160, 12, 1, true}, {24, 12, 5, true}, {4, 2, 10, true}, {14, 9, 14, true},
                             {56, 4, 1, true},   {16, 4, 1, false}, {1, 1, 1, false}};

}  // namespace

Scene::Scene(const Gl& gl)
    : GlOwner(gl),
      colour_program_(gl, {{GL_VERTEX_SHADER, {kCommon, kVertex}}, {GL_FRAGMENT_SHADER, {kCommon, kFragment}}}),
      shadow_program_(gl, {{GL_VERTEX_SHADER, {kCommon, kVertex}}}) {
    gl.GenVertexArrays(1, &vertex_array_);
    gl.GenRenderbuffers(2, colour_and_depth_.data());
    gl.GenFramebuffers(1, &framebuffer_);

    gl.GenTextures(1, &shadow_map_);
    gl.BindTexture(GL_TEXTURE_2D, shadow_map_);
    gl.TexStorage2D(GL_TEXTURE_2D, 1, GL_DEPTH_COMPONENT16, kShadowSize, kShadowSize);
    gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_LINEAR);
    gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_S, GL_CLAMP_TO_EDGE);
    gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_WRAP_T, GL_CLAMP_TO_EDGE);
    gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_COMPARE_MODE, GL_COMPARE_REF_TO_TEXTURE);
    gl.GenFramebuffers(1, &shadow_framebuffer_);
    gl.BindFramebuffer(GL_FRAMEBUFFER, shadow_framebuffer_);
    gl.FramebufferTexture(GL_FRAMEBUFFER, GL_DEPTH_ATTACHMENT, shadow_map_, 0);
    gl.DrawBuffer(GL_NONE);
}

Scene::~Scene() {
    gl_.DeleteFramebuffers(1, &shadow_framebuffer_);
    gl_.DeleteTextures(1, &shadow_map_);
    gl_.DeleteFramebuffers(1, &framebuffer_);
    gl_.DeleteRenderbuffers(2, colour_and_depth_.data());
    gl_.DeleteVertexArrays(1, &vertex_array_);
}

void Scene::resize(Size size) {
    size_ = size;
    const auto attach = [&](GLuint renderbuffer, GLenum format, GLenum attachment) {
        gl_.BindRenderbuffer(GL_RENDERBUFFER, renderbuffer);
        gl_.RenderbufferStorageMultisample(GL_RENDERBUFFER, kSamples, format, size.width, size.height);
        gl_.FramebufferRenderbuffer(GL_FRAMEBUFFER, attachment, GL_RENDERBUFFER, renderbuffer);
    };
    gl_.BindFramebuffer(GL_FRAMEBUFFER, framebuffer_);
    attach(colour_and_depth_[0], GL_RGBA8, GL_COLOR_ATTACHMENT0);
    attach(colour_and_depth_[1], GL_DEPTH_COMPONENT24, GL_DEPTH_ATTACHMENT);
}

void Scene::draw_shapes(bool from_sun) {
    gl_.Uniform1i(kFromSun, from_sun);
    gl_.Clear(GL_DEPTH_BUFFER_BIT);
    for (int index = 0; index < std::ssize(kShapes); ++index) {
        const Shape& shape = kShapes[index];
        if (from_sun && !shape.casts_shadow) continue;
        gl_.Uniform1i(kShape, index);
        gl_.Uniform2i(kGrid, shape.columns, shape.rows);
        gl_.DrawArraysInstanced(GL_TRIANGLES, 0, 6 * shape.columns * shape.rows, shape.instances);
    }
}

void Scene::draw(const Target& target, float seconds) {
    if (target.size() != size_) resize(target.size());
    const auto [width, height] = size_;
    gl_.BindVertexArray(vertex_array_);
    gl_.Enable(GL_DEPTH_TEST);

    gl_.BindFramebuffer(GL_FRAMEBUFFER, shadow_framebuffer_);
    gl_.Viewport(0, 0, kShadowSize, kShadowSize);
    shadow_program_.use();
    gl_.Uniform1f(kSeconds, seconds);
    draw_shapes(true);

    gl_.BindFramebuffer(GL_FRAMEBUFFER, framebuffer_);
    gl_.Viewport(0, 0, width, height);
    gl_.ActiveTexture(GL_TEXTURE0);
    gl_.BindTexture(GL_TEXTURE_2D, shadow_map_);
    colour_program_.use();
    gl_.Uniform1f(kSeconds, seconds);
    gl_.Uniform1f(kAspect, static_cast<float>(width) / static_cast<float>(height));
    draw_shapes(false);

    gl_.Disable(GL_DEPTH_TEST);
    gl_.BindFramebuffer(GL_DRAW_FRAMEBUFFER, target.framebuffer());
    gl_.BlitFramebuffer(0, 0, width, height, 0, 0, width, height, GL_COLOR_BUFFER_BIT, GL_NEAREST);
}

}  // namespace tp::demo
