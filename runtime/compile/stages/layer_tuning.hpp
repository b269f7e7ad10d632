#pragma once

#include <map>
#include <string>

#include "runtime/ir/program.hpp"
#include "runtime/kernels/devices/device.hpp"

namespace tp::compile {

/// Gives each operator the variant of the kernels that the tuner chose for it. An operator that can be tuned is called
/// a layer, and is known by a key that says what it computes and at what size.
class LayerTuning {
public:
    /// Takes the keys from the program as it was lowered, so that they do not depend on any choice of algorithm. A
    /// `variant` that is not empty applies to every layer, in place of the device's choices.
    LayerTuning(const ir::Program& program, kernels::Device device, std::string variant);

    /// The key of an operator of the main graph, or "" if it cannot be tuned.
    std::string key(int source) const;

    /// The device, with its tuning changed for this operator.
    kernels::Device device_for(int source) const;

private:
    kernels::Device device_;
    std::string variant_;
    std::map<int, std::string> keys_;
};

}  // namespace tp::compile
