#pragma once

#include <array>
#include <filesystem>

// The folder of public models and suites, which may be absent.
namespace tp::test {

inline std::filesystem::path shared_path(const std::filesystem::path& name) {
    return TENSORPASS_SHARED_DIR / name;
}

inline bool lacks_shared() {
    return !std::filesystem::exists(shared_path("models"));
}

/// The trained float models on which planning is checked in depth.
inline constexpr std::array kTrainedModels{
    "espcn_x3",  "realesrgan_anime_x4", "style_mosaic",      "selfie_segmentation",
    "blazeface", "face_landmark",       "yunet_dynamic",     "vittrack",
    "ppocr_cls", "mnist_cntk",          "godot_car_parking", "policy_external_data"};

}  // namespace tp::test
