#include "runtime/model/validate.hpp"

#include <cmath>

#include "tests/asset/sample_model.hpp"
#include "tests/support/scratch.hpp"

using namespace tp;
using namespace tp::test;

namespace {

void refused(const char* text, void (*damage)(Model&), Fault fault = Fault::BadModel) {
    Model model = sample_model();
    damage(model);
    check_refused(fault, text, [&] { validate(model); });
}

Operator& mix(Model& model) {
    return model.graphs[0].operators[0];
}

Model nested(uint32_t depth) {
    Model model;
    model.graphs.resize(depth + 1);
    for (uint32_t i = 0; i < depth; ++i)
        model.graphs[i].operators = {{"", "If", "", 1, {}, {}, {{"g", GraphRef{i + 1}}}}};
    return model;
}

}  // namespace

TEST_CASE("the tensor table is checked") {
    CHECK_NOTHROW(validate(sample_model()));
    refused("unknown kind", [](Model& m) { m.tensors[kSum].kind = static_cast<TensorKind>(5); });
    refused("unknown layout", [](Model& m) { m.tensors[kSum].layout = static_cast<TensorLayout>(3); });
    refused("no element type", [](Model& m) { m.tensors[kInput].type = ElementType::Undefined; });
    refused("extent -2", [](Model& m) { m.tensors[kSum].shape = {{{-2, ""}}}; });
    refused(
        "rank 9", [](Model& m) { m.tensors[kSum].shape->resize(9); }, Fault::Unsupported);
    refused("no fixed shape", [](Model& m) { m.tensors[kWeights].shape->front() = {}; });
    refused("outside", [](Model& m) { m.tensors[kWeights].offset = UINT64_MAX - 1; });
    refused("takes 16", [](Model& m) { m.tensors[kWeights].type = ElementType::Int32; });
    refused("of the type float32", [](Model& m) { m.tensors[kWeights].type = ElementType::Float32; });
    refused("only an initializer", [](Model& m) { m.tensors[kSum].size = 1; });
    refused("does not list the input", [](Model& m) { m.tensors.push_back(m.tensors[kInput]); });
    refused("marked as an intermediate", [](Model& m) { m.graphs[0].outputs.push_back(kSum); });
}

TEST_CASE("initializers cannot share their data") {
    refused("more than the 4 bytes", [](Model& m) { m.tensors.push_back(m.tensors[kWeights]); });
}

TEST_CASE("names and attributes have limits") {
    Model model = sample_model();
    for (std::string* name :
         {&model.tensors[kSum].name, &model.tensors[kInput].shape.value()[0].symbol, &mix(model).name,
          &model.graphs[1].operators[0].type, &model.graphs[1].operators[0].domain}) {
        name->resize(kMaxNameBytes + 1, 'n');
        check_refused(Fault::Unsupported, "8193 bytes, past the limit of 8192", [&] { validate(model); });
        name->pop_back();
    }
    std::vector<Attribute>& attributes = mix(model).attributes;
    while (attributes.size() < kMaxNodeAttributes) attributes.push_back({std::to_string(attributes.size())});
    CHECK_NOTHROW(validate(model));
    attributes.push_back({"one more"});
    check_refused(Fault::Unsupported, "65 attributes, past the limit of 64", [&] { validate(model); });
    refused("past the limit of 256", [](Model& m) { m.settings.kept_operators.resize(kMaxKeptOperators + 1); });
}

TEST_CASE("quantisation is checked") {
    refused("needs 2", [](Model& m) {
        m.tensors[kWeights].quantisation = {Quantisation::Kind::PerChannel, {1, 1, 1}};
    });
    refused("1 zero points", [](Model& m) { m.tensors[kWeights].quantisation.zero_points.pop_back(); });
    refused("axis 2", [](Model& m) { m.tensors[kWeights].quantisation.axis = 2; });
    refused("not finite", [](Model& m) { m.tensors[kWeights].quantisation.scales[0] = NAN; });
    refused("blocks of 0", [](Model& m) { m.tensors[kWeights].quantisation.kind = Quantisation::Kind::PerBlock; });
    refused("needs 4", [](Model& m) {
        m.tensors[kWeights].quantisation.kind = Quantisation::Kind::PerBlock;
        m.tensors[kWeights].quantisation.block_size = 1;
    });
}

TEST_CASE("data flow is checked") {
    refused("tensor 99", [](Model& m) { mix(m).inputs[0] = 99; });
    refused("tensor 99", [](Model& m) { mix(m).outputs[0] = 99; });
    refused("written twice", [](Model& m) { mix(m).outputs[1] = kSum; });
    refused("writes the initializer", [](Model& m) { mix(m).outputs[1] = kWeights; });
    refused("reads 'sum'", [](Model& m) { std::swap(m.graphs[0].operators[0], m.graphs[0].operators[1]); });
    refused("'int' twice", [](Model& m) { mix(m).attributes[1].name = "int"; });
    refused("with no data", [](Model& m) { mix(m).attributes[0].value = TensorRef{kInput}; });
    refused("nothing writes the output", [](Model& m) { m.graphs[0].outputs.push_back(kOmitted); });
}

TEST_CASE("subgraphs form a tree, and see only the graphs around them") {
    refused("nothing writes the output 'in then'", [](Model& m) { m.graphs[2].outputs = {kInThen}; });
    refused("reads 'output'", [](Model& m) { m.graphs[1].operators[0].inputs = {kOutput}; });
    refused("inside itself", [](Model& m) { mix(m).attributes[0].value = GraphRef{0}; });
    refused("graph 7", [](Model& m) { mix(m).attributes[0].value = GraphRef{7}; });
    refused("belongs to no operator", [](Model& m) { m.graphs.emplace_back(); });
    CHECK_NOTHROW(validate(nested(kMaxGraphDepth)));
    check_refused(Fault::Unsupported, "nest past", [] { validate(nested(100000)); });
}

TEST_CASE("import settings are checked") {
    refused("no such input or output", [](Model& m) { m.settings.images[0].tensor = "sum"; });
    refused("two image conventions", [](Model& m) { m.settings.images[1].tensor = "input"; });
    refused("scale 0", [](Model& m) { m.settings.images[0].convention.scale = 0; });
    refused("mean nan", [](Model& m) { m.settings.images[0].convention.mean[3] = NAN; });
    refused("deviation inf", [](Model& m) { m.settings.images[0].convention.deviation[1] = INFINITY; });
    refused("multiple 0", [](Model& m) { m.settings.images[0].convention.multiple = 0; });
    refused("unknown layout", [](Model& m) { m.settings.images[0].convention.fit = static_cast<Fit>(5); });
    refused("BGR and luma", [](Model& m) { m.settings.images[0].convention.luma = true; });
    refused("2 to 4 dimensions", [](Model& m) { m.tensors[kInput].shape->resize(5); });
    refused("no such output", [](Model& m) { m.settings.state_pairs[0].output = "sum"; });
    refused("no such input", [](Model& m) { m.settings.state_pairs[0].input = "output"; });
    refused("one type", [](Model& m) { m.tensors[kOutput].type = ElementType::Int32; });
    refused("one shape", [](Model& m) { m.tensors[kOutput].shape = {{{7}, {0}, {7}, {3}}}; });
    refused("batch axis 4", [](Model& m) { m.settings.state_pairs[0].batch_axis = 4; });
    refused("batch axis -1", [](Model& m) { m.settings.state_pairs[0].batch_axis = -1; });
    refused("two state pairs", [](Model& m) { m.settings.state_pairs.push_back({"input", "input"}); });
    refused("no such node", [](Model& m) { m.settings.kept_operators[0].domain = ""; });
    refused("kept twice", [](Model& m) { m.settings.kept_operators.push_back({"example", "Mix"}); });
}
