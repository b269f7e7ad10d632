#pragma once

#include <optional>
#include <vector>

#include "runtime/ir/sizes/lengths.hpp"

namespace tp::kernels {

/// A uniform that the host sets from the lengths of each run.
struct SizeUniform {
    /// It is the size itself, or one of the two numbers with which tp_divide() divides by the size.
    enum class Use : uint8_t { Value, Divisor, Multiplier, Shift };

    /// Its place among a band's uniforms.
    int slot = 0;
    ir::Size size;
    Use use = Use::Value;

    int32_t value(int64_t length) const;
};

/// How the dispatches of a kernel follow the lengths of a run. Its bands are planned for the capacities.
struct Sizing {
    /// The number of items. If the GPU decides that, this is the most that there can be.
    ir::Size items;
    /// See dispatch::Launch.
    ir::Size period;
    /// A size to which the work of one item is proportional.
    ir::Size depth = 1;
    /// If this is set and does not hold, another kernel does the work.
    std::optional<ir::Condition> only_if;
    std::vector<SizeUniform> uniforms;
    /// For the last kernel of a rolled loop, how many times the loop runs. Otherwise it is 0.
    ir::Size iterations;

    int64_t items_for(const ir::Lengths& lengths) const {
        return !only_if || only_if->holds_for(lengths(only_if->difference)) ? lengths(items) : 0;
    }
};

}  // namespace tp::kernels
