#pragma once

#include "editor/importer/tflite/file.hpp"

namespace tp::importer::tflite {

/// Copies the file's descriptions into the model. Its label files give labels, and its normalisation gives image
/// conventions. A part that cannot be read gets a note, and is no reason to refuse the model.
void read_metadata(const File& file, Model& model);

}  // namespace tp::importer::tflite
