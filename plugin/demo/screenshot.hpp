#pragma once

#include <filesystem>

#include "plugin/demo/graphics.hpp"

namespace tp::demo {

/// Saves a framebuffer, whose row 0 is the bottom, as a PNG file. If that fails it throws, and
/// leaves any file at `path` as it was.
void save_screenshot(const Gl& gl, GLuint framebuffer, Size size, const std::filesystem::path& path);

}  // namespace tp::demo
