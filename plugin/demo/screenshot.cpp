#include "plugin/demo/screenshot.hpp"

#include <stb_image_write.h>

#include <new>
#include <string>

#include "runtime/model/file.hpp"

namespace tp::demo {

void save_screenshot(const Gl& gl, GLuint framebuffer, Size size, const std::filesystem::path& path) {
    const std::vector<uint8_t> pixels = read_pixels(gl, framebuffer, size);
    std::string png;
    const auto append = [](void* file, void* data, int bytes) {
        static_cast<std::string*>(file)->append(static_cast<const char*>(data), bytes);
    };
    stbi_flip_vertically_on_write(1);
    if (!stbi_write_png_to_func(append, &png, size.width, size.height, 3, pixels.data(), 0)) throw std::bad_alloc();
    write_file(path, std::as_bytes(std::span(png)));
}

}  // namespace tp::demo
