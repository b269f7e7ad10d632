#include "tests/fuzz/harness/checks.hpp"

#include <xxhash.h>

#include <algorithm>
#include <cstring>

#include "editor/importer/importer.hpp"
#include "runtime/asset/asset.hpp"
#include "runtime/ir/printer.hpp"
#include "runtime/ops/support.hpp"

namespace tp::fuzz {
namespace {

constexpr int64_t kWork = int64_t{1} << 16;
constexpr int64_t kMostValues = 256;

ops::InputSpec small_input(const Tensor& tensor, int64_t free_extent) {
    Shape shape;
    for (const Dimension& dimension : tensor.shape.value_or(std::vector<Dimension>(1)))
        shape.push_back(dimension.is_free() ? free_extent : dimension.size);
    if (element_count(shape) > kMostValues) return {shape};
    std::vector<int64_t> values(element_count(shape));
    for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int64_t>((i * i + 2) % 5) - 1;
    return {shape, Array::from_integers(tensor.type, shape, values)};
}

bool lies_inside(const Shape& size, int64_t offset, const Shape& strides, int64_t count) {
    int64_t low = offset;
    int64_t high = offset;
    for (size_t axis = 0; axis < size.size(); ++axis)
        (strides[axis] < 0 ? low : high) += (size[axis] - 1) * strides[axis];
    return low >= 0 && high < count;
}

void check_indices(const ir::Expr& body) {
    for (const ir::Expr& node : ir::post_order({body}))
        promise(node->low >= INT32_MIN && node->high <= INT32_MAX, "index arithmetic fits 32 bits");
}

void check_definition(const ir::Program& program, const ir::Definition& definition) {
    const ir::Value& value = definition.value;
    for (const ir::ValueId id : ir::operands(definition)) promise(id < value.id, "a primitive follows its operands");
    if (const auto* view = definition.as<ir::View>()) {
        for (const ir::Region& region : view->regions) {
            const ir::Value& source = program.value(region.source);
            promise(source.type == value.type, "a view keeps the type");
            promise(lies_inside(region.size, region.source_offset, region.source_strides, source.count()) &&
                        lies_inside(region.size, region.target_offset, region.target_strides, value.count()),
                    "a region lies inside its tensors");
        }
    }
    if (const std::optional<ir::ElementExpression> element = element_expression(program, definition)) {
        promise(!element->extents.empty() || element->body.type() == value.type,
                "an element has the type of its value");
        if (definition.as<ir::View>() == nullptr) check_indices(element->body);
    }
}

/// Returns false if lowering stopped early, or left sizes for the GPU to decide.
bool lower_and_evaluate(const Model& model, ops::Decisions decisions) {
    ir::Builder builder;
    const ops::Lowered lowered = lower_briefly(model, builder, decisions);
    const ir::Program& program = builder.program();
    for (const ir::Definition& definition : program.definitions) check_definition(program, definition);
    promise(multiply_adds(program) >= 0, "the cost does not overflow");
    if (!lowered.reason.empty() || !program.counts.empty()) return false;
    for (const TensorIndex output : model.main().outputs) {
        const std::optional<ir::Value>& value = lowered.values[output];
        promise(value.has_value(), "every output has a value");
        promise(!to_text(program.definitions[value->id]).empty(), "a primitive prints");
        accepts([&] {
            const Array array = builder.host(*value);
            promise(array.type == value->type && array.shape == value->shape &&
                        std::ssize(array.bytes) == value->count() * element_size(value->type),
                    "a value has the type and shape that lowering gave it");
        });
    }
    return true;
}

}  // namespace

File sealed(File file) {
    const size_t start = asset::kMagic.size() + sizeof(uint64_t);
    if (file.size() < start) return file;
    const uint64_t sum = XXH3_64bits(file.data() + start, file.size() - start);
    std::memcpy(file.data() + asset::kMagic.size(), &sum, sizeof(sum));
    return file;
}

std::optional<Model> decoded(const File& file) {
    std::optional<Model> model;
    accepts([&] { model = asset::decode(to_bytes(file)); });
    return model;
}

std::shared_ptr<const CustomOperator> host_operator() {
    return std::make_shared<const CustomOperator>(
        CustomOperator{{"", "LeakyRelu"}, {{.name = "alpha"}, {.name = "axes", .is_integer = true, .is_list = true}}});
}

std::vector<ops::InputSpec> small_inputs(const Model& model) {
    std::vector<ops::InputSpec> inputs;
    for (const TensorIndex input : model.main().inputs)
        inputs.push_back(small_input(model.tensors[input], 1 + std::ssize(model.tensors) % 3));
    return inputs;
}

ops::Lowered lower_briefly(const Model& model, ir::Builder& builder, ops::Decisions decisions) {
    ops::require_supported(model);
    builder.budget().limit_work(kWork);
    builder.budget().limit_steps(kSteps);
    std::vector<ir::Value> inputs;
    for (const ops::InputSpec& input : small_inputs(model)) {
        const Tensor& tensor = model.tensors[model.main().inputs[inputs.size()]];
        inputs.push_back(builder.input(tensor.name, tensor.type, input.shape, input.values));
    }
    return ops::lower_graph(model, builder, inputs, decisions);
}

std::filesystem::path model_path() {
    return path_from_utf8(TENSORPASS_FUZZ_FOLDER "/model.onnx");
}

Model read_model(const File& onnx) {
    return importer::decode_source(to_bytes(onnx), model_path());
}

bool lowers(const Model& model) {
    return accepts([&] {
        if (!lower_and_evaluate(model, ops::Decisions::OnGpu)) lower_and_evaluate(model, ops::Decisions::OnCpu);
    });
}

void check_round_trip(const Model& model) {
    const Bytes file = asset::encode(model);
    promise(to_file(asset::encode(asset::decode(file))) == to_file(file), "an asset is read as it was written");
}

bool imports(const File& file) {
    Model model;
    if (!accepts([&] { model = read_model(file); }) || !lowers(model)) return false;
    if (!accepts([&] { model = importer::finish_import(std::move(model)); })) return false;
    check_round_trip(model);
    return true;
}

}  // namespace tp::fuzz
