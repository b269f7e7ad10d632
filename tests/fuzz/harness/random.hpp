#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <random>

#include "runtime/model/shape.hpp"

namespace tp::fuzz {

/// Makes the random choices of a mutation. Unlike the standard distributions, it gives the same ones on every system.
class Random {
public:
    explicit Random(uint32_t seed) : engine_(seed) {}

    size_t below(size_t end) { return engine_() % end; }
    bool one_in(size_t chances) { return below(chances) == 0; }

    /// `items` must not be empty.
    template <typename Items>
    auto& pick(Items& items) {
        return items[below(std::size(items))];
    }

    /// Usually returns a small number. Otherwise it is within one of a power of two or of a limit, with either sign.
    int64_t integer() {
        if (!one_in(4)) return static_cast<int64_t>(below(10)) - 2;
        static constexpr std::array<int64_t, 4> kEdges{kMaxElements, INT32_MAX, UINT32_MAX, INT64_MAX};
        const uint64_t edge = one_in(2) ? pick(kEdges) : uint64_t{1} << below(32);
        const uint64_t near = edge + below(3) - 1;
        return static_cast<int64_t>(one_in(4) ? 0 - near : near);
    }

    float real() {
        using Limits = std::numeric_limits<float>;
        static constexpr std::array kEdges{Limits::quiet_NaN(), Limits::infinity(), Limits::max(), Limits::denorm_min(),
                                           Limits::epsilon()};
        if (one_in(4)) return one_in(4) ? -pick(kEdges) : pick(kEdges);
        const auto whole = static_cast<float>(integer());
        return whole / static_cast<float>(1 + below(4));
    }

private:
    std::minstd_rand engine_;
};

}  // namespace tp::fuzz
