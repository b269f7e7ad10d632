#pragma once

#include <optional>

#include "editor/importer/edits/graph_writer.hpp"

// Finds out what the inputs and outputs of a language model's decoder are for.
namespace tp::importer {

struct Cache {
    TensorIndex input;
    TensorIndex output;
    /// The axis along which it grows. Any other free axis is the batch.
    size_t axis;
    /// It holds keys or values for the encoder's positions.
    bool is_for_source;
};

struct DecoderPorts {
    TensorIndex tokens;
    TensorIndex logits;
    /// The encoder's result.
    std::optional<TensorIndex> source;
    std::vector<Cache> caches;
    /// The other inputs, such as a mask and positions.
    Tensors others;
    bool takes_one_token;
};

/// Optimum merges a decoder for the first step and one for later steps under an If. This replaces that with the later
/// one, whose caches for the encoder get the keys and values that the first one computes. It returns those caches' new
/// slices, by the name of the output. Other models are left as they are.
std::optional<std::map<std::string, TensorIndex>> unmerge(Model& model);

DecoderPorts find_decoder_ports(const Model& model);

}  // namespace tp::importer
