#include "runtime/kernels/sizing.hpp"

#include <algorithm>
#include <bit>

namespace tp::kernels {

// This is Granlund and Montgomery's division by multiplication. It is exact for dividends below 2^31.
int32_t SizeUniform::value(int64_t length) const {
    if (use <= Use::Divisor) return static_cast<int32_t>(length);
    const int64_t divisor = std::clamp<int64_t>(length, 1, INT32_MAX);
    const int bits = std::bit_width(static_cast<uint64_t>(divisor - 1));
    return static_cast<int32_t>(use == Use::Shift ? bits : (int64_t{1} << (31 + bits)) / divisor + 1);
}

}  // namespace tp::kernels
