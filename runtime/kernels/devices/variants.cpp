#include "runtime/kernels/devices/variants.hpp"

#include <algorithm>
#include <array>

namespace tp::kernels {
namespace {

struct Variant {
    const char* name;
    void (*apply)(Tuning& tuning, const Limits& limits);
};

template <typename Change>
void each_family(Tuning& tuning, Change change) {
    for (TileTuning* family : {&tuning.dense, &tuning.matrix, &tuning.depthwise}) change(*family);
}

void own_weights(Tuning& tuning, const Limits& limits) {
    if (Device{limits, tuning}.can_broadcast()) tuning.broadcast = {};
}

void subgroup_weights(Tuning& tuning, const Limits& limits) {
    tuning.slow_broadcasts = !limits.quick_broadcasts;
    tuning.slow_broadcasts &= Device{limits, tuning}.can_broadcast();
}

template <int Width, int Channels>
void tile(Tuning& tuning, const Limits& limits) {
    own_weights(tuning, limits);
    each_family(tuning, [](TileTuning& family) {
        family.max_width = Width;
        family.max_vec4s = Channels / 4;
        family.max_area = Width * Channels / 4;
    });
    tuning.depthwise.max_vec4s = 1;
    tuning.large_layer = 0;
    tuning.block_area = 0;
}

/// A tile of more than 32 sums, which would spill on a hardware GPU.
template <int Width, int Channels>
void large_tile(Tuning& tuning, const Limits& limits) {
    if (!tuning.shares_rows) tile<Width, Channels>(tuning, limits);
}

template <int Size>
void workgroup(Tuning& tuning, const Limits& /*limits*/) {
    each_family(tuning, [](TileTuning& family) { family.workgroup = Size; });
    tuning.reduce_workgroup = Size;
}

template <int Run>
void run(Tuning& tuning, const Limits& /*limits*/) {
    each_family(tuning, [](TileTuning& family) { family.run = Run; });
}

template <int Area>
void blocks(Tuning& tuning, const Limits& limits) {
    if (tuning.shares_rows && limits.has_large_workgroups()) tuning.block_area = Area;
}

/// A variant that no longer exists. Programs and tuning files may still name it.
void retired(Tuning& /*tuning*/, const Limits& /*limits*/) {}

constexpr auto kVariants = std::to_array<Variant>({
    {"direct", [](Tuning& tuning, const Limits&) { tuning.winograd = UseWinograd::Never; }},
    {"winograd", [](Tuning& tuning, const Limits&) { tuning.winograd = UseWinograd::Always; }},
    {"tile-2x16", tile<2, 16>},
    {"tile-4x16", large_tile<4, 16>},
    {"tile-8x8", large_tile<8, 8>},
    {"tile-16x16", large_tile<16, 16>},
    {"workgroup-32", workgroup<32>},
    {"workgroup-128", workgroup<128>},
    {"lanes-by-channel", run<1>},
    {"lanes-by-pixel", run<8>},
    {"storage-reads", [](Tuning& tuning, const Limits&) { tuning.texture_reads = false; }},
    {"texture-reads", [](Tuning& tuning, const Limits& limits) { tuning.texture_reads = limits.buffer_texels > 0; }},
    {"whole-sums", [](Tuning& tuning, const Limits&) { tuning.splits_sums = false; }},
    {"split-sums", [](Tuning& tuning, const Limits&) { tuning.splits_sums = true; }},
    {"register-tiles", blocks<0>},
    {"blocks-4x4", blocks<4>},
    {"blocks-8x4", blocks<8>},
    {"subgroup-totals",
     [](Tuning& tuning, const Limits& limits) { tuning.subgroup_totals = limits.subgroups && tuning.shares_rows; }},
    {"own-weights", own_weights},
    {"subgroup-weights", subgroup_weights},
    {"shared-weights", retired},
    {"float16-products", retired},
});

}  // namespace

std::vector<const char*> variant_names(const Device& device) {
    std::vector<const char*> names;
    for (const Variant& variant : kVariants) {
        if (with_variant(device, variant.name).tuning != device.tuning) names.push_back(variant.name);
    }
    return names;
}

bool is_variant(std::string_view name) {
    return std::ranges::find(kVariants, name, &Variant::name) != kVariants.end();
}

Device with_variant(Device device, std::string_view name) {
    const auto variant = std::ranges::find(kVariants, name, &Variant::name);
    if (variant != kVariants.end()) variant->apply(device.tuning, device.limits);
    return device;
}

}  // namespace tp::kernels
