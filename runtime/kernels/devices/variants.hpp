// Named departures from a device's default tuning, for the autotuner to try.
#pragma once

#include <string_view>
#include <vector>

#include "runtime/kernels/devices/device.hpp"

namespace tp::kernels {

/// Those that the device can run, and that differ from its tuning.
std::vector<const char*> variant_names(const Device& device);

/// The device, tuned as the variant says. Any name but those above leaves it as it is.
Device with_variant(Device device, std::string_view name);

}  // namespace tp::kernels
