#pragma once

#include "runtime/model/model.hpp"

namespace tp::importer {

/// A tensor of one model, and the input of the next that takes its value.
struct Join {
    std::string source;
    std::string input;
};

struct AppendedModel {
    std::string path;
    std::vector<Join> joins;
};

/// Reads "FILE" or "FILE,OUTPUT=INPUT,...".
AppendedModel parse_appended_model(std::string_view text);

/// Adds `next` to the end of `model`. Besides the `joins`, each of its inputs takes the output or input of the same
/// name. If that joins no output, a lone output goes to a lone input. Joined outputs stop being outputs, and the other
/// inputs of `next` become inputs.
void append_model(Model& model, Model next, const std::vector<Join>& joins);

}  // namespace tp::importer
