// Runs public models at many sizes with one plan.
#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "editor/importer/edits/pinned_shapes.hpp"
#include "editor/importer/importer.hpp"
#include "editor/importer/option_text.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/shared.hpp"
#include "tests/support/steady.hpp"

namespace tp::test {
namespace {

constexpr int kRuns = 500;
constexpr int64_t kMostNew = 12;
constexpr int64_t kMostPast = 100;

std::vector<std::string> symbols_of(const Model& model, std::string_view prefix) {
    std::vector<std::string> symbols;
    for (const TensorIndex input : model.main().inputs) {
        for (const Dimension& dimension : model.tensors[input].shape.value()) {
            if (dimension.is_free() && dimension.symbol != "batch_size" &&
                model.tensors[input].name.starts_with(prefix))
                symbols.push_back(dimension.symbol);
        }
    }
    return symbols;
}

/// One of the shared decoders, with its cache as state.
struct Decoder {
    explicit Decoder(const std::string& name)
        : model(importer::import_source(shared_path("decoders") / name / "model.onnx",
                                        {.state_pairs = {importer::parse_state_pair("present*=past_key_values*")}})),
          instance(rig.instantiate(model)),
          past_symbols(symbols_of(model, "past")) {
        instance.reserve(symbols_of(model, "input_ids").at(0), kMostNew);
        instance.reserve(symbols_of(model, "attention_mask").at(0), kMostPast + kMostNew);
        for (const std::string& symbol : past_symbols) instance.reserve(symbol, kMostPast);
        if (model.tensors[model.main().inputs[0]].shape->front().is_free()) instance.set_length("batch_size", 1);
    }

    /// Cuts the cache to `past` tokens, and runs the tokens after those.
    void run(int64_t past, std::span<const int64_t> tokens) {
        const auto row = [](const Shape& values) {
            return Array::from_integers(ElementType::Int64, {1, std::ssize(values)}, values);
        };
        Shape positions(tokens.size());
        std::iota(positions.begin(), positions.end(), past);
        for (const std::string& symbol : past_symbols) instance.set_length(symbol, past);
        write(instance, "input_ids", row({tokens.begin(), tokens.end()}));
        write(instance, "attention_mask", row(Shape(past + tokens.size(), 1)));
        if (!symbols_of(model, "position_ids").empty()) write(instance, "position_ids", row(positions));
        instance.enqueue();
    }

    /// The likeliest token after each of those that were run.
    Shape choices(size_t count) {
        const std::vector<float> logits = instance.read<float>("logits");
        const size_t vocabulary = logits.size() / count;
        Shape tokens;
        for (auto row = logits.begin(); row != logits.end(); row += vocabulary)
            tokens.push_back(std::max_element(row, row + vocabulary) - row);
        return tokens;
    }

    Rig rig;
    Model model;
    tensorpass::Instance instance;
    std::vector<std::string> past_symbols;
};

/// Goes back and forth through the reference's reply in random steps. Each token must predict the next.
void check_decoder(const std::string& name, tp_kernel_set kernels) {
    CAPTURE(name);
    const nlohmann::json greedy = nlohmann::json::parse(std::ifstream(shared_path("decoders") / name / "greedy.json"));
    Shape text = greedy["prompt"];
    const int64_t prompt = std::ssize(text);
    for (const int64_t token : greedy["tokens"]) text.push_back(token);
    Decoder decoder(name);
    configure(decoder.instance, 0, kernels);
    for (const int64_t past : {0, 1}) decoder.run(past, std::span(text).subspan(past, 1));
    std::mt19937 random(1);
    const auto below = [&](int64_t end) { return static_cast<int64_t>(random() % end); };
    for (int64_t run = 0, past = 0; run < kRuns; ++run) {
        if (past + 1 == std::ssize(text) || below(20) == 0) past = below(past + 1) % (std::ssize(text) - 1);
        const int64_t count = std::min(below(2) == 0 ? 1 : 1 + below(kMostNew), std::ssize(text) - 1 - past);
        INFO(count, " tokens after ", past);
        decoder.rig.monitor.counts = {};
        REQUIRE_FALSE(costs_anything(decoder.rig, [&] { decoder.run(past, std::span(text).subspan(past, count)); }));
        REQUIRE(decoder.rig.monitor.counts.copied_bytes == 0);
        for (const int64_t choice : decoder.choices(count)) {
            if (++past >= prompt) REQUIRE(choice == text[past]);
        }
    }
}

/// Runs a model of pictures at random sizes, and compares a few runs with the CPU evaluator.
void check_pictures(const std::filesystem::path& file, const std::string& pin, const Shape& least, const Shape& most) {
    const Model model = importer::import_source(file, {.shapes = {importer::parse_pinned_shape(pin)}});
    Rig rig;
    tensorpass::Instance instance = rig.instantiate(model);
    const std::vector<Dimension>& declared = model.tensors[model.main().inputs[0]].shape.value();
    for (size_t axis = 0; axis < declared.size(); ++axis) {
        if (declared[axis].is_free()) instance.reserve(declared[axis].symbol, most[axis]);
    }
    run(instance, model, {random_array(least)});
    std::mt19937 random(1);
    for (uint32_t number = 0; number < kRuns; ++number) {
        Shape shape = least;
        for (size_t axis = 0; axis < shape.size(); ++axis)
            shape[axis] += static_cast<int64_t>(random() % (most[axis] - least[axis] + 1));
        INFO(to_string(shape));
        const std::vector<Array> inputs{random_array(shape, number)};
        REQUIRE_FALSE(costs_anything(rig, [&] {
            write_inputs(instance, model, inputs);
            instance.enqueue();
        }));
        if (number % 250 == 0) check_close(read_outputs(instance, model), evaluate(model, inputs), 1e-4);
    }
}

}  // namespace

TEST_SUITE("slow") {
    TEST_CASE("decoders give the reference's tokens at random lengths, at no cost" * doctest::skip(lacks_shared())) {
        check_decoder("llama_dynamo", TP_KERNELS_SOFTWARE);
        check_decoder("llama_torchscript", TP_KERNELS_SOFTWARE);
        check_decoder("llama_genai_int4", TP_KERNELS_SOFTWARE);
        check_decoder("llama_dynamo", TP_KERNELS_HARDWARE);
        check_decoder("llama_genai_int4", TP_KERNELS_HARDWARE);
    }

    TEST_CASE("models of pictures run at random sizes, at no cost" * doctest::skip(lacks_shared())) {
        check_pictures(TENSORPASS_SOURCE_DIR "/assets/upscaler_x2.onnx", "image=1,3,height,width", {1, 3, 1, 1},
                       {1, 3, 24, 40});
        check_pictures(shared_path("models/ppocr_rec/model.onnx"), "x=1,3,32,width", {1, 3, 32, 8}, {1, 3, 32, 64});
    }
}

}  // namespace tp::test
