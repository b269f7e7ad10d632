#include "runtime/ir/primitives/winograd.hpp"

#include <fmt/format.h>

namespace tp::ir {

PrimitivePtr Winograd::with_operands(const std::vector<Value>& values) const {
    return std::make_shared<Winograd>(values[0].id, to_domain, rows, columns, pad_top, pad_left);
}

std::string Winograd::text() const {
    return fmt::format("winograd {} transform of %{}, {}x{} tiles, pads [{}, {}]", to_domain ? "input" : "output",
                       source, rows, columns, pad_top, pad_left);
}

}  // namespace tp::ir
