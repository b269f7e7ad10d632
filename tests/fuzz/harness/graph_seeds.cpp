#include <google/protobuf/text_format.h>
#include <onnx/defs/parser.h>

#include "tests/fuzz/harness/checks.hpp"
#include "tests/fuzz/harness/seeds.hpp"

namespace tp::fuzz {
namespace {

struct Seed {
    /// The graph, in ONNX's own text syntax.
    const char* graph;
    /// Further fields of the graph that this syntax cannot express, in protobuf's text format.
    const char* more = "";
    int opset = 21;
};

constexpr Seed kSeeds[] = {
    {R"(shapes (float[n, 3] x) => (float[?] y) <int64[1] first = {0}, int64[1] rest = {-1}> {
        shape = Shape(x) rows = Gather(shape, first) target = Concat<axis = 0>(rest, rows)
        z = Reshape(x, target) size = Shape(z) zeros = ConstantOfShape(size) y = Add(z, zeros) })"},
    {R"(counted (float[4] x, float[4, 2] t) => (float[?] y, int64[1] size) <float[2, 2] w = {1, 2, 3, 4}> {
        found = NonZero(x) at = Transpose(found) rows = GatherND(t, at) z = MatMul(rows, w)
        y = Concat<axis = 1>(z, rows) size = Shape(y) })"},
    {R"(branch (float[2] x, bool c) => (float[2] y) {
        sum = ReduceSum<keepdims = 0>(x) big = Cast<to = 9>(sum)
        y = If(big) <then_branch = a () => (float[2] p) { p = Neg(x) }, else_branch = b () => (float[2] q) {
            q = If(c) <then_branch = d () => (float[2] r) { r = Abs(x) },
                       else_branch = e () => (float[2] s) { s = Add(x, x) }> }> })"},
    {R"(loops (float[2] x) => (float[2] y, float[?, 2] all) <int64 n = {3}, bool go = {1}> {
        y, all = Loop(n, go, x) <body = outer (int64 i, bool c, float[2] v) => (bool more, float[2] w, float[2] v) {
            more = Less(i, n)
            w = Loop(i, c, v) <body = inner (int64 j, bool d, float[2] u) => (bool d, float[2] t) { t = Add(u, x) }>
        }> })"},
    {R"(scan (float[2] x, float[2, 3] items) => (float[2] y, float[2, 3] all) {
        y, all = Scan(x, items) <num_scan_inputs = 1, scan_input_axes = [1], scan_input_directions = [1],
            scan_output_axes = [1], scan_output_directions = [1],
            body = step (float[2] sum, float[2] item) => (float[2] next, float[2] next) { next = Add(sum, item) }> })"},
    {R"(batched (float[1, 2] x, float[1, 3, 2] items) => (float[1, 2] y) {})",
     R"(node { op_type: 'Scan' input: ['', 'x', 'items'] output: 'y' attribute { name: 'num_scan_inputs' i: 1 }
        attribute { name: 'body' g { input { name: 'sum' } input { name: 'item' } output { name: 'item' } } } })",
     8},
    {R"(quantised (float[2, 2] x) => (uint8[4] y) <float s = {0.5}, uint8 z = {3}, int8[2, 2] w = {1, 2, 3, 4},
            float[2] scales = {1, 2}, int8[2] zeros = {0, 1}, int64[1] flat = {4}> {
        r = Relu(x) q = QuantizeLinear(r, s, z) d = DequantizeLinear(q, s, z) t = Transpose(d)
        tq = QuantizeLinear(t, s, z) td = DequantizeLinear(tq, s, z) wd = DequantizeLinear<axis = 1>(w, scales, zeros)
        wt = Transpose(wd) p = MatMul(td, wt) f = Reshape(p, flat) y = QuantizeLinear(f, s, z) })"},
    {R"(blocks (float[1, 2] x) => (float[1, 2] y) <float[1, 2] scales = {1, -2}> {
        wd = DequantizeLinear<axis = 0, block_size = 2>(w, scales) y = MatMul(x, wd) })",
     "initializer { name: 'w' data_type: 22 dims: [2, 2] int32_data: [18, 244] }"},
    {R"(functions (float[2] x) => (float[2] y, float[2] same) { y, same = own.Twice<slope = 0.5>(x) }
        <domain: "own", opset_import: ["" : 21, "own" : 1]>
        Twice <slope> (a) => (b, a) { h = own.Leak<slope: float = @slope>(a) b = own.Leak(h) }
        <domain: "own", opset_import: ["" : 21]>
        Leak <slope> (a) => (b) { c = Constant<value = bool {1}>()
            b = If(c) <then_branch = p () => (float[2] l) { l = LeakyRelu<alpha: float = @slope>(a) },
                       else_branch = q () => (float[2] m) { m = Neg(a) }> })"},
    {R"(sequences (float[2, 3] x) => (float[?, ?] y, int64 n) <int64 one = {1}, bool go = {1}> {
        parts = SplitToSequence<axis = 1>(x) fewer = SequenceErase(parts) part = SequenceAt(fewer, one)
        pair = SequenceConstruct(x, part) n = SequenceLength(pair) none = SequenceEmpty()
        all = Loop(n, go, none) <body = b (int64 i, bool c, float s) => (bool c, float t) {
            e = SequenceAt(pair, i) t = SequenceInsert(s, e) }>
        twice = SequenceMap(all) <body = m (float v) => (float w) { w = Add(v, v) }>
        maybe = Optional(twice) has = OptionalHasElement(maybe)
        chosen = If(has) <then_branch = p () => (float l) { l = OptionalGetElement(maybe) },
                          else_branch = q () => (float r) { r = Identity(parts) }>
        y = ConcatFromSequence<axis = 1>(chosen) })"},
    {R"(labels (float[2, 1] x) => (string[2] label, float[2, 2] chances) {
        text, scores = ai.onnx.ml.LinearClassifier<coefficients = [1.0, -1.0], classlabels_strings = ["a", "b"]>(x)
        label = Identity(text) chances = ai.onnx.ml.ZipMap<classlabels_strings = ["a", "b"]>(scores) })"},
    {"stored (float[2, 2] x) => (float[2, 2] y) { e = Cast<to = 1>(outside) y = Sum(x, e, sparse) }",
     R"(initializer { name: 'outside' data_type: 2 dims: 2 data_location: EXTERNAL external_data { key: 'location'
            value: 'data.txt' } external_data { key: 'offset' value: '1' } external_data { key: 'length' value: '2' } }
        sparse_initializer { dims: [2, 2] values { name: 'sparse' data_type: 1 dims: 2 float_data: [5, 6] }
            indices { data_type: 7 dims: [2, 2] int64_data: [0, 1, 1, 1] } })"},
};

}  // namespace

std::vector<File> graph_seeds() {
    std::vector<File> files;
    for (const Seed& seed : kSeeds) {
        const std::string text = fmt::format(
            R"(<ir_version: 8, opset_import: ["" : {}, "own" : 1, "ai.onnx.ml" : 1]> {})", seed.opset, seed.graph);
        onnx::ModelProto proto;
        const onnx::Common::Status status = onnx::OnnxParser::Parse(proto, text.c_str());
        if (!status.IsOK() || !google::protobuf::TextFormat::MergeFromString(seed.more, proto.mutable_graph()))
            throw std::logic_error("a seed does not parse: " + status.ErrorMessage());
        files.push_back(proto.SerializeAsString());
    }
    return files;
}

std::vector<Model> seed_models() {
    std::vector<Model> models = operator_seeds();
    for (const File& file : graph_seeds()) models.push_back(read_model(file));
    return models;
}

}  // namespace tp::fuzz
