// Runs trained models on a photograph, fed as a renderer would feed it. If TENSORPASS_PICTURES names a folder, the
// results are drawn there.
#include <stb_image.h>
#include <stb_image_write.h>

#include <cmath>
#include <cstdlib>

#include "editor/importer/arrays/test_case.hpp"
#include "editor/importer/importer.hpp"
#include "tests/support/host.hpp"
#include "tests/support/shared.hpp"

namespace tp::test {
namespace {

constexpr int kSide = 512;

/// Loads the photograph, with its top row first.
Picture astronaut() {
    int width = 0;
    int height = 0;
    const std::unique_ptr<stbi_uc, void (*)(void*)> bytes(
        stbi_load(shared_path("images/astronaut.png").c_str(), &width, &height, nullptr, 3), stbi_image_free);
    REQUIRE(width == kSide);
    return {width, height, [&](int x, int y) {
                const stbi_uc* pixel = bytes.get() + 3 * (y * width + x);
                return Colour{pixel[0] / 255.0F, pixel[1] / 255.0F, pixel[2] / 255.0F, 1};
            }};
}

void show(const std::string& name, const Picture& picture) {
    const char* folder = std::getenv("TENSORPASS_PICTURES");
    if (folder == nullptr) return;
    std::vector<uint8_t> bytes;
    for (const double value : picture.tensor(3, TP_LAYOUT_NHWC).reals()) bytes.push_back(std::lround(value * 255));
    CHECK(stbi_write_png((std::filesystem::path(folder) / name).c_str(), picture.width, picture.height, 3, bytes.data(),
                         0) != 0);
}

Model trained(const std::string& name) {
    return importer::import_source(shared_path("models") / name / "model.onnx");
}

using Point = std::array<double, 2>;

/// Rotates a point about the middle of the face.
Point rotated(const Point& point, double angle) {
    const double x = point[0] - 224;
    const double y = point[1] - 128;
    return {224 + x * std::cos(angle) - y * std::sin(angle), 128 + x * std::sin(angle) + y * std::cos(angle)};
}

// Takes BlazeFace's best anchor, and writes the transform of a square around that face, rotated so that the eyes are
// horizontal. There are two anchors in each of 16 by 16 cells, and then six in each of 8 by 8. Offsets are in pixels of
// a picture 128 wide.
constexpr const char* kDecodeFace = R"(
layout(local_size_x = 1) in;
layout(binding = 0, std430) readonly buffer FineScores { float fine_scores[]; };
layout(binding = 1, std430) readonly buffer CoarseScores { float coarse_scores[]; };
layout(binding = 2, std430) readonly buffer FineBoxes { vec2 fine_boxes[]; };
layout(binding = 3, std430) readonly buffer CoarseBoxes { vec2 coarse_boxes[]; };
layout(binding = 4, std430) writeonly buffer Transform { float m[6]; };

float score(int i) { return i < 512 ? fine_scores[i] : coarse_scores[i - 512]; }
vec2 field(int i, int k) { return (i < 512 ? fine_boxes[i * 8 + k] : coarse_boxes[(i - 512) * 8 + k]) / 128.0; }

void main() {
    int best = 0;
    for (int i = 1; i < 896; ++i) best = score(i) > score(best) ? i : best;
    int cells = best < 512 ? 16 : 8;
    int cell = best < 512 ? best / 2 : (best - 512) / 6;
    vec2 centre = (vec2(cell % cells, cell / cells) + 0.5) / float(cells) + field(best, 0);
    vec2 across = normalize(field(best, 3) - field(best, 2)) * field(best, 1).x * 1.5;
    vec2 down = vec2(-across.y, across.x);
    vec2 corner = centre - 0.5 * (across + down);
    m = float[6](across.x, down.x, corner.x, across.y, down.y, corner.y);
})";

struct Landmark {
    int index;
    Point place;
};

/// Model-labelled on the photograph: the outer corners of the eyes, the tip of the nose and the corners of the mouth.
constexpr std::array<Landmark, 5> kLandmarks{
    {{33, {193, 100.5}}, {263, {258.5, 103.5}}, {1, {224.5, 128.5}}, {61, {203.5, 140}}, {291, {244, 141.5}}}};

}  // namespace

TEST_SUITE("slow") {
    TEST_CASE_FIXTURE(Host,
                      "segmentation gives an upright mask, from texture to texture" * doctest::skip(lacks_shared())) {
        constexpr int kHeight = 288;
        const Picture photograph = astronaut();
        const tp_convention rendered = convention(TP_IMAGE_FLIP, TP_FIT_STRETCH);
        tp_texture_desc input = texture_desc(texture(GL_RGBA8, photograph.flipped()), &rendered);
        input.rect = {0, kSide - kHeight, kSide, kHeight};
        const GLuint output = texture(GL_R8, {kSide, kHeight});
        tensorpass::Instance instance = instantiate(trained("selfie_segmentation"));
        instance.bind_texture("input_1:0", input);
        instance.bind_texture("segment_back", texture_desc(output, &rendered));
        instance.enqueue();
        CHECK(monitor.counts.readbacks == 0);
        const Picture mask = download(output).flipped();
        show("mask.png", {kSide, kHeight, [&](int x, int y) {
                              const Colour& colour = photograph.at(x, y);
                              const float person = mask.at(x, y)[0];
                              return Colour{colour[0] * person, std::lerp(1.0F, colour[1], person), colour[2] * person};
                          }});

        // The reference is ONNX Runtime's, on the same part of the photograph shrunk by another filter.
        const Array reference = importer::load_case(shared_path("models/selfie_segmentation")).data_sets[0].outputs[0];
        const Picture expected = Picture(256, 144, [&](int x, int y) {
                                     return Colour{static_cast<float>(reference.real(y * 256 + x))};
                                 }).resized(kSide, kHeight);
        const auto overlap = [&](const Picture& candidate) {
            double both = 0;
            double either = 0;
            for (size_t i = 0; i < expected.texels.size(); ++i) {
                both += std::min(candidate.texels[i][0], expected.texels[i][0]);
                either += std::max(candidate.texels[i][0], expected.texels[i][0]);
            }
            return both / either;
        };
        CHECK(overlap(mask) > 0.95);
        CHECK(overlap(mask.flipped()) < 0.7);
    }

    TEST_CASE_FIXTURE(Host, "a detector steers a landmark model through a buffer" * doctest::skip(lacks_shared())) {
        constexpr int kCrop = 192;
        constexpr tp_rect kView{96, 0, 256, 256};
        const Picture photograph = astronaut();
        const GLuint scene = texture(GL_RGBA8, photograph);
        const GLuint transform = buffer(6 * sizeof(float));
        const GLuint decode = program(kDecodeFace);
        const tp_convention rules{
            .size = sizeof rules, .flags = TP_IMAGE_FLIP, .scale = 2, .mean = {1, 1, 1}, .fit = TP_FIT_STRETCH};
        tp_texture_desc view = texture_desc(scene, &rules);
        view.rect = {kView.x, kSide - kView.height, kView.width, kView.height};

        const tensorpass::Model blazeface = load(trained("blazeface"));
        tensorpass::Instance detector(blazeface);
        detector.bind_texture("input:0", view);
        const Model face_landmark = trained("face_landmark");
        tensorpass::Instance mesh = instantiate(face_landmark);
        view.flags = TP_TEXTURE_TRANSFORMED;
        mesh.bind_texture("input_1", view);
        mesh.set_transform("input_1", {sizeof(tp_transform_desc), transform});

        for (const int degrees : {0, 30}) {
            CAPTURE(degrees);
            const double angle = degrees * M_PI / 180;
            Picture picture(kSide, kSide, [&](int x, int y) {
                const Point from = rotated({x + 0.5, y + 0.5}, -angle);
                return photograph.sample(from[0], from[1]);
            });
            upload(scene, picture.flipped());

            monitor.counts = {};
            detector.enqueue();
            GLuint slot = 0;
            for (const tp_tensor_info& output : blazeface.outputs()) {
                const tp_buffer_desc place = detector.buffer(output.name);
                gl.BindBufferRange(GL_SHADER_STORAGE_BUFFER, slot++, place.buffer, place.offset,
                                   detector.tensor(output.name).bytes);
            }
            gl.BindBufferBase(GL_SHADER_STORAGE_BUFFER, slot, transform);
            gl.UseProgram(decode);
            gl.DispatchCompute(1, 1, 1);
            mesh.enqueue();
            CHECK(monitor.counts.readbacks == 0);

            const Floats points = mesh.read<float>("conv2d_20");
            const std::vector<double> m = read_buffer(transform, 0, ElementType::Float32, {6}).reals();
            const auto from_crop = [&](double x, double y) {
                return Point{kView.x + kView.width * (m[0] * x / kCrop + m[1] * y / kCrop + m[2]),
                             kView.height * (m[3] * x / kCrop + m[4] * y / kCrop + m[5])};
            };
            const auto on_screen = [&](int index) { return from_crop(points[3 * index], points[3 * index + 1]); };

            // All 468 landmarks must lie within half a pixel of where the CPU evaluator puts them, working from its own
            // crop.
            const Picture crop(kCrop, kCrop, [&](int x, int y) {
                const Point at = from_crop(x + 0.5, y + 0.5);
                const Colour colour = picture.sample(at[0], at[1]);
                return Colour{2 * colour[0] - 1, 2 * colour[1] - 1, 2 * colour[2] - 1};
            });
            check_close(read(mesh, "conv2d_20"), evaluate(face_landmark, {crop.tensor(3)})[0], 0.5 / kCrop);

            CHECK(std::abs(std::atan2(m[3], m[0]) - angle) < 0.2);
            for (const Landmark& landmark : kLandmarks) {
                const Point found = on_screen(landmark.index);
                const Point expected = rotated(landmark.place, angle);
                // The face is 90 pixels wide.
                CHECK_MESSAGE(std::hypot(found[0] - expected[0], found[1] - expected[1]) < 6, "landmark ",
                              landmark.index);
            }
            for (int index = 0; index < 468; ++index) {
                const Point at = on_screen(index);
                picture.texels.at(static_cast<int>(at[1]) * kSide + static_cast<int>(at[0])) = {0, 1, 0, 1};
            }
            show("landmarks_" + std::to_string(degrees) + ".png", picture);
        }
    }
}

}  // namespace tp::test
