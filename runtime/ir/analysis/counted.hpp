#pragma once

#include <stdexcept>

#include "runtime/ir/program.hpp"

// Follows an extent that the GPU decides from one value to the next; see Counted.
namespace tp::ir {

/// Thrown when lowering cannot go on until the host knows something that the GPU computes. This is not an error: the
/// plan ends before the operator, and the rest is lowered after a readback.
class Undecided : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// For a definition that reads counted values, finds the axis of its result that matches their counted axis index for
/// index. Throws Undecided unless each slice of the result along that axis depends only on the same slice of those
/// operands, and not on its own position.
Counted follow_count(const Program& program, const Definition& definition);

}  // namespace tp::ir
