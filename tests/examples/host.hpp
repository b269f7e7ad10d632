#pragma once

#include <fmt/format.h>
#include <stb_image.h>
#include <sys/wait.h>

#include <cstdlib>

#include "plugin/demo/graphics.hpp"
#include "tests/support/scratch.hpp"

namespace tp::test {

using demo::Size;

inline constexpr const char* kInWindow = "xvfb-run -a -s '-screen 0 1280x720x24'";

/// A picture as RGB bytes, with the top row first.
struct Picture {
    Size size;
    std::vector<uint8_t> pixels;
};

/// Runs examples in an empty folder of its own.
class Host : public Scratch {
public:
    /// Runs an example, and returns its exit status. `launcher` goes before the program on the shell's command line.
    int run(const std::string& launcher, const char* example, const std::string& arguments) const {
        const std::string command = fmt::format("cd '{}' && env -u DISPLAY -u WAYLAND_DISPLAY {} '{}/{}' {} >out 2>err",
                                                path().string(), launcher, TENSORPASS_PROGRAM_DIR, example, arguments);
        const int status = std::system(command.c_str());
        return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
    }

    Picture picture(const char* name) const {
        Picture result;
        uint8_t* data = stbi_load((path() / name).c_str(), &result.size.width, &result.size.height, nullptr, 3);
        REQUIRE(data != nullptr);
        result.pixels.assign(data, data + 3 * result.size.width * result.size.height);
        stbi_image_free(data);
        return result;
    }
};

inline bool has(const std::string& text, const char* part) {
    return text.find(part) != std::string::npos;
}

}  // namespace tp::test
