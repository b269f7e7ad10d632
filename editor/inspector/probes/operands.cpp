#include "operands.hpp"

#include <algorithm>

#include "../support/text.hpp"

namespace tp::inspector {
namespace {

struct Roles {
    /// Both of these are lists of words.
    std::string_view types;
    std::string_view names;
    /// The last opset in which the inputs have these names.
    int64_t until = INT64_MAX;
};

/// From ONNX's definitions. The first row that matches counts.
constexpr Roles kOnnxRoles[] = {
    {"Add And BitwiseAnd BitwiseOr BitwiseXor Div Equal Gemm Greater GreaterOrEqual Less LessOrEqual MatMul Mod Mul Or "
     "Sub SwiGLU Xor",
     "A B C"},
    {"AffineGrid", "theta size"},
    {"Attention", "Q K V attn_mask past_key past_value nonpad_kv_seqlen"},
    {"BatchNormalization", "X scale B mean var"},
    {"BitShift Pow", "X Y"},
    {"CastLike", "input target_type"},
    {"CausalConvWithState", "input weight bias past_state"},
    {"CenterCropPad", "input_data shape"},
    {"Clip", "input min max"},
    {"Col2Im", "input image_shape block_shape"},
    {"Compress", "input condition"},
    {"Conv ConvTranspose", "X W B"},
    {"ConvInteger", "x w x_zero_point w_zero_point"},
    {"CumProd CumSum", "x axis"},
    {"DFT", "input dft_length axis"},
    {"DeformConv", "X W offset B mask"},
    {"DequantizeLinear", "x x_scale x_zero_point"},
    {"Dropout", "data ratio training_mode"},
    {"Expand", "input shape"},
    {"GRU LSTM RNN", "X W R B sequence_lens initial_h initial_c P"},
    {"Gather GatherElements GatherND Scatter ScatterElements ScatterND", "data indices updates"},
    {"GridSample", "X grid"},
    {"GroupNormalization RMSNormalization SimplifiedLayerNormalization", "X scale bias"},
    {"If", "cond"},
    {"InstanceNormalization", "input scale B"},
    {"LayerNormalization", "X Scale B"},
    {"LinearAttention", "query key value past_state decay beta"},
    {"Loop", "M cond"},
    {"MatMulInteger", "A B a_zero_point b_zero_point"},
    {"MaxUnpool", "X I output_shape"},
    {"MelWeightMatrix", "num_mel_bins dft_length sample_rate lower_edge_hertz upper_edge_hertz"},
    {"NegativeLogLikelihoodLoss", "input target weight"},
    {"NonMaxSuppression", "boxes scores max_output_boxes_per_class iou_threshold score_threshold"},
    {"OneHot", "indices depth values"},
    {"PRelu", "X slope"},
    {"Pad", "data pads constant_value axes"},
    {"QLinearConv", "x x_scale x_zero_point w w_scale w_zero_point y_scale y_zero_point B"},
    {"QLinearMatMul", "a a_scale a_zero_point b b_scale b_zero_point y_scale y_zero_point"},
    {"QuantizeLinear", "x y_scale y_zero_point"},
    {"Range", "start limit delta"},
    {"ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum "
     "ReduceSumSquare Squeeze Unsqueeze",
     "data axes"},
    {"Reshape", "data shape"},
    {"Resize", "X scales", 10},
    {"Resize", "X roi scales sizes"},
    {"ReverseSequence", "input sequence_lens"},
    {"RoiAlign", "X rois batch_indices"},
    {"RotaryEmbedding", "X cos_cache sin_cache position_ids"},
    {"STFT", "signal frame_step window frame_length"},
    {"Slice", "data starts ends axes steps"},
    {"SoftmaxCrossEntropyLoss", "scores labels weights"},
    {"Split", "input split"},
    {"TensorScatter", "past_cache update write_indices"},
    {"Tile", "input tiles axis", 5},
    {"Tile", "input repeats"},
    {"TopK", "X K"},
    {"Trilu", "input k"},
    {"Upsample", "X scales"},
    {"Where", "condition X Y"}};

/// From ONNX Runtime's definitions.
constexpr Roles kMicrosoftRoles[] = {
    {"Attention", "input weights bias mask_index past attention_bias past_sequence_length"},
    {"BiasAdd BiasSplitGelu FastGelu", "X bias skip"},
    {"BiasGelu FusedGemm FusedMatMul TransposeMatMul", "A B C"},
    {"DequantizeLinear", "x x_scale x_zero_point"},
    {"DynamicQuantizeMatMul", "A B b_scale b_zero_point bias"},
    {"EmbedLayerNormalization",
     "input_ids segment_ids word_embedding position_embedding segment_embedding gamma beta mask position_ids"},
    {"FusedConv NhwcConv NhwcFusedConv", "X W B Z"},
    {"GatherBlockQuantized", "data indices scales zero_points"},
    {"GemmFastGelu", "X W bias"},
    {"GroupNorm SkipGroupNorm", "X gamma beta skip bias"},
    {"GroupQueryAttention",
     "query key value past_key past_value seqlens_k total_sequence_length cos_cache sin_cache position_ids "
     "attention_bias head_sink"},
    {"MatMulBnb4", "A B absmax"},
    {"MatMulIntegerToFloat", "A B a_scale b_scale a_zero_point b_zero_point bias"},
    {"MatMulNBits", "A B scales zero_points g_idx bias"},
    {"MultiHeadAttention",
     "query key value bias key_padding_mask attention_bias past_key past_value past_sequence_length cache_indirection"},
    {"QAttention", "input weight bias input_scale weight_scale mask_index input_zero_point weight_zero_point past"},
    {"QEmbedLayerNormalization",
     "input_ids segment_ids word_embedding_quant position_embedding_quant segment_embedding gamma_quant beta_quant "
     "mask word_embedding_scale position_embedding_scale segment_embedding_scale gamma_scale beta_scale "
     "word_embedding_zero_point position_embedding_zero_point segment_embedding_zero_point gamma_zero_point "
     "beta_zero_point"},
    {"QGemm", "A a_scale a_zero_point B b_scale b_zero_point C y_scale y_zero_point"},
    {"QLinearAdd QLinearMul", "A A_scale A_zero_point B B_scale B_zero_point C_scale C_zero_point"},
    {"QLinearAveragePool QLinearGlobalAveragePool QLinearSoftmax", "X x_scale x_zero_point y_scale y_zero_point"},
    {"QLinearConcat", "Y_scale Y_zero_point"},
    {"QLinearConv", "x x_scale x_zero_point w w_scale w_zero_point y_scale y_zero_point B"},
    {"QLinearLeakyRelu QLinearSigmoid", "X X_scale X_zero_point Y_scale Y_zero_point"},
    {"QLinearReduceMean", "data data_scale data_zero_point reduced_scale reduced_zero_point"},
    {"QLinearWhere", "condition X x_scale x_zero_point Y y_scale y_zero_point z_scale z_zero_point"},
    {"QuantizeLinear", "x y_scale y_zero_point"},
    {"RotaryEmbedding", "input position_ids cos_cache sin_cache"},
    {"SkipLayerNormalization", "input skip gamma beta bias"},
    {"SkipSimplifiedLayerNormalization", "input skip gamma bias"}};

/// Takes the first word off a list.
std::string_view next_word(std::string_view& words) {
    const std::string_view word = words.substr(0, words.find(' '));
    words.remove_prefix(std::min(word.size() + 1, words.size()));
    return word;
}

}  // namespace

std::string_view role_of(const tp_operator_view& op, uint32_t input) {
    const std::string_view domain = op.domain;
    if (!domain.empty() && domain != "com.microsoft") return "";
    for (Roles row : domain.empty() ? std::span<const Roles>(kOnnxRoles) : kMicrosoftRoles) {
        while (!row.types.empty() && op.version <= row.until) {
            if (next_word(row.types) != op.type) continue;
            for (uint32_t i = 0; i < input && !row.names.empty(); ++i) next_word(row.names);
            return next_word(row.names);
        }
    }
    return "";
}

std::vector<int> reads_of(const Catalogue& catalogue, const tp_operator_view& op) {
    std::vector<int> reads;
    for (const uint32_t input : items(op.inputs)) reads.push_back(catalogue.facts[input].source);
    for (const tp_attribute_view& attribute : attributes(op)) {
        for (const uint32_t index : items(attribute.graphs)) {
            const auto take = [&](int tensor) {
                const int source = catalogue.facts[tensor].source;
                if (catalogue.facts[source].graph != static_cast<int>(index)) reads.push_back(source);
            };
            const tp_graph_view& graph = catalogue.graphs[index];
            for (const uint32_t output : items(graph.outputs)) take(static_cast<int>(output));
            for (const tp_operator_view& child :
                 catalogue.operators.subspan(graph.first_operator, graph.operator_count)) {
                for (const int tensor : reads_of(catalogue, child)) take(tensor);
            }
        }
    }
    return reads;
}

int stored_as(const Catalogue& catalogue, int tensor) {
    const int source = catalogue.facts[tensor].source;
    if (catalogue.tensors[source].kind == TP_KIND_INITIALIZER) return source;
    if (catalogue.facts[source].producer < 0) return -1;
    const tp_operator_view& op = catalogue.operators[catalogue.facts[source].producer];
    const bool plain = op.type == std::string_view("Constant") && *op.domain == '\0' && *op.unsupported == '\0' &&
                       op.attribute_count == 1 && op.attributes->tensors.count == 1;
    return plain ? static_cast<int>(op.attributes->tensors.data[0]) : -1;
}

bool is_heavy(std::string_view type) {
    return contains(type, "Conv") || contains(type, "MatMul") || contains(type, "Gemm");
}

bool is_hidden(const Catalogue& catalogue, int op) {
    const tp_indices& outputs = catalogue.operators[op].outputs;
    if (outputs.count != 1) return false;
    const int output = static_cast<int>(outputs.data[0]);
    return catalogue.facts[output].source != output || stored_as(catalogue, output) >= 0;
}

std::string small_values(const Catalogue& catalogue, int tensor, int64_t most) {
    const int stored = stored_as(catalogue, tensor);
    if (stored < 0 || catalogue.tensors[stored].has_levels) return "";
    const Values values = Values::of(catalogue.tensors[stored].array);
    if (type_size(values.type) == 0 || values.shape.size() > 1 || values.count() > most) return "";
    std::string text;
    for (int64_t i = 0; i < values.count(); ++i) {
        const bool is_end = values.type == TP_INT64 && values.at(i) >= 0x1p63;
        text += i > 0 ? ", " : "";
        text += is_real(values.type) ? sprint("%.4g", values.at(i)) : is_end ? "INT64_MAX" : values.text(i);
    }
    return values.shape.empty() ? text : "[" + text + "]";
}

}  // namespace tp::inspector
