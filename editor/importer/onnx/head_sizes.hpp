#pragma once

#include "runtime/model/model.hpp"

namespace tp::importer {

/// GenAI's model builder declares the size of a cache's heads as free, although only one fits. This finds and fixes it,
/// so that a cache can start empty without the host giving its shape.
void settle_head_sizes(Model& model);

}  // namespace tp::importer
