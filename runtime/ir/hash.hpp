#pragma once

#include <bit>
#include <cstdint>

namespace tp::ir {

/// Adds a word to a hash, with SplitMix64's finaliser.
constexpr uint64_t mix(uint64_t key, uint64_t word) {
    uint64_t x = std::rotl(key, 23) * 0x9e3779b97f4a7c15 + word + 1;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

}  // namespace tp::ir
