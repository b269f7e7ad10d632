#pragma once

#include <string_view>

#include "runtime/kernels/devices/device.hpp"

namespace tp::compile {

/// Reads the variants that a file written by `tensorpass tune` chooses for this renderer. There may be none.
kernels::Choices read_choices(std::string_view text, std::string_view renderer);

}  // namespace tp::compile
