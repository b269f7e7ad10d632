#include "runtime/execute/bindings/host_data.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/execute/bindings/checks.hpp"
#include "runtime/model/error.hpp"

namespace tp::execute {
namespace {

using enum ElementType;

/// The host's memory need not be aligned.
template <typename From, typename Convert>
void convert_each(std::span<const std::byte> from, std::span<std::byte> to, Convert convert) {
    for (size_t i = 0; i < from.size() / sizeof(From); ++i) {
        From given{};
        std::memcpy(&given, &from[i * sizeof given], sizeof given);
        const auto converted = convert(given);
        std::memcpy(&to[i * sizeof converted], &converted, sizeof converted);
    }
}

}  // namespace

ElementType held_type(ElementType own, ElementType given) {
    return (own == Float16 && given == Float32) || (own == Int64 && given == Int32) ? given : own;
}

void convert_elements(const std::string& name, ElementType from_type, std::span<const std::byte> from,
                      ElementType to_type, std::span<std::byte> to) {
    if (to_type == Float16) return convert_each<float>(from, to, half_from_double);
    if (from_type == Float16) return convert_each<uint16_t>(from, to, half_to_float);
    if (to_type == Int64) return convert_each<int32_t>(from, to, [](int32_t value) { return int64_t{value}; });
    convert_each<int64_t>(from, to, [&](int64_t value) {
        if (!std::in_range<int32_t>(value))
            fail(Fault::Type, "{} holds {}, which does not fit an int32; read it as int64", quote(name), value);
        return static_cast<int32_t>(value);
    });
}

Box part_held(const std::string& name, ElementType type, const Shape& shape, ElementType given, size_t bytes,
              std::optional<int64_t> least_rows) {
    const int64_t whole = element_count(shape) * element_size(type);
    if (!least_rows || given != type || whole == 0) {
        require_match(name, type, shape, given, bytes);
        return shape;
    }
    const int64_t row = whole / shape[0];
    const auto size = static_cast<int64_t>(bytes);
    // A crowd that shrinks may be given its new shape and data before its new number of rows.
    const int64_t least = std::min<int64_t>(*least_rows, shape[0]);
    if (std::cmp_greater(bytes, whole) || size % row != 0 || size / row < least) {
        fail(Fault::Shape, "{} takes from {} to {} rows of {} bytes as {}, but {} bytes were given", quote(name), least,
             shape[0], row, to_string(type), bytes);
    }
    return Box(shape).with(0, size / row);
}

}  // namespace tp::execute
