// Runs the public suites and models through lowering and the CPU evaluator.
#include <doctest/doctest.h>

#include <algorithm>

#include "editor/importer/arrays/test_case.hpp"
#include "editor/importer/importer.hpp"
#include "runtime/ops/support.hpp"
#include "tests/support/networks.hpp"

namespace tp::test {
namespace {

std::filesystem::path shared(const std::string& folder) {
    return std::filesystem::path(TENSORPASS_SHARED_DIR) / folder;
}

/// Checks that a case gives the right answers. Returns false if find_unsupported() refuses it.
bool check_case(const std::filesystem::path& folder) {
    INFO(folder.string());
    try {
        const Model model = importer::read_source(folder / "model.onnx");
        if (!ops::find_unsupported(model).empty()) return false;
        const importer::TestCase test = importer::load_case(folder);
        for (const importer::DataSet& data : test.data_sets) {
            const std::vector<Array> outputs = evaluate(model, data.inputs);
            REQUIRE(outputs.size() == data.outputs.size());
            for (size_t i = 0; i < outputs.size(); ++i) {
                if (std::ranges::count(test.skip_outputs, i) > 0) continue;
                CHECK(importer::compare(outputs[i], data.outputs[i], test.tolerance).value_or("") == "");
            }
        }
    } catch (const std::exception& error) {
        FAIL_CHECK(std::string(error.what()));
    }
    return true;
}

int64_t supported_cases(const std::string& folder) {
    return std::ranges::count_if(importer::find_cases(shared(folder)), check_case);
}

}  // namespace

TEST_SUITE("slow") {
    TEST_CASE("ONNX's suite passes or is refused" * doctest::skip(!exists(shared("onnx-suite")))) {
        CHECK(supported_cases("onnx-suite") >= 1604);
    }

    TEST_CASE("the edge cases pass" * doctest::skip(!exists(shared("edge-cases")))) {
        CHECK(supported_cases("edge-cases") >= 35);
    }

    TEST_CASE("trained models give the reference outputs" * doctest::skip(!exists(shared("models")))) {
        for (const std::string name :
             {"blazeface", "espcn_x3", "face_landmark", "godot_car_parking", "mnist_cntk", "policy_external_data",
              "ppocr_cls", "silero_vad", "gtcrn_denoise", "ppocr_rec", "mlagents_gridworld_visual", "squeezenet_fp16",
              "realesrgan_anime_x4", "selfie_segmentation", "style_mosaic", "vittrack", "yunet_dynamic"}) {
            CHECK_MESSAGE(check_case(shared("models") / name), name, " is refused");
        }
    }
}

}  // namespace tp::test
