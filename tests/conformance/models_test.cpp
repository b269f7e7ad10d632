// Takes trained public models from ONNX through a saved asset to the GPU, under the GL monitor.
#include <algorithm>
#include <nlohmann/json.hpp>

#include "editor/importer/arrays/test_case.hpp"
#include "editor/importer/importer.hpp"
#include "runtime/asset/asset.hpp"
#include "runtime/ops/lower.hpp"
#include "tests/support/networks.hpp"
#include "tests/support/rig.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/shared.hpp"

namespace tp::test {
namespace {

struct Trained {
    explicit Trained(const std::string& name)
        : test(importer::load_case(shared_path("models") / name)), model(importer::import_source(test.model)) {}

    importer::TestCase test;
    Model model;
};

nlohmann::json plan_of(tensorpass::Instance& instance) {
    return nlohmann::json::parse(plan_report(instance, TP_REPORT_JSON));
}

/// Checks a model against its reference outputs, and returns the most windows that any pass needed.
int check_model(const std::string& name, uint32_t flags, uint32_t disabled = 0,
                tp_kernel_set kernels = TP_KERNELS_DEFAULT) {
    CAPTURE(name);
    const Trained trained(name);
    const Scratch scratch;
    asset::save(trained.model, scratch / "model.tpass");
    Rig rig(flags);
    if (kernels != TP_KERNELS_DEFAULT) rig.monitor.check_shared_memory();
    tensorpass::Instance instance(tensorpass::Model(rig.context, to_utf8(scratch / "model.tpass").c_str()));
    configure(instance, disabled, kernels);
    for (const importer::DataSet& data : trained.test.data_sets) {
        const std::vector<Array> outputs = run(instance, trained.model, data.inputs);
        REQUIRE(outputs.size() == data.outputs.size());
        for (size_t output = 0; output < outputs.size(); ++output) {
            if (std::ranges::count(trained.test.skip_outputs, output) > 0) continue;
            const auto difference = importer::compare(outputs[output], data.outputs[output], trained.test.tolerance);
            CHECK_MESSAGE(!difference, data.name, ", output ", output, ": ", difference.value_or(""));
        }
    }
    CHECK(rig.monitor.counts.dispatches > 0);
    const nlohmann::json plan = plan_of(instance);
    int windows = 0;
    for (const nlohmann::json& pass : plan["passes"]) windows = std::max<int>(windows, pass["windows"]);
    return windows;
}

struct Peak {
    int64_t bytes = 0;
    int64_t tensors = 0;
};

/// Returns the peak of live tensors if the operators ran one by one in the file's order. Constants do not count.
Peak unfused_peak(const Model& model, const std::vector<Array>& inputs) {
    const Graph& graph = model.main();
    ir::Builder builder;
    std::vector<ir::Value> given;
    given.reserve(inputs.size());
    for (const Array& input : inputs) given.push_back(builder.input("", input.type, input.shape, input));
    const auto values = ops::lower_graph(model, builder, given).values;

    std::vector<size_t> born(values.size());
    std::vector<size_t> dies(values.size());
    for (size_t step = 0; step < graph.operators.size(); ++step) {
        for (const TensorIndex tensor : graph.operators[step].inputs) dies[tensor] = step;
        for (const TensorIndex tensor : graph.operators[step].outputs) born[tensor] = dies[tensor] = step;
    }
    for (const TensorIndex tensor : graph.outputs) dies[tensor] = graph.operators.size();

    Peak peak;
    for (size_t step = 0; step < graph.operators.size(); ++step) {
        Peak live;
        for (size_t tensor = 0; tensor < values.size(); ++tensor) {
            const std::optional<ir::Value>& value = values[tensor];
            if (!value || builder.is_constant(*value) || step < born[tensor] || step > dies[tensor]) continue;
            Shape padded = value->shape;
            if (padded.size() > 1) padded[1] = round_up(padded[1], 4);
            live.bytes += element_count(padded) * element_size(value->type);
            ++live.tensors;
        }
        peak = {std::max(peak.bytes, live.bytes), std::max(peak.tensors, live.tensors)};
    }
    return peak;
}

}  // namespace

TEST_SUITE("slow") {
    TEST_CASE("trained models give their reference outputs, with no hazard" * doctest::skip(lacks_shared())) {
        for (const char* name : kTrainedModels) check_model(name, 0);
    }

    TEST_CASE("recurrent, sampling and quantised models give their reference outputs" * doctest::skip(lacks_shared())) {
        for (const char* name :
             {"silero_vad", "gtcrn_denoise", "ppocr_rec", "yolox_nano_nms", "mlagents_3dball", "mlagents_hallway_lstm",
              "mlagents_gridworld_visual", "retinaface_qdq", "shufflenet_v2_int8", "squeezenet_fp16"}) {
            check_model(name, 0);
        }
    }

    TEST_CASE("a model of each kind gives its reference outputs under a hardware profile" *
              doctest::skip(lacks_shared())) {
        check_model("blazeface", 0, 0, TP_KERNELS_AMD);
        check_model("silero_vad", 0, 0, TP_KERNELS_INTEL);
        check_model("mlagents_hallway_lstm", 0, 0, TP_KERNELS_NVIDIA);
        check_model("mnist_cntk", 0, 0, TP_KERNELS_MOBILE);
    }

    TEST_CASE("trained models give their reference outputs within the limits that OpenGL 4.3 guarantees" *
              doctest::skip(lacks_shared())) {
        for (const char* name : kTrainedModels) check_model(name, TP_CONTEXT_MINIMAL_DEVICE);
    }

    TEST_CASE("quantised models are right within the minimum limits, whole and in slices" *
              doctest::skip(lacks_shared())) {
        for (const char* name : {"retinaface_qdq", "shufflenet_v2_int8", "squeezenet_fp16"}) {
            check_model(name, TP_CONTEXT_MINIMAL_DEVICE);
            const Trained trained(name);
            const Rig rig;
            tensorpass::Instance instance = rig.instantiate(trained.model);
            const std::vector<Array> whole = run(instance, trained.model, trained.test.data_sets[0].inputs);
            do {
                instance.advance(0.5F);
            } while (instance.status().running);
            CHECK(instance.status().runs == 2);
            CHECK(std::ranges::equal(read_outputs(instance, trained.model), whole, identical));
            CHECK(rig.context.info().weight_bytes < trained.model.blob.size() * 5 / 4);
        }
    }

    TEST_CASE("a detector that finds one box and then none neither compiles nor waits" *
              doctest::skip(lacks_shared())) {
        const Trained trained("yolox_nano_nms");
        Rig rig;
        tensorpass::Instance instance = rig.instantiate(trained.model);
        run(instance, trained.model, trained.test.data_sets[0].inputs);
        for (int frame = 1; frame <= 4; ++frame) {
            const importer::DataSet& data = trained.test.data_sets.at(frame % 2);
            rig.monitor.counts = {};
            write_inputs(instance, trained.model, data.inputs);
            instance.enqueue();
            CHECK(rig.monitor.counts.compiles() + rig.monitor.counts.waits + rig.monitor.counts.readbacks == 0);
            CHECK(read_outputs(instance, trained.model)[0].shape == data.outputs[0].shape);
        }
    }

    TEST_CASE_FIXTURE(Rig, "one row of two advances both halves of a voice detector's state, and only its own" *
                               doctest::skip(lacks_shared())) {
        const Model model = importer::import_source(shared_path("models/silero_vad/model.onnx"),
                                                    {.state_pairs = {{"stateN", "state", importer::kInferBatchAxis}}});
        const Array start = random_array({2, 2, 128}, 2);
        const auto state_after = [&](uint32_t rows, uint32_t row) {
            tensorpass::Instance instance = instantiate(model);
            write_inputs(instance, model,
                         {random_array({2, 576}), start, Array::from_integers(ElementType::Int64, {}, {16000})});
            instance.set_rows(rows);
            instance.enqueue();
            std::vector<float> values(2 * 128);
            instance.read_state("state", row, 1, values);
            return values;
        };
        CHECK(state_after(1, 0) == state_after(2, 0));
        CHECK(state_after(1, 0) != state_after(0, 0));
        CHECK(state_after(1, 1) == state_after(0, 1));
    }

    // Its only tensor larger than a storage block is an upsampled picture, which is never stored when fusion is on.
    TEST_CASE("unfused, the style network needs windows, and is still right" * doctest::skip(lacks_shared())) {
        CHECK(check_model("style_mosaic", TP_CONTEXT_MINIMAL_DEVICE, TP_OPTIMISE_FUSION) > 1);
    }

    TEST_CASE("arenas are at most 1.25 times the unfused model's live tensors" * doctest::skip(lacks_shared())) {
        const Rig rig(TP_CONTEXT_MINIMAL_DEVICE);
        for (const std::string name : kTrainedModels) {
            CAPTURE(name);
            const Trained trained(name);
            const std::vector<Array>& inputs = trained.test.data_sets[0].inputs;
            const Peak peak = unfused_peak(trained.model, inputs);
            tensorpass::Instance instance = rig.instantiate(trained.model);
            write_inputs(instance, trained.model, inputs);
            fmt::print("{:<22}{:>10} bytes live; the arena for each kernel set is", name, peak.bytes);
            for (const tp_kernel_set kernels : {TP_KERNELS_SOFTWARE, TP_KERNELS_HARDWARE}) {
                configure(instance, 0, kernels);
                const int64_t arena = plan_of(instance)["arena_bytes"];
                fmt::print(" {:.2f}", static_cast<double>(arena) / static_cast<double>(peak.bytes));
                CHECK(arena <= peak.bytes * 5 / 4 + peak.tensors * 256);
            }
            fmt::print(" of that\n");
        }
    }

    TEST_CASE("ten sizes of a face detector take at most 1.5 times the programs of one" *
              doctest::skip(lacks_shared())) {
        const Trained trained("yunet_dynamic");
        const std::string& input = trained.model.tensors[trained.model.main().inputs[0]].name;
        const std::vector<Shape> sizes{{256, 256}, {128, 160}, {320, 320}, {480, 640},  {96, 96},
                                       {192, 352}, {640, 384}, {224, 288}, {736, 1280}, {64, 128}};
        const Rig rig;
        tensorpass::Instance instance = rig.instantiate(trained.model);
        std::vector<int64_t> totals;
        for (const Shape& size : sizes) {
            instance.set_shape(input.c_str(), {1, 3, size[0], size[1]});
            instance.prepare();
            totals.push_back(rig.monitor.counts.links);
        }
        fmt::print("yunet_dynamic, programs after each size: {}\n", nlohmann::json(totals).dump());
        CHECK(totals.front() > 0);
        CHECK(2 * totals.back() <= 3 * totals.front());
    }
}

// `./run test profiles` runs this.
TEST_CASE("every model gives its reference outputs under every hardware profile" * doctest::test_suite("profiles") *
          doctest::skip()) {
    for (const std::filesystem::path& folder : importer::find_cases(shared_path("models"))) {
        for (const tp_kernel_set kernels :
             {TP_KERNELS_UNKNOWN, TP_KERNELS_AMD, TP_KERNELS_INTEL, TP_KERNELS_NVIDIA, TP_KERNELS_MOBILE}) {
            CAPTURE(kernels);
            check_model(to_utf8(folder.filename()), 0, 0, kernels);
        }
    }
}

}  // namespace tp::test
