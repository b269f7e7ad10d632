#pragma once

#include <vector>

#include "runtime/model/model.hpp"

// Finds, completes and checks the pairs of an output and the input that it becomes.
namespace tp::importer {

/// Replaces each pattern by the pairs that it matches. A pattern has one * in each name, which stands for the same text
/// in both. Its pairs take the place of earlier ones for the same inputs.
std::vector<StatePair> expand_state_patterns(const Model& model, const std::vector<StatePair>& pairs);

/// A pattern, and the pairs that it matches.
struct StateSuggestion {
    StatePair pattern;
    std::vector<StatePair> pairs;
};

/// Finds unpaired outputs and inputs whose names and shapes are those that exporters give to state.
std::vector<StateSuggestion> suggest_state_pairs(const Model& model);

/// Infers the batch axes that the model's pairs lack, and corrects the declared types and shapes of their outputs. A
/// pin may fix the batch dimension or free it, so this also looks at the model as it was before pin_shapes().
void complete_state_pairs(Model& model, const Model& unpinned);

/// Refuses a pair whose output can never become its input.
void require_state_agreement(const Model& model);

}  // namespace tp::importer
