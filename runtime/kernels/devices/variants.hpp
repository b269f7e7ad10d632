// Variants are named changes to a device's profile, which the tuner tries. Saved tunings refer to them by name.
#pragma once

#include <string_view>
#include <vector>

#include "runtime/kernels/devices/device.hpp"

namespace tp::kernels {

/// Returns the names of the variants that the device can run and that differ from its profile.
std::vector<const char*> variant_names(const Device& device);

/// Whether any release has had a variant of this name, for any device.
bool is_variant(std::string_view name);

/// Returns the device with the variant applied. A name that is unknown, or that the device cannot run, changes nothing.
Device with_variant(Device device, std::string_view name);

}  // namespace tp::kernels
