#pragma once

#include <filesystem>

#include "editor/importer/edits/graph_writer.hpp"

// Edits that change which tensors are a model's inputs and outputs.
namespace tp::importer {

/// Makes an input a constant. The text is "NAME=1,2,3" or "NAME=FILE.npy", with the file relative to `folder`. One
/// number fills the input's whole shape.
void fix_input(Model& model, std::string_view text, const std::filesystem::path& folder);

/// Makes the named tensors the outputs, followed by those of the state that they still need. Inputs that only the other
/// outputs needed are dropped.
void choose_outputs(Model& model, const std::vector<std::string>& names);

/// Finds the tensor of that name among those that the main graph takes or computes.
TensorIndex find_tensor(const Model& model, std::string_view name);

/// Replaces the list of outputs, and corrects the kinds of the tensors that enter and leave it.
void set_outputs(Model& model, const Tensors& outputs);

/// The outputs that are not state.
Tensors results_of(const Model& model);

/// The names of the inputs and outputs.
std::vector<std::string> port_names(const Model& model);

/// Removes the settings and labels of those `earlier` inputs and outputs that the model no longer has.
void forget_lost_ports(Model& model, const std::vector<std::string>& earlier);

}  // namespace tp::importer
