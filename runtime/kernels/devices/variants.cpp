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

template <int Width, int Channels>
void tile(Tuning& tuning, const Limits& /*limits*/) {
    each_family(tuning, [](TileTuning& family) {
        family.max_width = Width;
        family.max_vec4s = Channels / 4;
        family.max_area = Width * Channels / 4;
    });
    tuning.depthwise.max_vec4s = 1;
    tuning.large_layer = 0;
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

// Makes invocations share their weights. A workgroup needs an invocation for each block of weights that a step can use.
void share(Tuning& tuning, Sharing sharing) {
    tuning.sharing = sharing;
    tuning.large_layer = 0;
    tuning.dense = tuning.matrix = {.workgroup = 64, .max_width = 4, .max_vec4s = 4, .max_area = 8};
}

constexpr auto kVariants = std::to_array<Variant>({
    {"direct", [](Tuning& tuning, const Limits&) { tuning.winograd = UseWinograd::Never; }},
    {"winograd", [](Tuning& tuning, const Limits&) { tuning.winograd = UseWinograd::Always; }},
    {"tile-2x16", tile<2, 16>},
    {"tile-4x16", tile<4, 16>},
    {"tile-8x8", tile<8, 8>},
    {"tile-16x16", tile<16, 16>},
    {"workgroup-32", workgroup<32>},
    {"workgroup-128", workgroup<128>},
    {"lanes-by-channel", run<1>},
    {"lanes-by-pixel", run<8>},
    {"storage-reads", [](Tuning& tuning, const Limits&) { tuning.texture_reads = false; }},
    {"texture-reads", [](Tuning& tuning, const Limits&) { tuning.texture_reads = true; }},
    {"whole-sums", [](Tuning& tuning, const Limits&) { tuning.split_below = 0; }},
    {"split-sums",
     [](Tuning& tuning, const Limits&) {
         tuning.split_below = 65536;
         tuning.split_freely = true;
     }},
    {"shared-weights", [](Tuning& tuning, const Limits&) { share(tuning, Sharing::Workgroup); }},
    {"subgroup-weights",
     [](Tuning& tuning, const Limits& limits) {
         if (!limits.subgroup_extension.empty()) share(tuning, Sharing::Subgroup);
     }},
    {"float16-products",
     [](Tuning& tuning, const Limits& limits) { tuning.half_products = !limits.half_extension.empty(); }},
});

}  // namespace

std::vector<const char*> variant_names(const Device& device) {
    std::vector<const char*> names;
    for (const Variant& variant : kVariants) {
        if (with_variant(device, variant.name).tuning != device.tuning) names.push_back(variant.name);
    }
    return names;
}

Device with_variant(Device device, std::string_view name) {
    const auto* variant = std::ranges::find(kVariants, name, &Variant::name);
    if (variant != kVariants.end()) variant->apply(device.tuning, device.limits);
    return device;
}

}  // namespace tp::kernels
