// Guessing and decoding views, with no window.
#include <fmt/ranges.h>
#include <stb_image.h>

#include <numbers>

#include "editor/importer/arrays/test_case.hpp"
#include "editor/importer/importer.hpp"
#include "editor/inspector/results/signal.hpp"
#include "editor/toolkit/files/sound_files.hpp"
#include "editor/toolkit/results/choices.hpp"
#include "editor/toolkit/results/run_results.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/shared.hpp"

namespace {

using namespace tp;
using namespace tp::test;
using Lines = std::vector<std::string>;
using Outputs = std::vector<std::pair<std::string, Array>>;

/// The ports of a model that takes a black picture, with the values of one run.
struct Ran {
    explicit Ran(const Outputs& named, const Shape& picture = {1, 3, 100, 200}) {
        model.tensors = {{"image", TensorKind::Input}};
        model.graphs = {{"", {0}}};
        inputs = {floats(picture, std::vector<double>(element_count(picture)))};
        for (const auto& [name, values] : named) {
            model.graphs[0].outputs.push_back(model.tensors.size());
            model.tensors.push_back({name, TensorKind::Output});
            outputs.push_back(values);
        }
    }

    Ran& viewed(std::string_view view) {
        toolkit::apply_view_argument(model, view);
        return *this;
    }
    toolkit::RunResults results() const { return {model, inputs, outputs}; }
    std::string view() const { return results().view(0); }
    Lines summary() const { return results().summary(0); }

    Model model;
    std::vector<Array> inputs;
    std::vector<Array> outputs;
};

struct Png {
    explicit Png(const Bytes& file)
        : pixels(stbi_load_from_memory(reinterpret_cast<const stbi_uc*>(file.data()), static_cast<int>(file.size()),
                                       &width, &height, nullptr, 1),
                 stbi_image_free) {}
    bool is_lit(int x, int y) const { return pixels.get()[y * width + x] > 60; }

    int width = 0;
    int height = 0;
    std::unique_ptr<stbi_uc, void (*)(void*)> pixels;
};

}  // namespace

TEST_CASE("a view survives its text, and bad text is refused by name") {
    for (const char* text : {"tensor", "tensor,shape=-1x3", "classes,classes=a\\,b=\\\\,activation=softmax,top=3",
                             "boxes,columns=_:cx:cy:w:h:scores,transposed,normalised,threshold=0.3,overlap=0.45",
                             "waveform,rate=8000,window=576,hop=512", "waveform,rate=500"})
        CHECK(inspector::view_text(inspector::parse_view(text)) == text);
    CHECK(inspector::parse_view("classes,classes=a\\,b").classes == "a,b");
    for (const char* text : {"[2, -1]", "2×-1", " 2 x -1 "}) CHECK(inspector::parse_view_shape(text) == Shape{2, -1});

    Ran ran({{"y", floats({2}, {1, 2})}});
    const auto refused = [&](const char* view, const char* part) {
        check_refused(Fault::InvalidArgument, part, [&] { ran.viewed(view); });
    };
    refused("box", "'box' is no view");
    refused("boxes,colums=x", "'colums' is no option");
    refused("boxes,columns=x1:x1", "names two columns");
    refused("classes,top=2.5", "'top' must be a number from 1 to 100");
    refused("mask,threshold=nan", "'threshold' must be");
    refused("tensor,shape=-1x-1", "is no shape");
    refused("tensor,shape=2x99999999999999999999", "is no shape");
    check_refused(Fault::UnknownName, "'z'", [&] { ran.viewed("z=line"); });
    CHECK(ran.model.metadata.entries.empty());
    CHECK(ran.viewed("y=numbers,shape=3").summary()[0].find("does not hold the 2 elements") != std::string::npos);
}

TEST_CASE("boxes are found in one table, whatever the order of its columns") {
    const Lines expected{"2 boxes, in the input's 200x100 pixels", "  0.900  class 3  (20, 10) to (120, 60)",
                         "  0.500  class 1  (100, 50) to (180, 90)"};
    CHECK(Ran({{"y", floats({1, 3, 6}, {100, 50, 180, 90, .5, 1, 20, 10, 120, 60, .9, 3, 0, 0, 0, 0, 0, 0})}})
              .summary() == expected);
    CHECK(Ran({{"y", floats({2, 7}, {0, 1, .5, .5, .5, .9, .9, 0, 3, .9, .1, .1, .6, .6})}}).summary() == expected);
    CHECK(
        Ran({{"score_y1x1y2x2_class", floats({2, 6}, {.5, 50, 100, 90, 180, 1, .9, 10, 20, 60, 120, 3})}}).summary() ==
        expected);
    CHECK(Ran({{"a", floats({1, 2, 4}, {.5, .5, .9, .9, .1, .1, .6, .6})},
               {"b", floats({1, 2}, {1, 3})},
               {"c", floats({1, 2}, {.5, .9})}},
              {1, 100, 200, 3})
              .summary() == expected);
    CHECK(Ran({{"y", floats({2, 6}, {1, 100, 50, 80, 40, .5, 3, 20, 10, 100, 50, .9})}})
              .viewed("boxes,columns=class:x1:y1:w:h:score")
              .summary() == expected);
    Ran queries({{"y", floats({1, 2, 4}, {.35, .35, .5, .5, .5, .5, .1, .1})},
                 {"logits", floats({1, 2, 3}, {0, std::log(8.0), 0, 0, 0, 9})}});
    queries.model.metadata.labels = {{"logits", {"cat", "dog"}}};
    CHECK(queries.viewed("boxes,columns=cx:cy:w:h,normalised,scores=logits,activation=softmax").summary() ==
          Lines{"1 box, in the input's 200x100 pixels", "  0.800  dog  (20, 10) to (120, 60)"});
    CHECK(Ran({{"y", floats({0, 6}, {})}}).summary() == Lines{"no box scores 0.25 or more"});
    CHECK_FALSE(Ran({{"transforms", floats({0, 6}, {})}, {"boxes", floats({0, 4}, {})}}).view().starts_with("boxes"));
}

TEST_CASE("a table with a box for each anchor is thresholded and suppressed") {
    constexpr int kAnchors = 200;
    std::vector<double> table(6 * kAnchors, 0.01);
    for (int i = 0; i < kAnchors; ++i) {
        const int row = i / 20;
        table[i] = i % 20 * 10 + 5;
        table[kAnchors + i] = row * 10 + 5;
        table[2 * kAnchors + i] = table[3 * kAnchors + i] = 50;
    }
    table[5 * kAnchors + 105] = 0.8;
    table[5 * kAnchors + 106] = 0.7;
    table[4 * kAnchors + 104] = 0.6;
    Ran ran({{"output0", floats({1, 6, kAnchors}, table)}});
    ran.model.metadata.labels = {{"output0", {"cat", "dog\n"}}};
    CHECK(ran.summary() == Lines{"2 boxes, in the input's 200x100 pixels", "  0.800  dog\\n  (30, 30) to (80, 80)",
                                 "  0.600  cat  (20, 30) to (70, 80)"});
}

TEST_CASE("classes, points, masks and sounds are summarised") {
    CHECK(Ran({{"logits", floats({1, 3}, {0, std::log(6.0), std::log(3.0)})}}).summary() ==
          Lines{"top 3, after a softmax", "  0.600  class 1", "  0.300  class 2", "  0.100  class 0"});
    CHECK(Ran({{"scores", floats({2}, {.5, .25})}, {"classes", int64s({7, 4})}}).summary() ==
          Lines{"top 2", "  0.500  class 7", "  0.250  class 4"});
    CHECK(Ran({{"y", floats({1, 10}, {50, 20, 150, 20, 100, 50, 60, 80, 140, 80})}}).summary()[1] ==
          "  5 of 5 within (50, 20) to (150, 80)");

    std::vector<double> planes(2 * 10 * 20);
    std::fill_n(planes.begin() + 200, 50, 1);
    CHECK(Ran({{"masks", floats({1, 2, 10, 20}, planes)}}).summary() == Lines{"a mask of 20x10", "  25.0%  class 1"});
    planes[45] = planes[221] = 2;
    CHECK(Ran({{"heatmaps", floats({1, 2, 10, 20}, planes)}}).summary()[1] == "  2 of 2 within (15, 15) to (55, 25)");

    std::vector<double> tone(4000);
    for (size_t i = 0; i < tone.size(); ++i) tone[i] = std::sin(0.1 * static_cast<double>(i));
    Ran speaker({{"y", floats({1, 4000}, tone)}}, {1, 8});
    speaker.model.metadata.entries = {{"image: sample_rate", "8000"}};
    CHECK(toolkit::sample_rate_of(speaker.model) == 8000);
    CHECK(speaker.summary()[0].starts_with("4000 samples, 0.50 s at 8000 Hz"));
    CHECK(Ran({{"y", floats({2}, {0.5, NAN})}}, {1, 8}).summary() == Lines{"0.5, NaN"});
    CHECK(Ran({{"y", random_array({1, 512})}}).view() == "line");
}

TEST_CASE("a spectrogram has a tone in its band, with the highest band first") {
    inspector::Curve tone(2048);
    for (size_t i = 0; i < tone.size(); ++i)
        tone[i] = std::sin(2 * std::numbers::pi * 37 * static_cast<double>(i) / 512);
    const inspector::Values levels = inspector::spectrogram_of(tone);
    REQUIRE(levels.shape == Shape{257, 16});
    const auto level = [&](int band) { return levels.at((256 - band) * 16 + 8); };
    // Under a Hann window of 512 samples, a full tone has a magnitude of 128 in its bin, and half that beside it.
    CHECK(std::abs(level(37) - 20 * std::log10(128)) < 0.01);
    CHECK(std::abs(level(38) - 20 * std::log10(64)) < 0.01);
    CHECK(level(40) < level(37) - 79);

    const std::array<float, 6> frames{1, 2, 3, 4, 5, 6};
    const inspector::Values arranged = inspector::arranged_spectrogram({TP_FLOAT32, {1, 2, 3}, frames.data()}, true);
    CHECK(arranged.shape == Shape{3, 2});
    CHECK(inspector::curves_of(arranged, 1)[0] == inspector::Curve{3, 6, 2, 5, 1, 4});
}

TEST_CASE("each picture of a batch has boxes of its own") {
    const Ran ran({{"boxes", floats({2, 1, 5}, {10, 20, 30, 40, .5, 50, 60, 70, 80, .75})}}, {2, 3, 100, 200});
    CHECK(ran.summary() == Lines{"row 0: 1 box, in the input's 200x100 pixels", "  0.500  (10, 20) to (30, 40)",
                                 "row 1: 1 box, in the input's 200x100 pixels", "  0.750  (50, 60) to (70, 80)"});
}

TEST_CASE("a batch's results are not mixed up") {
    const Shape two{2, 3, 100, 200};
    CHECK(Ran({{"scores", floats({2, 1}, {.5, .25})}, {"classes", int64s({7, 4})}}, two)
              .viewed("scores=classes,classes=classes")
              .summary() == Lines{"row 0: top 1", "  0.500  class 7", "row 1: top 1", "  0.250  class 4"});
    // Both boxes are the first picture's.
    const Ran numbered({{"y", floats({2, 7}, {0, 1, .5, .5, .5, .9, .9, 0, 3, .9, .1, .1, .6, .6})}}, two);
    CHECK_FALSE(numbered.view().starts_with("boxes"));
}

TEST_CASE("scores may have a row for each class, and a logit may be infinite") {
    CHECK(Ran({{"y", floats({1, 3, 4}, {0, 0, 10, 10, 20, 20, 30, 30, 40, 40, 50, 50})},
               {"s", floats({1, 2, 3}, {.9, .8, .01, .01, .02, .7})}})
              .viewed("y=boxes,columns=x1:y1:x2:y2,scores=s")
              .summary() == Lines{"3 boxes, in the input's 200x100 pixels", "  0.900  class 0  (0, 0) to (10, 10)",
                                  "  0.800  class 0  (20, 20) to (30, 30)", "  0.700  class 1  (40, 40) to (50, 50)"});
    CHECK(Ran({{"y", floats({1, 2}, {1, -INFINITY})}}).viewed("classes,activation=softmax").summary() ==
          Lines{"top 2, after a softmax", "  1.000  class 0", "  0.000  class 1"});
}

TEST_CASE("an overlay lies on the picture through its fit") {
    // A picture of 400 by 400 in a letterbox of 200 by 100 has bars of 50 at its sides.
    const Array picture{ElementType::Uint16, {400, 400, 4}, Bytes(std::vector<std::byte>(400 * 400 * 8))};
    const std::array<float, 6> letterbox{800, 0, -200, 0, 400, 0};
    const Png box(Ran({{"boxes", floats({1, 4}, {75, 25, 125, 50})}}).results().overlay_png(0, picture, letterbox));
    REQUIRE(box.width == 400);
    for (const auto& [x, y] : {std::pair(100, 150), {300, 150}, {200, 100}, {200, 200}}) CHECK(box.is_lit(x, y));
    for (const auto& [x, y] : {std::pair(95, 150), {200, 150}, {305, 150}, {200, 205}}) CHECK_FALSE(box.is_lit(x, y));

    std::vector<double> cover(10 * 20);
    cover[7 * 20 + 12] = 1;
    const Png mask(Ran({{"mask", floats({1, 1, 10, 20}, cover)}}).results().overlay_png(0, picture, letterbox));
    CHECK((mask.is_lit(281, 281) && mask.is_lit(319, 319)));
    CHECK_FALSE((mask.is_lit(278, 300) || mask.is_lit(300, 321)));
}

TEST_CASE("any view of any values is shown or refused") {
    const std::vector<double> odd{NAN, INFINITY, -INFINITY, 1e38, -1e38, 0, 0.5, 7};
    for (const Shape& shape :
         {Shape{}, {0}, {1, 0, 4}, {3, 0}, {4}, {2, 6}, {1, 8, 3}, {1, 2, 8, 16}, {2, 2, 2, 2, 2}}) {
        std::vector<double> values(element_count(shape));
        for (size_t i = 0; i < values.size(); ++i) values[i] = odd[i % odd.size()];
        for (const char* view : {"numbers", "classes,activation=softmax", "classes,classes=y", "points,heatmaps",
                                 "boxes,columns=x1:y1:w:h,points=y", "boxes,columns=cx:cy:w:h:scores,transposed",
                                 "boxes", "points,columns=x:y,skeleton=hand", "mask", "waveform", ""}) {
            INFO(to_string(shape), " as ", std::string(view));
            Ran ran({{"y", floats(shape, values)}}, {1, 3, 200, 400});
            if (*view != '\0') ran.viewed(view);
            const toolkit::RunResults results = ran.results();
            CHECK_FALSE(results.summary(0).empty());
            if (shape.size() == 3 && results.picture_input(0)) CHECK(Png(results.overlay_png(0)).width == 400);
        }
    }
}

TEST_CASE("class names are read from text or JSON, and choices pass to the next import") {
    const Scratch folder;
    Ran ran({{"y", floats({1, 2}, {0.25, 0.75})}});
    for (const char* file :
         {"cat\r\nhot dog\r\n", R"(["cat", "hot dog"])", R"({"id2label": {"1": "hot dog", "0": "cat"}})"}) {
        ran.model.metadata = {};
        toolkit::apply_labels_argument(ran.model, "y=" + to_utf8(folder.write("names", file)));
        CHECK(ran.summary() == Lines{"top 2", "  0.750  hot dog (1)", "  0.250  cat (0)"});
    }
    for (const char* file : {"", "[1, 2]", R"({"1": "cat"})", R"({"0": "cut short)"}) {
        check_refused(Fault::File, "does not list",
                      [&] { toolkit::store_labels(ran.model, "y", folder.write("names", file)); });
    }
    Ran again({{"y", floats({1, 2}, {0.25, 0.75})}});
    toolkit::copy_choices(ran.viewed("classes,top=1").model, again.model);
    CHECK(again.summary() == Lines{"top 1", "  0.750  hot dog (1)"});
}

TEST_CASE("the outputs of trained models get the right views" * doctest::skip(lacks_shared())) {
    const std::vector<std::pair<const char*, const char*>> expected{
        {"models/blazeface", "line line tensor tensor"},
        {"models/espcn_x3", "tensor"},
        {"models/face_landmark", "points,columns=x:y:_ numbers"},
        {"models/godot_car_parking", "numbers numbers"},
        {"models/mlagents_gridworld_visual", "numbers numbers numbers numbers"},
        {"models/mnist_cntk", "classes,activation=softmax"},
        {"models/ppocr_cls", "classes"},
        {"models/ppocr_rec", "tensor"},
        {"models/realesrgan_anime_x4", "tensor"},
        {"models/retinaface_qdq", "tensor tensor tensor"},
        {"models/selfie_segmentation", "mask"},
        {"models/shufflenet_v2_int8", "classes,activation=softmax"},
        {"models/silero_vad", "numbers tensor"},
        {"models/squeezenet_fp16", "classes"},
        {"models/vittrack", "mask tensor tensor"},
        {"models/yolox_nano_nms", "boxes,columns=_:class:score:x1:y1:x2:y2"},
        {"models/yunet_dynamic", "line line line line line line tensor tensor tensor tensor tensor tensor"},
        {"tflite-models/face_detection", "tensor line"},
        {"tflite-models/hand_landmark", "points,columns=x:y:_,skeleton=hand numbers numbers line"},
        {"tflite-models/keywords_int8", "classes"},
        {"tflite-models/mobilenet_v1_uint8", "classes"},
        {"tflite-models/movenet_int8", "points,columns=y:x:score,normalised,skeleton=body"},
        {"tflite-models/selfie_segmentation", "mask"},
        {"tflite-models/ssd_uint8",
         "boxes,columns=y1:x1:y2:x2,normalised,scores=TFLite_Detection_PostProcess:2,"
         "classes=TFLite_Detection_PostProcess:1 numbers numbers numbers"},
        {"tflite-models/yamnet", "classes"}};
    for (const auto& entry : expected) {
        const importer::TestCase test = importer::load_case(shared_path(entry.first));
        const Model model = importer::read_source(test.model);
        const importer::DataSet& data = test.data_sets[0];
        const toolkit::RunResults results(model, data.inputs, data.outputs);
        Lines views;
        for (size_t i = 0; i < data.outputs.size(); ++i) views.push_back(results.view(i));
        CHECK_MESSAGE(fmt::format("{}", fmt::join(views, " ")) == std::string(entry.second), std::string(entry.first));
    }
}
