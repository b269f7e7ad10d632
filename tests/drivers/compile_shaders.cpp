// Compiles compute shaders one at a time, so that whatever the driver prints can be attributed to one of them.
//
// usage: compile_shaders FILE...
//
// Everything goes to the standard error stream, where the driver prints too. This program's own lines start with "@".
// If the variable PRINT_DEBUG_MESSAGES is set, the messages of KHR_debug are printed as well.
#include <fmt/format.h>
#include <glad/gl.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <span>
#include <sstream>

#include "plugin/headless/headless_context.hpp"

namespace {

/// Returns the driver's log if it rejects the shader, and otherwise an empty string.
std::string compile(const GladGLContext& gl, const std::string& source) {
    const char* text = source.c_str();
    const GLuint program = gl.CreateShaderProgramv(GL_COMPUTE_SHADER, 1, &text);
    GLint linked = GL_FALSE;
    gl.GetProgramiv(program, GL_LINK_STATUS, &linked);
    std::array<char, 1000> log{};
    if (linked) {
        // Drivers compile on other threads, or at the first dispatch. A dispatch makes them finish.
        gl.UseProgram(program);
        gl.DispatchCompute(1, 1, 1);
        gl.UseProgram(0);
    } else {
        gl.GetProgramInfoLog(program, log.size(), nullptr, log.data());
    }
    gl.DeleteProgram(program);
    return linked ? "" : fmt::format("{:?}", std::string_view(log.data()));
}

void GLAD_API_PTR print_message(GLenum /*source*/, GLenum /*type*/, GLuint /*id*/, GLenum /*severity*/,
                                GLsizei /*length*/, const GLchar* message, const void* /*user*/) {
    fmt::print(stderr, "{}\n", message);
}

void compile_files(std::span<char*> paths) {
    const tp::HeadlessContext context;
    GladGLContext gl{};
    gladLoadGLContext(&gl, tp::HeadlessContext::loader);
    fmt::print(stderr, "@renderer {}\n", reinterpret_cast<const char*>(gl.GetString(GL_RENDERER)));
    if (std::getenv("PRINT_DEBUG_MESSAGES") != nullptr) {
        gl.Enable(GL_DEBUG_OUTPUT);
        gl.Enable(GL_DEBUG_OUTPUT_SYNCHRONOUS);
        gl.DebugMessageControl(GL_DONT_CARE, GL_DONT_CARE, GL_DONT_CARE, 0, nullptr, GL_TRUE);
        gl.DebugMessageCallback(print_message, nullptr);
    }
    // The first shader also pays for starting the compiler.
    compile(gl, "#version 430 core\nlayout(local_size_x = 1) in;\nvoid main() { abs(1.0); }");

    for (const char* path : paths) {
        std::ostringstream source;
        if (!(source << std::ifstream(path).rdbuf())) throw std::runtime_error(fmt::format("cannot read {}", path));
        fmt::print(stderr, "@begin {}\n", path);
        const std::clock_t start = std::clock();
        const std::string log = compile(gl, source.str());
        if (!log.empty()) fmt::print(stderr, "@rejected {}\n", log);
        fmt::print(stderr, "\n@end {}\n", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    }
}

}  // namespace

int main(int count, char** words) try {
    compile_files(std::span(words, count).subspan(1));
    return 0;
} catch (const std::exception& error) {
    std::fprintf(stderr, "compile_shaders: %s\n", error.what());
    return 1;
}
