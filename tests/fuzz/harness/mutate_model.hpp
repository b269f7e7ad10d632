#pragma once

#include "runtime/model/model.hpp"
#include "tests/fuzz/harness/random.hpp"

namespace tp::fuzz {

/// Changes an operator, attribute, shape, type, constant or connection of a valid model. The result is nearly always
/// valid too, so that it reaches lowering, and its indices are always in range.
void mutate_model(Model& model, Random& random);

}  // namespace tp::fuzz
