#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <sstream>

#include "runtime/ops/table.hpp"
#include "tests/fuzz/harness/checks.hpp"
#include "tests/fuzz/harness/seeds.hpp"
#include "tests/support/networks.hpp"

namespace tp::fuzz {
namespace {

using enum ElementType;
using Kind = ops::AttributeRule::Kind;

// Each line lists operators, then `|`, then words that describe a node. A word is an input of the model (f2x3), a
// constant list (i=1,2), a constant scalar (f:0.5), an omitted input (-), an attribute (axis=1), or the number of
// outputs (>2). A tensor's first letter is its element type, as in kTypes. A line gives a seed for each row of the
// operator table that accepts it, in the newest opset that does.
constexpr std::string_view kSignatures = R"(
Abs Neg Sign Floor Ceil Round Reciprocal Sqrt Exp Log Erf Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh | f2x3
Asinh Acosh Atanh IsNaN IsInf Relu LeakyRelu ThresholdedRelu Elu Selu Celu Sigmoid HardSigmoid Swish | f2x3
HardSwish Softplus Softsign Mish Gelu Shrink Identity Flatten Transpose Shape Size EyeLike NonZero | f2x3
Softmax LogSoftmax Hardmax ArgMin ArgMax LpNormalization RandomUniformLike RandomNormalLike Bernoulli | f2x3
Add Sub Mul Div Pow Sum Min Max Mean Equal Less Greater LessOrEqual GreaterOrEqual PRelu CastLike | f2x3 f3
Add | f2x3 f2 broadcast=1 axis=0
Mod Pow BitwiseAnd BitwiseOr BitwiseXor | i2x3 i=2,3,4
Sum | h2 h2 h2 h2 h2 h2 h2 h2 h2
And Or Xor | b2x3 b3
Not | b2x3
BitwiseNot | n2x3
BitShift | u2x3 u=1 direction=LEFT
BitShift | i2x3 i3 direction=RIGHT
SwiGLU | f2x3 f2x3
Where | b2x3 f3 f:1
Cast BitCast | f2x3 to=6
Clip | f2x3 min=0 max=6
Clip | f2x3 f:0 f:6
Dropout | f2x3 is_test=1 >2
Dropout | f2x3 f:0.5 b:0 >2
Conv ConvTranspose | f1x2x5x5 f2x2x3x3 f2 pads=1,1,1,1 strides=2,1 dilations=1,2
Conv | n1x4x5 n4x2x3 group=2 auto_pad=SAME_UPPER
ConvTranspose | f1x2x3 f2x1x2 group=2 strides=2 output_padding=1 output_shape=6
Col2Im | f1x4x4 i=3,3 i=2,2 strides=1,1 dilations=1,1 pads=0,0,0,0
MatMul | f2x2x3 f3x4
Gemm | f2x3 f4x3 f4 transB=1 alpha=2
MaxPool | f1x2x5x5 kernel_shape=2,3 strides=2,1 pads=0,1,1,0 dilations=1,2 ceil_mode=1 storage_order=1 >2
MaxPool AveragePool LpPool | f1x2x5x5 kernel_shape=2,3 strides=2,1 pads=0,1,1,0
GlobalMaxPool GlobalAveragePool GlobalLpPool MeanVarianceNormalization | f1x2x3x3
BatchNormalization | f2x3x2 f3 f3 f3 f3 is_test=1
BatchNormalization | f2x3x2 f3 f3 f3 f3 training_mode=1 >3
InstanceNormalization | f2x3x2 f3 f3
GroupNormalization | f1x4x2 f2 f2 num_groups=2
GroupNormalization | f1x4x2 f4 f4 num_groups=2
LayerNormalization | f2x3 f3 f3 axis=1 >3
RMSNormalization | f2x3 f3
LRN | f1x4x2 size=3
ReduceSum ReduceProd ReduceMin ReduceMax ReduceMean ReduceL1 ReduceL2 ReduceSumSquare | f2x3 axes=1
ReduceSum ReduceMean ReduceMax ReduceLogSum ReduceLogSumExp | f2x3 i=1 keepdims=0
Upsample | f1x2x3 scales=1,2,1.5 mode=linear
Upsample Resize | f1x2x3 f=1,2,1.5
Resize | f3x4 - - i=6,2 mode=linear coordinate_transformation_mode=align_corners
Resize | u3x4 - f=0.7,2.5 mode=cubic antialias=1 axes=1,0
Resize | f3x4 f=0,0.25,1.5,1 - i=5,3 mode=linear coordinate_transformation_mode=tf_crop_and_resize
Reshape | f2x3 i=0,-1,1
Squeeze Unsqueeze | f1x3 axes=0
Squeeze Unsqueeze | f1x3 i=0
Transpose | f2x3x4 perm=2,0,1
Expand Tile CenterCropPad | f1x3 i=2,3
Concat | f2x3 f2x1 f2x2 f2x0 f2x1 f2x1 f2x1 f2x1 axis=1
Split | f2x3 axis=1 split=1,2 >2
Split | f2x3 i=1,2 axis=1 >2
Split | f5 num_outputs=3 >3
Slice | f4x3 starts=1 ends=3 axes=0
Slice | f4x3 i=3,0 i=0,2 i=0,1 i=-2,1
DepthToSpace SpaceToDepth | f1x4x2x2 blocksize=2
Gather | f4x3 i=0,2
Gather GatherElements GatherND | f4x3 i2x1
Pad | f2x3 pads=1,0,-1,2 mode=reflect
Pad | f2x3 i=1,2 f:1 i=1
Trilu | f3x3 i:1
OneHot | i2x3 i:4 f=0,1
ReverseSequence | f3x2 i2
Scatter ScatterElements | f4 i=2,0 f2
ScatterElements | f4x3 i2x3 f2x3 reduction=add
ScatterND | f4x3 i2x1 f2x3
MaxUnpool | f1x1x2 i1x1x2 i=1,1,5 kernel_shape=2 strides=2
TensorScatter | f2x4x3 f2x2x3 i2 mode=circular
CumSum CumProd | f2x9 i:1 exclusive=1 reverse=1
TopK | f2x5 k=2 >2
TopK | f2x5 i=2 >2
Compress | f3x2 b3 axis=0
Unique | f3x2 axis=0 >4
NonMaxSuppression | f1x3x4 f1x2x3 i=2 f=0.5 f=0
Constant | value=1,2
Constant | value_ints=1,2
ConstantOfShape | i=2,3 value=1
Range | i:0 i:5 i:2
Range | f:1 f:0 f:-0.25
GridSample | f1x2x3x3 f1x2x2x2 padding_mode=reflection
AffineGrid | f1x2x3 i=1,1,2,2
RoiAlign | f1x2x4x4 f2x4 i2 output_height=2 output_width=2 sampling_ratio=1
DeformConv | f1x2x3x3 f2x2x2x2 f1x8x2x2 f2 f1x4x2x2
RNN | f3x1x2 f1x2x2 f1x2x2 activations=Affine activation_alpha=2 >2
GRU | f3x1x2 f2x6x2 f2x6x2 f2x12 n1 direction=bidirectional >2
LSTM | f3x1x2 f1x8x2 f1x8x2 f1x16 - f1x1x2 f1x1x2 f1x6 clip=3 >3
Attention | f1x2x2x3 f1x1x2x3 f1x1x2x3 b2x3 f1x1x1x3 f1x1x1x3 is_causal=1 >4
Attention | f1x2x4 f1x3x2 f1x3x2 - - - i1 q_num_heads=2 kv_num_heads=1 softcap=2
RotaryEmbedding | f1x2x3x4 f5x2 f5x2 i1x3
CausalConvWithState | f1x2x4 f2x1x3 f2 f1x2x2 activation=silu >2
LinearAttention | f1x2x4 f1x2x2 f1x2x3 f1x1x2x3 f1x2x1 f1x2x1 q_num_heads=2 kv_num_heads=1 >2
QuantizeLinear | f2x3 f3 u3
QuantizeLinear | f2x4 f2x2 s2x2 block_size=2
DequantizeLinear | s2x3 f3 s=0,1,2
DynamicQuantizeLinear | f2x3 >3
ConvInteger | u1x2x3x3 u2x2x2x2 u:1 u=1,2
MatMulInteger | u2x3 s3x2 u:1 s:0
QLinearConv | u1x2x3x3 f:0.5 u:1 s2x2x2x2 f=1,2 s=0,0 f:2 u:3 n2
QLinearMatMul | u2x3 f:0.5 u:1 s3x2 f:1 s:0 f:2 u:3
QLinearAdd QLinearMul | u2x3 f:0.5 u:1 u3 f:1 u:0 f:2 u:3
QLinearSigmoid QLinearLeakyRelu QLinearGlobalAveragePool | u1x2x3 f:0.5 u:1 f:2 u:3
QLinearSoftmax | u2x3 f:0.5 u:1 f:2 u:3 opset=13
QLinearAveragePool | u1x4x2 f:0.5 u:1 f:2 u:3 kernel_shape=2 channels_last=1
QLinearConcat | f:2 u:3 u2 f:0.5 u:1 u3 f:1 u:0 axis=0
QLinearWhere | b3 u3 f:0.5 u:1 u3 f:1 u:0 f:2 u:3
QGemm | u2x3 f:0.5 u:1 s3x2 f=1,2 s=0,0 n2 f:2 u:3
MatMulNBits | f2x4 u=1,2,3,4 f4 u=136,119 - f2 K=4 N=2 block_size=2
Einsum | f2x2x3 f3x4 f4 equation=...ij,jk,k->...i
Det | f2x3x3
HannWindow HammingWindow BlackmanWindow | i:5
MelWeightMatrix | i:3 i:8 i:100 f:0 f:50
DFT | f1x6x2 i:4 inverse=1 onesided=1
DFT | f1x66x1
STFT | f1x8x1 i:2 f4 i:4
NegativeLogLikelihoodLoss | f2x3 i2 f3 ignore_index=1
SoftmaxCrossEntropyLoss | f2x3x2 i2x2 >2
RandomUniform RandomNormal | shape=2,3
Multinomial | f2x3 sample_size=2
Affine Scale ScaledTanh ParametricSoftplus FastGelu QuickGelu | f2x3
ImageScaler | f1x2x2x2 scale=2 bias=1,2
Crop | f1x1x4x4 border=1,0,1,2
DynamicSlice | f4x3 i=1 i=3 i=0
SimplifiedLayerNormalization | f2x3 f3 >2
FusedConv | f1x2x3x3 f2x2x1x1 f2 f1x2x3x3 activation=Clip activation_params=0,6
NhwcConv NhwcFusedConv | f1x3x3x2 f2x2x2x2 f2
NhwcMaxPool | u1x3x3x2 kernel_shape=2,2
FusedGemm | f2x3 f3x4 f4 activation=LeakyRelu activation_alpha=0.5
FusedMatMul TransposeMatMul | f3x2x4 f2x5x4 transBatchA=1 transB=1 alpha=2
BiasGelu BiasSplitGelu | f2x4 f4
GemmFastGelu | f2x3 f3x4 f4
BiasAdd | f2x3 f3 f2x3
SkipLayerNormalization SkipSimplifiedLayerNormalization | f1x2x3 f1x2x3 f3 f3
GroupNorm | f1x2x2x4 f4 f4 groups=2 activation=1
SkipGroupNorm | f1x2x2x4 f4 f4 f1x4 f4 groups=2 >2
Attention | f1x2x4 f4x12 f12 n1 f2x1x2x1x2 f1x1x2x3 num_heads=2 unidirectional=1 >2
QAttention | u1x2x4 s4x12 f12 f:1 f12 n1x2 u:1 s12 num_heads=2
MultiHeadAttention | f1x2x4 f1x2x4 f1x2x4 f12 n2 - f1x2x1x2 f1x2x1x2 num_heads=2 >4
MultiHeadAttention | f1x2x2x3x2 num_heads=2
GroupQueryAttention | f1x2x8 - - f1x1x1x2 f1x1x1x2 n1 n:3 f4x1 f4x1 - f1x1x2x3 f2 num_heads=2 kv_num_heads=1 do_rotary=1 >3
RotaryEmbedding | f1x2x4 i1 f4x1 f4x1
EmbedLayerNormalization | n1x2 n1x2 f3x4 f3x4 f2x4 f4 f4 n1x2 >3
QEmbedLayerNormalization | n1x2 - u3x4 u3x4 - u4 u4 - f:1 f:1 - f:1 f:1 u:0 u:0 - u:0 u:0
QLinearConv | u1x3x3x2 f:1 u:0 u2x2x1x1 f:1 u:0 f:2 u:1 channels_last=1
QLinearReduceMean | u2x3 f:1 u:0 f:2 u:1 axes=1
MatMulIntegerToFloat | u2x3 s3x2 f:1 f2 u:1 s2 f2
DynamicQuantizeMatMul | f2x3 s3x2 f2 s2 f2
DynamicQuantizeLSTM | f3x1x2 s1x2x8 s1x2x8 f1x16 - - - - f1 s1 f1x8 s1x8 >3
LSTM | f3x1x2 f1x8x2 f1x8x2 cell_clip=1
MatMulNBits | f2x4 u4 f4 - n4 K=4 N=2 block_size=2
MatMulBnb4 | f2x4 u=1,2,3,4 f2 K=4 N=2 block_size=4 quant_type=1
GatherBlockQuantized | u3x2 i2 f3x2 u3x1 block_size=2
Scaler | f2x3 offset=1 scale=1,2,3
Normalizer Binarizer | f2x3
Imputer | f2x3 imputed_value_floats=1
OneHotEncoder | i3 cats_int64s=0,2
LabelEncoder | i3 keys_int64s=0,2 values_floats=1,2
ArrayFeatureExtractor | f2x3 i=2,0
FeatureVectorizer | f2x3 n2x1 inputdimensions=2,2
LinearRegressor | f2x2 coefficients=1,2 intercepts=1
LinearClassifier | f2x2 coefficients=1,2 classlabels_ints=3,4 post_transform=LOGISTIC >2
SVMRegressor | f2x1 coefficients=1,2 rho=1 n_supports=2 support_vectors=1,2 kernel_type=RBF kernel_params=1,0,2
SVMClassifier | f2x1 coefficients=1,2 rho=1 vectors_per_class=1,1 support_vectors=1,2 classlabels_ints=0,1 >2
SVMClassifier | f1x1 coefficients=1,2 rho=1 vectors_per_class=1,1 support_vectors=1,2 classlabels_ints=0,1 prob_a=1 prob_b=0 >2
TreeEnsembleRegressor | f2x2 nodes_treeids=0,0,0 nodes_nodeids=0,1,2 nodes_featureids=1,0,0 nodes_modes=BRANCH_LT,LEAF,LEAF nodes_values=1,0,0 nodes_truenodeids=1,0,0 nodes_falsenodeids=2,0,0 target_treeids=0,0 target_nodeids=1,2 target_ids=0,0 target_weights=1,2
TreeEnsembleClassifier | f2x2 nodes_treeids=0 nodes_nodeids=0 nodes_featureids=0 nodes_modes=LEAF nodes_values=0 nodes_truenodeids=0 nodes_falsenodeids=0 class_treeids=0 class_nodeids=0 class_ids=0 class_weights=1 classlabels_int64s=0,1 >2
TreeEnsemble | f2x2 tree_roots=0 nodes_featureids=1 nodes_modes=6 nodes_splits=0 membership_values=1,2 nodes_truenodeids=0 nodes_trueleafs=1 nodes_falsenodeids=1 nodes_falseleafs=1 leaf_targetids=0,0 leaf_weights=1,2
)";

constexpr std::array<std::pair<char, ElementType>, 7> kTypes{
    {{'f', Float32}, {'h', Float16}, {'i', Int64}, {'n', Int32}, {'s', Int8}, {'u', Uint8}, {'b', Bool}}};

template <typename T>
std::vector<T> split(std::string text, char separator) {
    std::ranges::replace(text, separator, ' ');
    std::istringstream items(text);
    return {std::istream_iterator<T>(items), std::istream_iterator<T>()};
}

AttributeValue attribute_value(test::ModelBuilder& m, Kind kind, const std::string& text) {
    switch (kind) {
        case Kind::Real: return std::stof(text);
        case Kind::Text: return text;
        case Kind::Tensor: return TensorRef{m.reals(split<double>(text, ','))};
        case Kind::Integers: return split<int64_t>(text, ',');
        case Kind::Reals: return split<float>(text, ',');
        case Kind::Texts: return split<std::string>(text, ',');
        default: return int64_t{std::stoll(text)};
    }
}

TensorIndex operand(test::ModelBuilder& m, const std::string& word, size_t slot) {
    if (word == "-") return m.omitted();
    const ElementType type = std::ranges::find(kTypes, word[0], [](const auto& entry) { return entry.first; })->second;
    if (word[1] != '=' && word[1] != ':')
        return m.input(std::to_string(slot), split<int64_t>(word.substr(1), 'x'), type);
    const std::vector<double> values = split<double>(word.substr(2), ',');
    return m.constant(Array::from_doubles(type, word[1] == '=' ? Shape{std::ssize(values)} : Shape{}, values));
}

/// Builds a model of one node from `words`. Returns nothing if it cannot be lowered.
std::optional<Model> build(const ops::Row& row, int opset, const std::vector<std::string>& words) {
    test::ModelBuilder m(opset);
    std::vector<TensorIndex> inputs;
    std::vector<Attribute> attributes;
    size_t outputs = 1;
    const std::vector<ops::AttributeRule> rules = row.rules();
    for (const std::string& word : words) {
        const std::string name = word.substr(0, word.find('='));
        const auto rule = std::ranges::find(rules, name, &ops::AttributeRule::name);
        if (rule != rules.end()) {
            attributes.push_back({name, attribute_value(m, rule->kind, word.substr(name.size() + 1))});
        } else if (word[0] == '>') {
            outputs = std::stoul(word.substr(1));
        } else if (name == word || (name.size() == 1 && name != "k")) {
            inputs.push_back(operand(m, word, inputs.size()));
        } else {
            return std::nullopt;
        }
    }
    Model model = m.finish(m.op(std::string(row.type), inputs, attributes, outputs));
    model.graphs[0].operators[0].domain = row.domain;
    return lowers(model) ? std::optional(model) : std::nullopt;
}

void add_seeds(const std::string& type, const std::vector<std::string>& words, std::vector<Model>& models) {
    const size_t before = models.size();
    for (const ops::Family& family : ops::families()) {
        for (const ops::Row& row : family.rows) {
            for (int opset = row.type == type ? ops::kNewestOpset : 0; opset >= row.since; --opset) {
                if (ops::find_row(type, opset, row.domain) != &row) continue;
                std::optional<Model> model = build(row, opset, words);
                if (!model) continue;
                models.push_back(std::move(*model));
                break;
            }
        }
    }
    if (models.size() == before)
        throw std::logic_error(fmt::format("no opset takes {} {}", type, fmt::join(words, " ")));
}

}  // namespace

const std::vector<Model>& operator_seeds() {
    static const std::vector<Model> kModels = [] {
        std::vector<Model> models;
        std::istringstream lines{std::string(kSignatures)};
        for (std::string types, words; std::getline(lines, types, '|') && std::getline(lines, words);) {
            for (const std::string& type : split<std::string>(types, ' '))
                add_seeds(type, split<std::string>(words, ' '), models);
        }
        return models;
    }();
    return kModels;
}

}  // namespace tp::fuzz
