#pragma once

#include <string_view>

#include "runtime/kernels/devices/device.hpp"

namespace tp::compile {

/// What a tuning file (docs/guides/tuning.md) chooses for this renderer, which may be nothing.
kernels::Choices read_choices(std::string_view text, std::string_view renderer);

}  // namespace tp::compile
