// Runs Tensorpass in a window of SDL 2. All that it needs from SDL is the loader, SDL_GL_GetProcAddress.
//
// The scene is drawn at a low resolution. The left pane shows its texels as they are, and the right one the model's
// output.
#include <SDL.h>

#include <algorithm>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <tensorpass.hpp>

#include "plugin/demo/scene.hpp"
#include "plugin/demo/screenshot.hpp"
#include "runtime/model/paths.hpp"

namespace {

using namespace tp::demo;

constexpr int kScale = 2;
constexpr int kScreenshotFrame = 3;

/// Throws SDL's message unless a step worked.
void require(bool worked, const char* step) {
    if (!worked) throw std::runtime_error(std::string(step) + ": " + SDL_GetError());
}

/// Takes the events that have arrived, and says whether one was a wish to stop.
bool is_closed() {
    for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
        if (event.type == SDL_QUIT || (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_ESCAPE)) return true;
    }
    return false;
}

void show(const Gl& gl, const Target& picture, int left, Size pane) {
    gl.BindFramebuffer(GL_READ_FRAMEBUFFER, picture.framebuffer());
    gl.BlitFramebuffer(0, 0, picture.size().width, picture.size().height, left, 0, left + pane.width, pane.height,
                       GL_COLOR_BUFFER_BIT, GL_NEAREST);
}

void play(SDL_Window* window, const char* model_path, const char* screenshot) {
    const tensorpass::Context context(SDL_GL_GetProcAddress);
    const tensorpass::Model model(context, model_path);
    const char* input = model.inputs().at(0).name;
    const char* output = model.outputs().at(0).name;

    Gl gl{};
    gladLoadGLContext(&gl, [](const char* name) { return reinterpret_cast<GLADapiproc>(SDL_GL_GetProcAddress(name)); });
    Scene scene(gl);
    Target small(gl);
    Target large(gl);
    // It comes after the textures, so that it is destroyed before them.
    tensorpass::Instance upscaler(model);

    for (int frame = 1; !is_closed(); ++frame) {
        Size size;
        SDL_GL_GetDrawableSize(window, &size.width, &size.height);
        const Size texels{std::max(size.width / 2 / kScale, 1), std::max(size.height / kScale, 1)};
        const Size pane{kScale * texels.width, kScale * texels.height};
        if (small.resize(texels)) {
            large.resize(pane);
            upscaler.bind_texture(input, small.texture());
            upscaler.bind_texture(output, large.texture());
        }

        scene.draw(small, screenshot != nullptr ? frame / 60.0F : SDL_GetTicks() / 1000.0F);
        upscaler.enqueue();

        gl.BindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
        gl.Clear(GL_COLOR_BUFFER_BIT);
        show(gl, small, 0, pane);
        show(gl, large, pane.width, pane);
        if (screenshot != nullptr && frame == kScreenshotFrame)
            return save_screenshot(gl, 0, size, tp::path_from_utf8(screenshot));
        SDL_GL_SwapWindow(window);
    }
}

void run(const char* model_path, const char* screenshot) {
    require(SDL_Init(SDL_INIT_VIDEO) == 0, "SDL cannot start");
    // With no display, SDL makes windows that nobody can see or close.
    if (screenshot == nullptr && std::string(SDL_GetCurrentVideoDriver()) == "offscreen")
        throw std::runtime_error("there is no display; run it on one, or name a screenshot to save");
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MAJOR_VERSION, 4);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_MINOR_VERSION, 3);
    SDL_GL_SetAttribute(SDL_GL_CONTEXT_PROFILE_MASK, SDL_GL_CONTEXT_PROFILE_CORE);
    for (const SDL_GLattr channel : {SDL_GL_RED_SIZE, SDL_GL_GREEN_SIZE, SDL_GL_BLUE_SIZE})
        SDL_GL_SetAttribute(channel, 8);
    const std::unique_ptr<SDL_Window, decltype(&SDL_DestroyWindow)> window(
        SDL_CreateWindow("Tensorpass in SDL", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, 960, 400,
                         SDL_WINDOW_OPENGL | SDL_WINDOW_RESIZABLE),
        SDL_DestroyWindow);
    require(window != nullptr, "no window could be opened");
    const std::unique_ptr<void, decltype(&SDL_GL_DeleteContext)> gl_context(SDL_GL_CreateContext(window.get()),
                                                                            SDL_GL_DeleteContext);
    require(gl_context != nullptr, "there is no OpenGL 4.3 context");
    SDL_GL_SetSwapInterval(1);
    // Tensorpass's objects are gone when this returns, while the GL context is still current.
    play(window.get(), model_path, screenshot);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc < 2 || argc > 3) {
        std::fprintf(stderr, "usage: tensorpass-sdl upscaler_x2.tpass [SCREENSHOT.png]\n");
        return 2;
    }
    int status = 0;
    try {
        run(argv[1], argc == 3 ? argv[2] : nullptr);
    } catch (const std::exception& error) {
        std::fprintf(stderr, "tensorpass-sdl: %s\n", error.what());
        status = 1;
    }
    SDL_Quit();
    return status;
}
