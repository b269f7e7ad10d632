#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <set>
#include <string>

#include "tests/support/scratch.hpp"

namespace tp::test {

/// Compiles the shaders with Khronos's reference compiler, which like many drivers is stricter than Mesa.
inline void check_with_glslang(const std::set<std::string>& sources) {
    const Scratch scratch;
    int count = 0;
    for (std::string source : sources) {
        // ARB_shader_ballot allows older versions, but glslang declares its functions only from GLSL 4.50 on.
        if (source.find("readInvocationARB") != std::string::npos) source.replace(source.find("430"), 3, "450");
        scratch.write(fmt::format("{}.comp", count++), source);
    }
    const int status =
        std::system(fmt::format("cd '{}' && glslangValidator *.comp >log 2>&1", scratch.path().c_str()).c_str());
    CHECK_MESSAGE(status == 0, scratch.read("log"));
}

}  // namespace tp::test
