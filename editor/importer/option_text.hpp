#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

#include "runtime/model/model.hpp"

// Parses and prints image conventions, state pairs, reservations and kept operators as the `import` flags spell them.
// docs/guides/importing.md lists the words.
namespace tp::importer {

struct ConventionPreset {
    const char* name;
    const char* description;
    ImageConvention convention;
};

/// Returns presets for the ranges and channel orders that most models use.
std::span<const ConventionPreset> convention_presets();

/// Reads "NAME=imagenet,flip,fit=letterbox,mean=0.4:0.5:0.6". A preset, if there is one, comes first.
ImageSetting parse_image_setting(std::string_view text);

/// Reads "OUTPUT=INPUT" or "OUTPUT=INPUT,axis=1". The first has the batch axis kInferBatchAxis.
StatePair parse_state_pair(std::string_view text);

/// Reads "SYMBOL=CAPACITY".
Reservation parse_reservation(std::string_view text);

/// Reads "DOMAIN:TYPE", or "TYPE" for ONNX's own domain.
KeptOperator parse_kept_operator(std::string_view text);

/// Makes the paths in a fitting, which are relative to the working folder, relative to `folder`.
void rebase_paths(Fitting& fitting, const std::filesystem::path& folder);

/// The name of each Shrinking::Precision, in order.
// The type is spelled out, because MinGW's GCC 12 cannot link an inline array whose type it deduced.
inline constexpr std::array<const char*, 5> kPrecisionNames{"unchanged", "float16", "int8-weights", "int4-weights",
                                                            "int8"};

/// Prints a convention in the form that parse_image_setting() reads after "NAME=".
std::string convention_text(const ImageConvention& image);

}  // namespace tp::importer
