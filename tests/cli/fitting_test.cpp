// Fits models to a game from the command line.
#include <nlohmann/json.hpp>

#include "tests/cli/shell.hpp"
#include "tests/support/shared.hpp"

namespace tp::test {
namespace {

TEST_CASE_FIXTURE(Shell, "fitting takes paths from the working folder, and --settings repeats it") {
    write("models/first.onnx", read("sub.onnx"));
    identity("second.onnx", "batch 2");
    succeeds(
        "import models/first.onnx -o fitted.tpass --append second.onnx,y=x --constant a=one.npy --tail argmax "
        "--outputs class,y");
    succeeds("run fitted.tpass --input five.npy -o out");
    CHECK(load("out/output_0.npy").integers() == Shape{1});
    CHECK(load("out/output_1.npy").reals() == Values{4, 5});
    succeeds("import models/first.onnx -o again.tpass --settings fitted.tpass");
    CHECK(read("again.tpass") == read("fitted.tpass"));
    const nlohmann::json facts = nlohmann::json::parse(succeeds("info fitted.tpass --json"));
    CHECK(facts["appended"] == Names{"../second.onnx,y=x"});
    CHECK(facts["constants"] == Names{"a=../one.npy"});
    refuses("import sub.onnx -o none.tpass --append missing.onnx", "missing.onnx");
}

TEST_CASE_FIXTURE(Shell, "info shows a TFLite model's labels and normalisation" * doctest::skip(lacks_shared())) {
    const auto facts_of = [&](const char* name) {
        return nlohmann::json::parse(
            succeeds(fmt::format("info '{}' --json", to_utf8(shared_path("tflite-models") / name / "model.tflite"))));
    };
    CHECK(facts_of("ssd_uint8")["labels"][0]["names"][16] == "cat");
    CHECK(facts_of("yamnet")["labels"][0]["names"].size() == 521);
    // Its metadata lists the outputs in another order, which would name the first of 63 coordinates "Left".
    CHECK(facts_of("hand_landmark").dump().find("\"Left\"") == std::string::npos);
    CHECK(facts_of("face_detection")["images"][0]["convention"] ==
          "layout=nhwc,fit=stretch,scale=255,mean=127.5:127.5:127.5:127.5,deviation=127.5:127.5:127.5:127.5");
}

TEST_SUITE("slow") {
    TEST_CASE_FIXTURE(
        Shell, "MediaPipe's face detector with a tail finds the astronaut's face" * doctest::skip(lacks_shared())) {
        succeeds(fmt::format("import '{}' -o faces.tpass --tail ssd",
                             to_utf8(shared_path("tflite-models/face_detection/model.tflite"))));
        succeeds(fmt::format("run faces.tpass --input '{}' -o out", to_utf8(shared_path("images/astronaut.png"))));
        const Array boxes = load("out/output_0.npy");
        REQUIRE(boxes.shape == Shape{1, 4});
        // In the picture's 128 pixels, the face reaches from about (43, 19) to (69, 45).
        for (int side = 0; const double expected : {43, 19, 69, 45}) CHECK(std::abs(boxes.real(side++) - expected) < 4);
        CHECK(load("out/output_3.npy").shape == Shape{1, 6, 2});
    }
}

}  // namespace
}  // namespace tp::test
