#include "editor/importer/option_text.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "editor/importer/arrays/array_files.hpp"
#include "editor/importer/fitting/append.hpp"
#include "editor/importer/importer.hpp"
#include "editor/importer/text.hpp"
#include "runtime/model/error.hpp"
#include "runtime/model/file.hpp"

namespace tp::importer {
namespace {

using Channels = std::array<float, 4>;

constexpr std::array kPresets{
    ConventionPreset{"unit", "RGB from 0 to 1", {}},
    ConventionPreset{"signed", "RGB from -1 to 1", {.mean{0.5F, 0.5F, 0.5F, 0.5F}, .deviation{0.5F, 0.5F, 0.5F, 0.5F}}},
    ConventionPreset{"bytes", "RGB from 0 to 255", {.scale = 255}},
    ConventionPreset{"bytes-bgr", "BGR from 0 to 255, as in OpenCV", {.bgr = true, .scale = 255}},
    ConventionPreset{"imagenet",
                     "RGB with ImageNet's mean and deviation",
                     {.mean{0.485F, 0.456F, 0.406F, 0}, .deviation{0.229F, 0.224F, 0.225F, 1}}},
    ConventionPreset{"luma", "BT.601 luma from 0 to 1", {.luma = true}},
};

struct Switch {
    std::string_view name;
    bool ImageConvention::*member;
};

constexpr std::array kSwitches{Switch{"bgr", &ImageConvention::bgr}, Switch{"luma", &ImageConvention::luma},
                               Switch{"flip", &ImageConvention::flip}, Switch{"hdr", &ImageConvention::hdr}};
constexpr std::array kKeys{"layout", "colour", "fit", "multiple", "scale", "mean", "deviation"};

// These names are in the same order as the values of their enumerations.
constexpr std::array kLayouts{"auto", "nchw", "nhwc"};
constexpr std::array kColours{"stored", "srgb", "linear"};
constexpr std::array kFits{"exact", "stretch", "crop", "letterbox", "pad"};

void parse_channels(std::string_view text, std::string_view item, Channels& channels) {
    const std::vector<std::string_view> parts = split(text, ':');
    if (parts.size() > channels.size()) {
        fail(Fault::InvalidArgument, "{} has {} values; give one for all channels, or one for each of up to four",
             quote(item), parts.size());
    }
    for (size_t i = 0; i < parts.size(); ++i) channels[i] = parse_number<float>(parts[i], item);
    if (parts.size() == 1) channels.fill(channels[0]);
}

template <typename Enum>
void parse_choice(std::string_view text, std::string_view item, std::span<const char* const> names, Enum& choice) {
    const auto found = std::ranges::find(names, text);
    if (found == names.end()) {
        fail(Fault::InvalidArgument, "{} names no choice; give one of {}", quote(item), fmt::join(names, ", "));
    }
    choice = static_cast<Enum>(found - names.begin());
}

auto find_preset(std::string_view word) {
    return std::ranges::find(kPresets, word, &ConventionPreset::name);
}

auto find_switch(std::string_view word) {
    return std::ranges::find(kSwitches, word, &Switch::name);
}

bool starts_convention(std::string_view text) {
    const std::string_view word = text.substr(0, text.find_first_of(",="));
    return find_preset(word) != kPresets.end() || find_switch(word) != kSwitches.end() ||
           std::ranges::find(kKeys, word) != kKeys.end();
}

[[noreturn]] void refuse_item(std::string_view item) {
    std::array<const char*, kPresets.size()> presets{};
    std::ranges::transform(kPresets, presets.begin(), &ConventionPreset::name);
    fail(Fault::InvalidArgument,
         "{} is no part of an image convention here; give a preset first ({}), then any of bgr, luma, flip, hdr, {}=",
         quote(item), fmt::join(presets, ", "), fmt::join(kKeys, "=, "));
}

void apply_item(std::string_view item, ImageConvention& image) {
    const size_t equals = item.find('=');
    if (equals == std::string_view::npos) {
        const auto found = find_switch(item);
        if (found == kSwitches.end()) refuse_item(item);
        image.*found->member = true;
        return;
    }
    const std::string_view key = item.substr(0, equals);
    const std::string_view value = item.substr(equals + 1);
    if (key == "layout") {
        parse_choice(value, item, kLayouts, image.layout);
    } else if (key == "colour") {
        parse_choice(value, item, kColours, image.colour_space);
    } else if (key == "fit") {
        parse_choice(value, item, kFits, image.fit);
    } else if (key == "multiple") {
        image.multiple = parse_number<int32_t>(value, item);
    } else if (key == "scale") {
        image.scale = parse_number<float>(value, item);
    } else if (key == "mean" || key == "deviation") {
        parse_channels(value, item, key == "mean" ? image.mean : image.deviation);
    } else {
        refuse_item(item);
    }
}

}  // namespace

std::span<const ConventionPreset> convention_presets() {
    return kPresets;
}

ImageSetting parse_image_setting(std::string_view text) {
    // A name may contain '=', so it ends at the first '=' that is followed by a known word.
    size_t equals = text.find('=');
    if (equals == std::string_view::npos) {
        fail(Fault::InvalidArgument, "the image convention {} names no tensor; write NAME=unit,flip", quote(text));
    }
    for (size_t at = equals; at != std::string_view::npos; at = text.find('=', at + 1)) {
        if (!starts_convention(text.substr(at + 1))) continue;
        equals = at;
        break;
    }
    ImageSetting setting{std::string(text.substr(0, equals)), {}};
    const std::vector<std::string_view> items = split(text.substr(equals + 1), ',');
    const auto preset = find_preset(items.front());
    const bool has_preset = preset != kPresets.end();
    if (has_preset) setting.convention = preset->convention;
    for (size_t i = has_preset ? 1 : 0; i < items.size(); ++i) apply_item(items[i], setting.convention);
    return setting;
}

StatePair parse_state_pair(std::string_view text) {
    constexpr std::string_view kAxis = ",axis=";
    const size_t axis = text.rfind(kAxis);
    const std::string_view names = text.substr(0, axis);
    const size_t equals = names.rfind('=');
    if (equals == std::string_view::npos) {
        fail(Fault::InvalidArgument, "the state pair {} lacks a name; write OUTPUT=INPUT", quote(text));
    }
    StatePair pair{std::string(names.substr(0, equals)), std::string(names.substr(equals + 1)), kInferBatchAxis};
    if (axis != std::string_view::npos) pair.batch_axis = parse_number<uint8_t>(text.substr(axis + kAxis.size()), text);
    return pair;
}

Reservation parse_reservation(std::string_view text) {
    const size_t equals = text.rfind('=');
    if (equals == std::string_view::npos)
        fail(Fault::InvalidArgument, "the reservation {} lacks a number; write SYMBOL=CAPACITY", quote(text));
    return {std::string(text.substr(0, equals)), parse_number<int64_t>(text.substr(equals + 1), text)};
}

KeptOperator parse_kept_operator(std::string_view text) {
    const size_t colon = text.rfind(':');
    const bool has_domain = colon != std::string_view::npos;
    KeptOperator kept{std::string(text.substr(0, has_domain ? colon : 0)),
                      std::string(text.substr(has_domain ? colon + 1 : 0))};
    if (kept.type.empty()) fail(Fault::InvalidArgument, "{} names no operator; write DOMAIN:TYPE", quote(text));
    if (kept.domain == "ai.onnx") kept.domain.clear();
    return kept;
}

void rebase_paths(Fitting& fitting, const std::filesystem::path& folder) {
    const auto rebase = [&](std::string& text, size_t begin, size_t end) {
        const std::filesystem::path path = normal_path(absolute_path(path_from_utf8(text.substr(begin, end - begin))));
        // The file's own name stays, since it may be a link into a cache.
        std::error_code error;
        const std::filesystem::path way = path_from(folder, path.parent_path(), error);
        if (error) fail(Fault::File, "cannot read {}: {}; check the path", quote_path(path), error.message());
        text.replace(begin, end - begin, to_utf8(normal_path(way / path.filename())));
    };
    for (std::string& text : fitting.appended) rebase(text, 0, parse_appended_model(text).path.size());
    for (std::string& text : fitting.constants) {
        if (text.find('=') != std::string::npos && is_array_file(path_from_utf8(text)))
            rebase(text, text.rfind('=') + 1, text.size());
    }
    if (!fitting.tokenizer.empty()) rebase(fitting.tokenizer, 0, fitting.tokenizer.size());
    constexpr std::string_view kAnchors = ",anchors=";
    for (std::string& text : fitting.tails) {
        if (const size_t at = text.find(kAnchors); at != std::string::npos)
            rebase(text, at + kAnchors.size(), std::min(text.find(',', at + 1), text.size()));
    }
}

std::string convention_text(const ImageConvention& image) {
    const ImageConvention plain;
    std::vector<std::string> items;
    const auto add_choice = [&](const char* key, std::span<const char* const> names, auto choice) {
        if (const auto index = static_cast<size_t>(choice)) items.push_back(fmt::format("{}={}", key, names[index]));
    };
    for (const Switch& option : kSwitches) {
        if (image.*option.member) items.emplace_back(option.name);
    }
    add_choice("layout", kLayouts, image.layout);
    add_choice("colour", kColours, image.colour_space);
    add_choice("fit", kFits, image.fit);
    if (image.multiple != plain.multiple) items.push_back(fmt::format("multiple={}", image.multiple));
    if (image.scale != plain.scale) items.push_back(fmt::format("scale={}", image.scale));
    if (image.mean != plain.mean) items.push_back(fmt::format("mean={}", fmt::join(image.mean, ":")));
    if (image.deviation != plain.deviation) {
        items.push_back(fmt::format("deviation={}", fmt::join(image.deviation, ":")));
    }
    return items.empty() ? "unit" : fmt::format("{}", fmt::join(items, ","));
}

}  // namespace tp::importer
