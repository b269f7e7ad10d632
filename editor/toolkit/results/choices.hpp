#pragma once

#include <filesystem>

#include "editor/inspector/results/view.hpp"
#include "runtime/model/model.hpp"

// What the user has said that a model's tensors mean. An asset keeps it in its metadata: each view as the entry
// "NAME: view", and class names as labels, with the entry "NAME: labels" to say which file they came from.
namespace tp::toolkit {

/// Returns the view that the model stores for a tensor, if it has one. Throws if that cannot be read.
std::optional<inspector::View> stored_view(const Model& model, const std::string& tensor);

/// Stores a view for a tensor. Given nothing, it goes back to guessing.
void store_view(Model& model, const std::string& tensor, const std::optional<inspector::View>& view);

/// Names an output's classes from a text file with a name on each line, or a JSON list or dictionary.
void store_labels(Model& model, const std::string& output, const std::filesystem::path& file);

/// These take the arguments "[NAME=]VIEW" and "[OUTPUT=]FILE". With no name, they mean the first output.
void apply_view_argument(Model& model, std::string_view argument);
void apply_labels_argument(Model& model, std::string_view argument);

/// Gives a model the views and class names that were chosen for an earlier import, for the tensors that it still has.
void copy_choices(const Model& earlier, Model& model);

}  // namespace tp::toolkit
