// Fuzzes the asset reader, and what a game then does with the model.
#include "editor/importer/importer.hpp"
#include "runtime/asset/asset.hpp"
#include "runtime/ops/custom/custom_operators.hpp"
#include "tests/fuzz/harness/checks.hpp"
#include "tests/fuzz/harness/mutate_model.hpp"
#include "tests/fuzz/harness/seeds.hpp"

namespace tp::fuzz {
namespace {

bool run(const File& file) {
    const File whole = sealed(file);
    if (whole != file) promise(!decoded(file), "a wrong checksum is refused");
    std::optional<Model> model = decoded(whole);
    if (!model) return false;
    check_round_trip(*model);
    return accepts([&] { ops::attach_custom_operators(*model, {host_operator()}); }) && lowers(*model);
}

std::vector<File> seeds() {
    std::vector<File> files;
    for (const Model& model : seed_models()) {
        files.push_back(to_file(asset::encode(model)));
        if (model.main().operators[0].type != host_operator()->name.type) continue;
        const std::string& input = model.tensors[model.main().inputs[0]].name;
        const std::string& output = model.tensors[model.main().outputs[0]].name;
        const ImageConvention image{
            .layout = TensorLayout::Nhwc, .bgr = true, .scale = 255, .mean = {1}, .multiple = 2};
        const importer::ImportOptions options{
            {{input, {{}, {3}}}}, {{input, image}}, {{output, input, 1}}, {host_operator()->name}};
        files.push_back(to_file(asset::encode(importer::apply_options(model, options))));
    }
    return files;
}

void mutate(File& file, Random& random, const Scramble& scramble) {
    std::optional<Model> model = random.one_in(4) ? std::nullopt : decoded(sealed(file));
    if (!model) return scramble(file);
    mutate_model(*model, random);
    file = to_file(asset::encode(*model));
}

}  // namespace

Target asset_target() {
    return {run, seeds, mutate};
}

}  // namespace tp::fuzz
