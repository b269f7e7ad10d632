#pragma once

#include <optional>
#include <span>

#include "runtime/execute/stretches.hpp"

// A tensor's elements in host memory, which may be of a handier type than its own, and may be only a crowd's first
// rows.
namespace tp::execute {

/// The type in which the host holds a tensor's elements: `given` if that may stand for `own`, and otherwise `own`.
/// Float32 may stand for float16, and int32 for int64.
ElementType held_type(ElementType own, ElementType given);

/// Converts between a type and one that may stand for it, either way round. Refuses an integer that does not fit.
void convert_elements(const std::string& name, ElementType from_type, std::span<const std::byte> from,
                      ElementType to_type, std::span<std::byte> to);

/// The part of a tensor that so many bytes of the type `given` hold, where `type` is expected. That must be all of it,
/// unless `least_rows` is set. It may then be that many of its first rows, or more.
Box part_held(const std::string& name, ElementType type, const Shape& shape, ElementType given, size_t bytes,
              std::optional<int64_t> least_rows);

}  // namespace tp::execute
