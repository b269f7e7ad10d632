#pragma once

#include <stdexcept>

#include "runtime/ir/program.hpp"

// Values with an extent that the GPU decides.
namespace tp::ir {

/// Lowering cannot go on until something that the GPU computes is known on the host. This is no refusal: the plan ends
/// before the operator, and the rest is lowered after a readback.
class Undecided : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// For a definition that reads counted values: the axis of its own that follows theirs index for index, and their
/// count. Throws Undecided unless each of its slices depends on just the same slice of those, and not on its position.
Counted follow_count(const Program& program, const Definition& definition);

}  // namespace tp::ir
