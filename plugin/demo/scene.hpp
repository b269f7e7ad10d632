#pragma once

#include "plugin/demo/graphics.hpp"

namespace tp::demo {

/// An animated 3D scene to feed to models: a colonnade at sunset, with shadows and 4x multisampling.
class Scene : GlOwner {
public:
    explicit Scene(const Gl& gl);
    ~Scene();

    /// Fills the target with the scene at that time. Changes the viewport and the bindings.
    void draw(const Target& target, float seconds);

private:
    void resize(Size size);
    void draw_shapes(bool from_sun);

    Program colour_program_;
    Program shadow_program_;
    Size size_;
    GLuint vertex_array_ = 0;
    GLuint shadow_map_ = 0;
    GLuint shadow_framebuffer_ = 0;
    std::array<GLuint, 2> colour_and_depth_{};
    GLuint framebuffer_ = 0;
};

}  // namespace tp::demo
