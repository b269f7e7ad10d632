// Tests batches of pictures, from the layers of an array or from transforms, and rows that the GPU counts.
#include <algorithm>

#include "editor/importer/arrays/array_files.hpp"
#include "editor/importer/importer.hpp"
#include "tests/support/host.hpp"
#include "tests/support/shared.hpp"
#include "tests/support/steady.hpp"

namespace tp::test {
namespace {

using Pictures = std::vector<Picture>;

Array batch_of(const Pictures& pictures, tp_layout layout = TP_LAYOUT_NCHW) {
    std::vector<double> values;
    for (const Picture& picture : pictures)
        std::ranges::copy(picture.tensor(3, layout).reals(), std::back_inserter(values));
    Shape shape = pictures[0].tensor(3, layout).shape;
    shape[0] = std::ssize(pictures);
    return floats(shape, values);
}

Array first_rows(const Array& all, int64_t rows) {
    std::vector<double> values = all.reals();
    values.resize(all.count() / all.shape[0] * rows);
    Shape shape = all.shape;
    shape[0] = rows;
    return Array::from_doubles(all.type, shape, values);
}

Model with_batch(Model model) {
    return with_symbols(std::move(model), 0, {"batch"});
}

struct Studio : Host {
    Studio() : Host(TP_CONTEXT_MINIMAL_DEVICE) {}

    tp_texture_desc array_of(const Pictures& layers, GLenum format = GL_RGBA32F) const {
        GLuint name = 0;
        gl.GenTextures(1, &name);
        gl.BindTexture(GL_TEXTURE_2D_ARRAY, name);
        gl.TexStorage3D(GL_TEXTURE_2D_ARRAY, 1, format, layers[0].width, layers[0].height, std::ssize(layers));
        for (int i = 0; i < std::ssize(layers); ++i) {
            gl.TexSubImage3D(GL_TEXTURE_2D_ARRAY, 0, 0, 0, i, layers[i].width, layers[i].height, 1, GL_RGBA, GL_FLOAT,
                             layers[i].texels.data());
        }
        return {sizeof(tp_texture_desc), name, TP_TEXTURE_BATCH, GL_TEXTURE_2D_ARRAY};
    }

    tp_texture_desc transformed(const Picture& picture, const tp_convention* rules = nullptr) const {
        tp_texture_desc desc = texture_desc(texture(GL_RGBA32F, picture), rules);
        desc.flags = TP_TEXTURE_BATCH | TP_TEXTURE_TRANSFORMED;
        return desc;
    }

    void set_count(uint32_t rows) const {
        gl.MemoryBarrier(GL_BUFFER_UPDATE_BARRIER_BIT);
        gl.BindBuffer(GL_COPY_WRITE_BUFFER, count);
        gl.BufferSubData(GL_COPY_WRITE_BUFFER, 4, sizeof rows, &rows);
    }

    /// The rows that a counted output has.
    static Array counted(tensorpass::Instance& instance, const char* output) {
        const tp_tensor_info info = instance.tensor(output);
        Floats values(info.bytes / sizeof(float));
        const tp_result result = instance.read(output, TP_FLOAT32, values.data(), info.bytes);
        values.resize(result.bytes / sizeof(float));
        return floats({result.dims, result.dims + result.rank}, {values.begin(), values.end()});
    }

    const GLuint count = buffer(8);
    const Pictures views{Picture::noise(10, 6, 1), Picture::noise(10, 6, 2), Picture::noise(10, 6, 3),
                         Picture::noise(10, 6, 4)};
    /// A quarter turn, a shift by whole texels, and a mirror image.
    const Floats matrices{0, 1, 0, -1, 0, 1, 1, 0, 0.25F, 0, 1, -0.5F, -1, 0, 1, 0, 1, 0};
    const Picture square = Picture::noise(8, 8);
    const Pictures crops{{8, 8, [&](int x, int y) { return square.at(y, 7 - x); }},
                         Picture(8, 8).with(square, -2, 4),
                         {8, 8, [&](int x, int y) { return square.at(7 - x, y); }}};
};

}  // namespace

TEST_CASE_FIXTURE(Studio, "the layers of an array fill a batch, in a whole run and in slices") {
    // The second format cannot be blitted.
    for (const GLenum format : {GL_RGBA32F, GL_RGBA16_SNORM}) {
        for (const tp_layout layout : {TP_LAYOUT_NCHW, TP_LAYOUT_NHWC}) {
            INFO("format ", format, ", layout ", layout);
            const tp_convention rules = convention(TP_IMAGE_FLIP);
            tp_texture_desc desc = array_of(views, format);
            desc.layer = 1;
            desc.rect = {2, 1, 7, 5};
            desc.convention = &rules;
            Pictures expected;
            for (int i = 1; i < 4; ++i) expected.push_back(views[i].part(desc.rect).flipped());
            tensorpass::Instance instance =
                instantiate(scaler(layout == TP_LAYOUT_NCHW ? Shape{-1, 3, 5, 7} : Shape{-1, 5, 7, 3}, 1));
            instance.bind_texture("x", desc);
            instance.enqueue();
            check_close(read(instance, "y"), batch_of(expected, layout), 1e-4);

            desc.layer = 0;
            instance.bind_texture("x", desc);
            finish_in_slices(instance, kTinyBudget);
            expected = {views[0].part(desc.rect).flipped(), expected[0], expected[1]};
            check_close(read(instance, "y"), batch_of(expected, layout), 1e-4);
        }
    }
}

TEST_CASE_FIXTURE(Studio, "a crowd's views need layers only for its living rows") {
    const Model model = with_batch(image_network({1, 3, 6, 10}));
    const Array expected = evaluate(model, {batch_of(views)})[0];
    tensorpass::Instance instance = instantiate(model);
    instance.set_length("batch", 6);
    instance.bind_texture("x", array_of(views));
    check_fails(TP_ERROR_SHAPE, "has 6 rows, but its texture has 4 layers", [&] { instance.enqueue(); });
    instance.set_rows(4);
    instance.enqueue();
    for (const uint32_t rows : {1, 4, 3}) {
        CHECK_FALSE(costs_anything(*this, [&] {
            instance.set_rows(rows);
            instance.enqueue();
        }));
        check_close(first_rows(read(instance, "y"), rows), first_rows(expected, rows));
    }
}

TEST_CASE_FIXTURE(Studio, "transforms from the host or from a buffer fill a batch from one texture") {
    const tp_convention rules = convention(TP_IMAGE_FLIP);
    tensorpass::Instance instance = instantiate(with_batch(scaler({1, 3, 8, 8}, 1)));
    instance.set_length("batch", 3);
    instance.bind_texture("x", transformed(square.flipped(), &rules));
    check_fails(TP_ERROR_MISSING_INPUT, "3 rows, but 0 transforms", [&] { instance.enqueue(); });
    tp_transform_desc desc{.size = sizeof desc, .count = 3, .matrices = matrices.data()};
    instance.set_transform("x", desc);
    instance.enqueue();
    check_close(read(instance, "y"), batch_of(crops));

    desc.count = 2;
    desc.matrices += 6;
    CHECK_FALSE(costs_anything(*this, [&] {
        instance.set_length("batch", 2);
        instance.set_transform("x", desc);
        instance.enqueue();
    }));
    check_close(read(instance, "y"), batch_of({crops[1], crops[2]}));

    desc = {.size = sizeof desc, .buffer = buffer(std::as_bytes(std::span(matrices))), .count = 2};
    instance.set_transform("x", desc);
    finish_in_slices(instance, kTinyBudget);
    check_close(read(instance, "y"), batch_of({crops[0], crops[1]}));

    desc.offset = 28;
    check_fails(TP_ERROR_INVALID_ARGUMENT, "needs 48 bytes", [&] { instance.set_transform("x", desc); });
    desc.buffer = 0;
    check_fails(TP_ERROR_INVALID_ARGUMENT, "'matrices'", [&] { instance.set_transform("x", desc); });
    desc.count = UINT64_MAX;
    check_fails(TP_ERROR_INVALID_ARGUMENT, "up to", [&] { instance.set_transform("x", desc); });
    check_fails(TP_ERROR_INVALID_ARGUMENT, "no single mapping", [&] { instance.mapping("x"); });
}

TEST_CASE_FIXTURE(Studio, "each layer of an array may have a transform of its own") {
    tp_texture_desc desc = array_of({square, square.flipped()});
    desc.flags |= TP_TEXTURE_TRANSFORMED;
    tensorpass::Instance instance = instantiate(scaler({2, 3, 8, 8}, 1));
    instance.bind_texture("x", desc);
    instance.set_transform("x", {.size = sizeof(tp_transform_desc), .count = 2, .matrices = &matrices[6]});
    instance.enqueue();
    check_close(read(instance, "y"), batch_of({crops[1], crops[2].flipped()}));
}

TEST_CASE_FIXTURE(Studio, "transforms may lead to what another input sees of the texture") {
    // The detector's crop of this flipped rectangle is the square.
    const tp_convention rules = convention(TP_IMAGE_FLIP, TP_FIT_CROP);
    tp_texture_desc desc = transformed(Picture::noise(20, 12, 9).with(square.flipped(), 7, 1), &rules);
    desc.rect = {3, 1, 16, 8};
    tensorpass::Instance instance = instantiate(scaler({1, 3, 8, 8}, 1));
    instance.bind_texture("x", desc);
    desc.flags = 0;
    tensorpass::Instance detector = instantiate(scaler({1, 3, 4, 4}, 1));
    detector.bind_texture("x", desc);
    const std::array<float, 6> mapping = detector.mapping("x");
    instance.set_transform(
        "x", {.size = sizeof(tp_transform_desc), .count = 1, .matrices = matrices.data(), .mapping = mapping.data()});
    instance.enqueue();
    check_close(read(instance, "y"), batch_of({crops[0]}));
}

TEST_CASE_FIXTURE(Studio, "the GPU decides how many pictures a batch has, with no wait") {
    const Model model = with_batch(image_network({1, 3, 8, 8}));
    const Array expected = evaluate(model, {batch_of(crops)})[0];
    tensorpass::Instance instance = instantiate(model);
    instance.set_length("batch", 3);
    instance.bind_length("batch", count, 4);
    instance.bind_texture("x", transformed(square));
    instance.set_transform("x", {.size = sizeof(tp_transform_desc), .count = 3, .matrices = matrices.data()});
    instance.enqueue();
    CHECK(instance.tensor("y").counted_axis == 0);
    for (const uint32_t rows : {2U, 0U, 3U, 1U, UINT32_MAX}) {
        CAPTURE(rows);
        set_count(rows);
        monitor.counts.waits = 0;
        CHECK_FALSE(costs_anything(*this, [&] { instance.enqueue(); }));
        CHECK(monitor.counts.waits == 0);
        check_close(counted(instance, "y"), first_rows(expected, std::min(rows, 3U)));
    }

    set_count(2);
    instance.advance(kTinyBudget);
    set_count(0);
    finish_in_slices(instance, kTinyBudget);
    check_close(counted(instance, "y"), first_rows(expected, 2));

    instance.bind_length("batch", 0);
    instance.enqueue();
    CHECK(instance.tensor("y").counted_axis == -1);
    check_close(read(instance, "y"), expected);
}

TEST_CASE_FIXTURE(Studio,
                  "a length from the GPU holds for every input that has it, and for operators across the rows") {
    ModelBuilder m;
    const TensorIndex sum =
        m.op("Add", {m.op("MatMul", {m.input("a", {1, 16}), m.random({16, 4})}), m.input("b", {1, 4})});
    // Tile needs the length as a number, so that this model runs in segments.
    for (const bool tiles : {false, true}) {
        CAPTURE(tiles);
        const TensorIndex y =
            tiles ? m.op("Tile", {sum, m.op("Shape", {sum})}) : m.op("ReduceMean", {sum, m.ints({0})});
        Model model = with_symbols(with_batch(m.finish({y})), 1, {"batch"});
        model.tensors[y].name = "y";
        const std::vector<Array> inputs{random_array({5, 16}, 1), random_array({5, 4}, 2)};
        tensorpass::Instance instance = instantiate(model);
        write_inputs(instance, model, inputs);
        instance.bind_length("batch", count, 4);
        for (const uint32_t rows : {2, 5}) {
            set_count(rows);
            instance.enqueue();
            check_close(counted(instance, "y"),
                        evaluate(model, {first_rows(inputs[0], rows), first_rows(inputs[1], rows)})[0]);
        }
    }
}

TEST_CASE_FIXTURE(Studio, "batches and lengths that cannot work are refused") {
    constexpr tp_status kInvalid = TP_ERROR_INVALID_ARGUMENT;
    tensorpass::Instance instance = instantiate(with_symbols(scaler({1, 3, 8, 8}, 1), 0, {"batch", "", "height"}));
    tp_texture_desc desc = transformed(square);
    check_fails(kInvalid, "only an input", [&] { instance.bind_texture("y", desc); });
    check_fails(TP_ERROR_SHAPE, "four axes", [&] { instantiate(scaler({3, 8, 8}, 1)).bind_texture("x", desc); });
    desc.flags = TP_TEXTURE_BATCH;
    check_fails(kInvalid, "needs an array texture", [&] { instance.bind_texture("x", desc); });
    desc.flags = TP_TEXTURE_TRANSFORMED;
    instance.bind_texture("x", desc);
    check_fails(kInvalid, "takes one transform", [&] {
        instance.set_transform("x", {.size = sizeof(tp_transform_desc), .count = 1, .matrices = matrices.data()});
    });

    check_fails(kInvalid, "not the first axis", [&] { instance.bind_length("height", count); });
    check_fails(TP_ERROR_UNKNOWN_NAME, "'faces'", [&] { instance.bind_length("faces", count); });
    for (const uint64_t offset : {2, 8})
        check_fails(kInvalid, "4 bytes", [&] { instance.bind_length("batch", count, offset); });
    check_fails(kInvalid, "the state 'sum'", [&] {
        instantiate(with_symbols(with_batch(accumulator({3, 2})), 1, {"batch"})).bind_length("batch", count);
    });
    instance.bind_length("batch", count);
    gl.DeleteBuffers(1, &count);
    // The plugin may get the same name for a buffer of its own, so this must come before it makes any.
    check_fails(kInvalid, "has been deleted", [&] { instance.enqueue(); });
}

TEST_CASE_FIXTURE(Studio, "eight agents with eight views give the answers of eight single runs" *
                              doctest::skip(lacks_shared())) {
    const std::filesystem::path folder = shared_path("models/mlagents_gridworld_visual");
    Model model = importer::import_source(folder / "model.onnx", {});
    // The action is only the best of five scores, so the scores are compared too.
    const std::vector<Operator>& operators = model.main().operators;
    const TensorIndex scores = std::ranges::find(operators, "ArgMax", &Operator::type)->inputs[0];
    const std::string scores_name = model.tensors[scores].name;
    model.tensors[scores].kind = TensorKind::Output;
    model.graphs[0].outputs.push_back(scores);
    const tensorpass::Model policy = load(model);

    const Array seen = importer::read_array(folder / "test_data_set_1/input_0.pb");
    const Array masks = importer::read_array(folder / "test_data_set_1/input_1.pb");
    REQUIRE(seen.shape == Shape{8, 3, 64, 84});
    Pictures cameras;
    for (int agent = 0; agent < 8; ++agent) {
        cameras.emplace_back(84, 64, [&](int x, int y) {
            const auto channel = [&](int c) {
                return static_cast<float>(seen.real(((agent * 3 + c) * 64 + y) * 84 + x));
            };
            return Colour{channel(0), channel(1), channel(2), 1};
        });
    }
    tensorpass::Instance crowd(policy);
    crowd.bind_texture("obs_0", array_of(cameras));
    write(crowd, "action_masks", masks);
    crowd.enqueue();
    CHECK(identical(read(crowd, "discrete_actions"), importer::read_array(folder / "test_data_set_1/output_0.pb")));
    const std::vector<int32_t> actions = crowd.read<int32_t>("discrete_actions");
    const Floats all = crowd.read<float>(scores_name);

    tensorpass::Instance single(policy);
    single.set_shape("action_masks", {1, 5});
    for (std::ptrdiff_t agent = 0; agent < 8; ++agent) {
        CAPTURE(agent);
        single.bind_texture("obs_0", texture(GL_RGBA32F, cameras[agent]));
        single.write("action_masks", TP_FLOAT32, masks.bytes.data() + agent * 20, 20);
        single.enqueue();
        CHECK(single.read<int32_t>("discrete_actions") == std::vector{actions[agent]});
        check_close(floats({1, 5}, {all.begin() + 5 * agent, all.begin() + 5 * agent + 5}), read(single, scores_name));
    }
    CHECK(std::ranges::count(actions, actions[0]) < 8);
}

}  // namespace tp::test
