// Finds faces and their landmarks in a picture or a folder of frames, and draws them, with no readback. The inference
// is in face_finder.hpp, and this file only loads the pictures and draws.

#include <stb_image.h>

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <filesystem>

#include "plugin/examples/common/window.hpp"
#include "plugin/examples/faces/face_finder.hpp"
#include "runtime/model/paths.hpp"

namespace {

using namespace tp::example;
namespace demo = tp::demo;
namespace fs = std::filesystem;
using tp::to_utf8;

constexpr const char* kGlsl =
#include "faces.glsl.inc"
    ;

// These must match the locations in faces.glsl.
enum Uniform : GLint { kMapping = 0, kPictureSize = 2, kViewportSize, kPointsInFace, kCropSize };

/// The arguments of glDrawArraysIndirect.
struct DrawCommand {
    GLuint vertices, instances, first_vertex, first_instance;
};

/// The picture itself, or the pictures in a folder in the order of their names.
std::vector<fs::path> list_frames(const fs::path& input) {
    if (!fs::is_directory(input)) return {input};
    std::vector<fs::path> frames;
    for (const fs::directory_entry& entry : fs::directory_iterator(input)) {
        if (entry.is_regular_file() && stbi_info(to_utf8(entry.path()).c_str(), nullptr, nullptr, nullptr))
            frames.push_back(entry);
    }
    if (frames.empty()) throw std::runtime_error("There is no picture in the folder '" + to_utf8(input) + "'.");
    std::ranges::sort(frames);
    return frames;
}

void load_picture(const demo::Gl& gl, const fs::path& path, demo::Target& picture) {
    demo::Size size;
    const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
        stbi_load(to_utf8(path).c_str(), &size.width, &size.height, nullptr, 4), stbi_image_free);
    if (!pixels)
        throw std::runtime_error("Cannot read '" + to_utf8(path) + "' as a picture: " + stbi_failure_reason() + ".");
    picture.resize(size);
    gl.BindTexture(GL_TEXTURE_2D, picture.texture());
    gl.TexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, size.width, size.height, GL_RGBA, GL_UNSIGNED_BYTE, pixels.get());
}

/// Draws a picture and its faces. The GPU supplies the number of faces, as the instances of an indirect draw.
class Overlay : demo::GlOwner {
public:
    static constexpr size_t kCountOffset = offsetof(DrawCommand, instances);

    explicit Overlay(const demo::Gl& gl) : GlOwner(gl) {
        gl_.GenVertexArrays(1, &vertex_array_);
        gl_.GenTextures(2, views_);
        const DrawCommand nothing{};
        gl_.BindBuffer(GL_DRAW_INDIRECT_BUFFER, command());
        gl_.BufferSubData(GL_DRAW_INDIRECT_BUFFER, 0, sizeof nothing, &nothing);
    }
    ~Overlay() {
        gl_.DeleteVertexArrays(1, &vertex_array_);
        gl_.DeleteTextures(2, views_);
    }

    GLuint command() const { return command_.name(); }

    void draw(const demo::Target& picture, FaceFinder& finder, demo::Size window) const {
        const demo::Size size = picture.size();
        const float zoom = std::min(1.0F * window.width / size.width, 1.0F * window.height / size.height);
        const demo::Size shown{static_cast<int>(size.width * zoom), static_cast<int>(size.height * zoom)};
        const int left = (window.width - shown.width) / 2;
        const int bottom = (window.height - shown.height) / 2;
        gl_.Clear(GL_COLOR_BUFFER_BIT);
        gl_.BindFramebuffer(GL_READ_FRAMEBUFFER, picture.framebuffer());
        gl_.BlitFramebuffer(0, size.height, size.width, 0, left, bottom, left + shown.width, bottom + shown.height,
                            GL_COLOR_BUFFER_BIT, GL_LINEAR);

        const GLuint buffers[]{finder.points(), finder.transforms()};
        for (const int unit : {1, 0}) {
            gl_.ActiveTexture(GL_TEXTURE0 + unit);
            gl_.BindTexture(GL_TEXTURE_BUFFER, views_[unit]);
            gl_.TexBuffer(GL_TEXTURE_BUFFER, GL_R32F, buffers[unit]);
        }
        const auto points = static_cast<GLint>(finder.points_in_face());
        program_.use();
        gl_.Uniform3fv(kMapping, 2, finder.mapping().data());
        gl_.Uniform2f(kPictureSize, size.width, size.height);
        gl_.Uniform2f(kViewportSize, shown.width, shown.height);
        gl_.Uniform1i(kPointsInFace, points);
        gl_.Uniform1f(kCropSize, finder.crop_size());
        gl_.Viewport(left, bottom, shown.width, shown.height);
        gl_.BindVertexArray(vertex_array_);
        const GLuint vertices = 6 * (4 + points);
        gl_.BindBuffer(GL_DRAW_INDIRECT_BUFFER, command());
        gl_.BufferSubData(GL_DRAW_INDIRECT_BUFFER, offsetof(DrawCommand, vertices), sizeof vertices, &vertices);
        gl_.DrawArraysIndirect(GL_TRIANGLES, nullptr);
    }

    /// Waits for the GPU, so it is only for the report after the last frame.
    GLuint faces_drawn() const {
        GLuint count = 0;
        gl_.BindBuffer(GL_DRAW_INDIRECT_BUFFER, command());
        gl_.GetBufferSubData(GL_DRAW_INDIRECT_BUFFER, kCountOffset, sizeof count, &count);
        return count;
    }

private:
    demo::Buffer command_{gl_, sizeof(DrawCommand)};
    demo::Program program_{gl_,
                           {{GL_VERTEX_SHADER, {"#version 430 core\n#define VERTEX\n", kGlsl}},
                            {GL_FRAGMENT_SHADER, {"#version 430 core\n#define FRAGMENT\n", kGlsl}}}};
    GLuint vertex_array_ = 0;
    /// The buffer textures through which the vertex shader reads the points and the transforms.
    GLuint views_[2]{};
};

void run(Options options, const std::string& landmarks, const std::string& input) {
    if (options.model.empty() || landmarks.empty() || input.empty())
        throw std::runtime_error(
            "Give a detector, --landmarks and --input. docs/get-started/faces.md shows how to get the models.");
    const std::vector<fs::path> frames = list_frames(tp::path_from_utf8(input));
    options.screenshot_frames = static_cast<int>(frames.size());
    Window window(options);
    Overlay overlay(window.gl());
    const tensorpass::Context context(window.loader());
    FaceFinder finder(tensorpass::Model(context, options.model), tensorpass::Model(context, landmarks),
                      overlay.command(), Overlay::kCountOffset);
    demo::Target picture(window.gl());

    size_t shown = 0;
    for (size_t frame = 0; window.begin_frame(); ++frame) {
        shown = frame % frames.size();
        if (frame == 0 || frames.size() > 1) load_picture(window.gl(), frames[shown], picture);
        finder.find(picture.texture());
        window.bind();
        overlay.draw(picture, finder, window.size());
        window.end_frame();
    }
    std::printf("Faces in %s: %u\n", to_utf8(frames[shown]).c_str(), overlay.faces_drawn());
}

}  // namespace

int main(int argc, char** argv) {
    std::string landmarks;
    std::string input;
    const Options defaults{
        .name = "tensorpass-faces",
        .summary = "Finds faces and their landmarks with two models, with no readback.",
        .model_help = "The face detector, imported with the tail crops",
        .flags = {{"--landmarks", "MODEL.tpass", "The landmark model, imported with the head batch", &landmarks},
                  {"--input", "PATH", "A picture, or a folder of frames", &input}}};
    return run_example(argc, argv, defaults, [&](const Options& options) { run(options, landmarks, input); });
}
