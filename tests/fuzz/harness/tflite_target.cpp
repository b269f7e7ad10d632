// Fuzzes the importer, from a TFLite file to an asset.
#include <flatbuffers/flexbuffers.h>
#include <tflite_metadata_generated.h>

#include "tests/fuzz/harness/checks.hpp"
#include "tests/importer/tflite_builder.hpp"

namespace tp::fuzz {
namespace {

using test::TfliteGraph;
using Code = fb::BuiltinOperator;
using Type = fb::TensorType;

/// Unpacking copies whatever a file shares, so only a small one is mutated by its meaning.
constexpr size_t kMostUnpackedBytes = size_t{1} << 13;

void quantised_picture(TfliteGraph& g) {
    const auto activation = [&] { return g.quantised(g.tensor({1, 4, 4, 2}, Type::INT8), {0.5F}, 3); };
    const int32_t x = g.graph.inputs.emplace_back(activation());
    const int32_t y =
        g.op(Code::CONV_2D,
             {x, g.quantised(g.constant({2, 1, 1, 2}, {1, -2, 3}, Type::INT8), {1, 2}),
              g.quantised(g.list({5, 6}), {0.5F, 1})},
             {activation()},
             fb::Conv2DOptionsT{
                 .stride_w = 1, .stride_h = 1, .fused_activation_function = fb::ActivationFunctionType::RELU6});
    const int32_t padded =
        g.op(Code::PAD, {g.op(Code::ADD, {x, y}, {activation()}), g.constant({4, 2}, {0, 1}, Type::INT32)},
             {g.tensor({2, 5, 5, 3})});
    g.output(g.op(Code::MEAN, {padded, g.list({1, 2})}, {g.tensor({2, 3})}));

    fb::ModelMetadataT metadata;
    metadata.name = "seed";
    fb::TensorMetadataT& input = *metadata.subgraph_metadata.emplace_back(new fb::SubGraphMetadataT)
                                      ->input_tensor_metadata.emplace_back(new fb::TensorMetadataT);
    input.process_units.emplace_back(new fb::ProcessUnitT)
        ->options.Set(fb::NormalizationOptionsT{.mean = {1}, .std = {2}});
    flatbuffers::FlatBufferBuilder builder;
    fb::FinishModelMetadataBuffer(builder, fb::ModelMetadata::Pack(builder, &metadata));
    g.model.metadata.emplace_back(
        new fb::MetadataT{.name = "TFLITE_METADATA", .buffer = static_cast<uint32_t>(g.model.buffers.size())});
    g.model.buffers.emplace_back(new fb::BufferT)
        ->data.assign(builder.GetBufferPointer(), builder.GetBufferPointer() + builder.GetSize());
}

void resized_picture(TfliteGraph& g) {
    const int32_t pooled =
        g.op(Code::MAX_POOL_2D, {g.input({1, 4, 4, 2})}, {g.tensor({1, 2, 2, 2})},
             fb::Pool2DOptionsT{.stride_w = 2, .stride_h = 2, .filter_width = 2, .filter_height = 2});
    const int32_t grown = g.op(Code::TRANSPOSE_CONV, {g.list({1, 4, 4, 1}), g.constant({1, 2, 2, 2}, {1, 2}), pooled},
                               {g.tensor({1, 4, 4, 1})}, fb::TransposeConvOptionsT{.stride_w = 2, .stride_h = 2});
    const int32_t resized = g.op(Code::RESIZE_BILINEAR, {grown, g.list({6, 2})}, {g.tensor({1, 6, 2, 1})});
    const int32_t tiles = g.op(Code::SPACE_TO_BATCH_ND, {resized, g.list({2, 2}), g.constant({2, 2}, {0}, Type::INT32)},
                               {g.tensor({4, 3, 1, 1})});
    g.output(g.op(Code::STRIDED_SLICE, {tiles, g.list({1, 0}), g.list({3, 2}), g.list({1, 2})}, {g.tensor({1, 1, 1})},
                  fb::StridedSliceOptionsT{.shrink_axis_mask = 1}));
}

void sparse_spectrum(TfliteGraph& g) {
    const int32_t stored = g.constant({2}, {1, 2}, Type::FLOAT16);
    g[stored].shape = {2, 3};
    fb::SparsityParametersT& sparsity = *(g[stored].sparsity = std::make_unique<fb::SparsityParametersT>());
    sparsity.traversal_order = {0, 1};
    sparsity.dim_metadata.emplace_back(new fb::DimensionMetadataT)->dense_size = 2;
    fb::DimensionMetadataT& columns = *sparsity.dim_metadata.emplace_back(new fb::DimensionMetadataT);
    columns.format = fb::DimensionType::SPARSE_CSR;
    columns.array_segments.Set(fb::Int32VectorT{.values = {0, 1, 2}});
    columns.array_indices.Set(fb::Uint8VectorT{.values = {2, 0}});
    const int32_t weights =
        g.op(Code::DEQUANTIZE, {g.op(Code::DENSIFY, {stored}, {g.tensor({2, 3}, Type::FLOAT16)})}, {g.tensor({2, 3})});
    const int32_t spectrum = g.op(Code::RFFT2D, {g.input({1, 4}), g.list({1, 4})}, {g.tensor({1, 3}, Type::COMPLEX64)});
    const int32_t moved = g.op(Code::SQUEEZE, {spectrum}, {g.tensor({3}, Type::COMPLEX64)});
    g.output(g.op(Code::FULLY_CONNECTED, {g.op(Code::COMPLEX_ABS, {moved}, {g.tensor({3})}), weights, -1},
                  {g.tensor({1, 2})}));
}

void memory(TfliteGraph& g) {
    const int32_t square = g.constant({2, 2}, {0.5, -1, 1});
    const int32_t bias = g.constant({2}, {1});
    const int32_t y = g.op(Code::UNIDIRECTIONAL_SEQUENCE_LSTM,
                           {g.input({1, 3, 2}),
                            square,
                            square,
                            square,
                            square,
                            square,
                            square,
                            square,
                            square,
                            -1,
                            -1,
                            -1,
                            bias,
                            bias,
                            bias,
                            bias,
                            -1,
                            -1,
                            g.variable({1, 2}),
                            g.variable({1, 2})},
                           {g.tensor({1, 3, 2})}, fb::UnidirectionalSequenceLSTMOptionsT{.cell_clip = 1});
    g.op(Code::CALL_ONCE, {}, {}, fb::CallOnceOptionsT{.init_subgraph_index = 1});
    const auto handle = [](TfliteGraph& in) {
        return in.op(Code::VAR_HANDLE, {}, {in.tensor({}, Type::RESOURCE)},
                     fb::VarHandleOptionsT{.shared_name = "total"});
    };
    TfliteGraph start(g.model);
    start.op(Code::ASSIGN_VARIABLE, {handle(start), start.constant({1, 3, 2}, {1})}, {});
    g.op(Code::ASSIGN_VARIABLE,
         {handle(g), g.output(g.op(Code::MUL, {g.op(Code::READ_VARIABLE, {handle(g)}, {g.tensor({1, 3, 2})}), y},
                                   {g.tensor({1, 3, 2})}))},
         {});
}

void control(TfliteGraph& g) {
    TfliteGraph condition(g.model);
    condition.output(condition.op(Code::LESS, {condition.input({1}, Type::INT32), condition.list({2})},
                                  {condition.tensor({1}, Type::BOOL)}));
    condition.input({2});
    TfliteGraph body(g.model);
    body.output(body.op(Code::ADD, {body.input({1}, Type::INT32), body.list({1})}, {body.tensor({1}, Type::INT32)}));
    body.output(body.op(Code::TANH, {body.input({2})}, {body.tensor({2})}));
    const TfliteGraph::Numbers last{g.tensor({1}, Type::INT32), g.tensor({2})};
    g.op(Code::WHILE, {g.list({0}), g.input({2})}, last,
         fb::WhileOptionsT{.cond_subgraph_index = 1, .body_subgraph_index = 2});
    g.op(Code::IF, {g.input({1}, Type::BOOL), last[0], last[1]}, {g.tensor({1}, Type::INT32), g.output(g.tensor({2}))},
         fb::IfOptionsT{.then_subgraph_index = 2, .else_subgraph_index = 2});
}

void detection(TfliteGraph& g) {
    flexbuffers::Builder options;
    options.Map([&] {
        for (const char* key :
             {"max_detections", "num_classes", "max_classes_per_detection", "y_scale", "x_scale", "h_scale", "w_scale"})
            options.Int(key, 1);
        for (const char* key : {"nms_score_threshold", "nms_iou_threshold"}) options.Float(key, 0.5F);
    });
    options.Finish();
    g.custom("TFLite_Detection_PostProcess",
             {g.input({1, 3, 4}), g.input({1, 3, 2}), g.constant({3, 4}, {0.5, 1, 0.25})},
             {g.output(g.tensor({})), g.output(g.tensor({})), g.output(g.tensor({})), g.output(g.tensor({}))},
             options.GetBuffer());
}

std::vector<File> seeds() {
    std::vector<File> files;
    for (const auto write : {quantised_picture, resized_picture, sparse_spectrum, memory, control, detection}) {
        fb::ModelT model;
        TfliteGraph graph(model);
        write(graph);
        files.push_back(test::packed(model));
    }
    return files;
}

template <typename Number>
void mutate_list(std::vector<Number>& list, Random& random) {
    const auto number = static_cast<Number>(random.integer());
    if (list.empty() || random.one_in(6)) {
        list.push_back(number);
    } else if (random.one_in(6)) {
        list.pop_back();
    } else {
        random.pick(list) = number;
    }
}

/// Changes an operator, a connection, a shape, a type or a constant, and leaves the file well-formed.
void mutate_tables(fb::ModelT& model, Random& random) {
    if (model.subgraphs.empty() || model.buffers.empty() || model.operator_codes.empty()) return;
    fb::SubGraphT& graph = *random.pick(model.subgraphs);
    if (graph.operators.empty() || graph.tensors.empty()) return;
    fb::OperatorT& op = *random.pick(graph.operators);
    fb::TensorT& tensor = *random.pick(graph.tensors);
    switch (random.below(10)) {
        case 0:
        case 1:
        case 2:
            random.pick(model.operator_codes)->builtin_code =
                static_cast<Code>(random.below(static_cast<size_t>(Code::RIGHT_SHIFT)));
            return;
        case 3: return mutate_list(op.inputs, random);
        case 4:
            return mutate_list(random.one_in(2) ? op.outputs : random.one_in(2) ? graph.inputs : graph.outputs, random);
        case 5: return mutate_list(tensor.shape, random);
        case 6: return mutate_list(random.pick(model.buffers)->data, random);
        case 7: tensor.type = static_cast<Type>(random.below(20)); return;
        case 8: tensor.is_variable = !tensor.is_variable; return;
        default: tensor.shape_signature = tensor.shape; mutate_list(tensor.shape_signature, random);
    }
}

void mutate(File& file, Random& random, const Scramble& scramble) {
    flatbuffers::Verifier verifier(reinterpret_cast<const uint8_t*>(file.data()), file.size());
    if (random.one_in(3) || file.size() > kMostUnpackedBytes || !fb::VerifyModelBuffer(verifier)) return scramble(file);
    const std::unique_ptr<fb::ModelT> model = fb::UnPackModel(file.data());
    // A union may have a type and no table, which cannot be packed again.
    const auto is_whole = [](const auto& choice) {
        return static_cast<int>(choice.type) == 0 || choice.value != nullptr;
    };
    for (const auto& graph : model->subgraphs) {
        for (const auto& op : graph->operators) {
            if (!is_whole(op->builtin_options) || !is_whole(op->builtin_options_2)) return scramble(file);
        }
        for (const auto& tensor : graph->tensors) {
            if (tensor->sparsity && !std::ranges::all_of(tensor->sparsity->dim_metadata, [&](const auto& level) {
                    return is_whole(level->array_segments) && is_whole(level->array_indices);
                }))
                return scramble(file);
        }
    }
    mutate_tables(*model, random);
    file = test::packed(*model);
}

}  // namespace

Target tflite_target() {
    return {imports, seeds, mutate};
}

}  // namespace tp::fuzz
