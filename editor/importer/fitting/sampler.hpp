#pragma once

#include "editor/importer/edits/graph_writer.hpp"

namespace tp::importer {

/// docs/reference/generator.md describes these inputs.
struct SamplerInputs {
    /// A float32 score for each token.
    TensorIndex logits;
    /// The conversation so far, as a row of tokens.
    TensorIndex history;
    TensorIndex allowed;
    TensorIndex settings;
    TensorIndex top_k_probes;
    TensorIndex top_p_probes;
};

/// Writes the operators that pick the next token, and returns it as one int32.
TensorIndex write_sampler(GraphWriter& w, const SamplerInputs& inputs);

}  // namespace tp::importer
