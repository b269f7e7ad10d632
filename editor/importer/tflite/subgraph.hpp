#pragma once

#include "editor/importer/edits/graph_writer.hpp"
#include "editor/importer/tflite/file.hpp"

// Converts TFLite's subgraphs to ONNX operators.
//
// TFLite's pictures are NHWC, and ONNX's convolutions take NCHW. So a tensor may be held as it is, as its transpose,
// which is called planar here, or as both. Operators that can work on either follow their inputs, and so a network is
// transposed only where it starts and ends. Planning then removes those transposes too.
namespace tp::importer::tflite {

/// What stands for one of TFLite's tensors.
struct Operand {
    std::optional<TensorIndex> plain;
    std::optional<TensorIndex> planar;
    /// Whether it was computed as planar.
    bool is_planar = false;
    /// A constant is added to the model only when it is read, and in the order of axes that its reader needs.
    std::optional<Weights> weights;
    /// For a complex tensor, `plain` is the real part.
    std::optional<TensorIndex> imaginary;
    /// For the handle of a variable, that variable's name.
    std::optional<std::string> variable;
    std::string name;
};

/// State that lasts from run to run.
struct Variable {
    /// The value that CALL_ONCE gives it. The default is zeros.
    std::optional<Operand> initial;
    std::optional<TensorIndex> input;
    std::optional<TensorIndex> current;
};

/// The name of a variable that is 0 in the first run, and then 1.
constexpr std::string_view kHasRun = "tensorpass/has_run";

/// What all subgraphs of one file share.
struct Conversion {
    const File& file;
    GraphWriter w;
    std::map<std::string, Variable> variables;
    /// How many subgraphs are being converted, and whether one of them is CALL_ONCE's.
    int depth = 0;
    bool initialising = false;

    /// These give an operand in one form or the other.
    TensorIndex plain(Operand& operand);
    TensorIndex planar(Operand& operand);
    /// Gives an operand with its axes in this order. One of a lower rank first gets axes of extent 1 before its own.
    TensorIndex permuted(Operand& operand, const Shape& order);
    /// Gives an operand as a new tensor that is not low-precision, as those must be that pass into or out of a
    /// subgraph.
    TensorIndex real(Operand& operand) { return w.op("Identity", {plain(operand)}); }

    /// Writes a subgraph's operators into the writer's present graph, and gives its outputs.
    std::vector<Operand> convert(int64_t subgraph, std::vector<Operand> inputs);

    /// Gives a variable's present value. If nothing has assigned to it yet, that is a new input, shaped as `like` is.
    TensorIndex read(const std::string& variable, const Tensor& like);
    void assign(const std::string& variable, TensorIndex value);
};

/// Gives the function that converts an operator its inputs and options, and takes its outputs.
class Node {
public:
    Node(Conversion& shared, const fb::SubGraph& subgraph, const fb::Operator& node, std::vector<Operand>& operands);

    Conversion& conversion;
    GraphWriter& w;
    const fb::Operator& op;

    /// Whether in() gives planar tensors, and give() takes them.
    bool is_planar = false;
    /// Sets `is_planar` if one of the first `count` inputs was computed that way.
    void follow_layout(int64_t count = 1);
    /// Converts an axis of TFLite's to that of the present layout.
    int64_t axis(int64_t given) const;

    int64_t input_count() const { return length(op.inputs()); }
    int64_t output_count() const { return length(op.outputs()); }
    bool has(int64_t i) const { return i < input_count() && op.inputs()->Get(i) >= 0; }
    Operand& operand(int64_t i);
    TensorIndex in(int64_t i) { return is_planar ? conversion.planar(operand(i)) : plain(i); }
    TensorIndex plain(int64_t i) { return conversion.plain(operand(i)); }
    TensorIndex permuted(int64_t i, const Shape& order) { return conversion.permuted(operand(i), order); }
    /// Gives an input that is a few integers as a list of int64.
    TensorIndex list(int64_t i);

    /// These give a constant input's values, and refuse any other input.
    Shape integers(int64_t i);
    int64_t integer(int64_t i);
    double real(int64_t i);

    /// Gives an input or output as the file declares it.
    Tensor declared(int64_t i) const;
    Tensor result(int64_t i = 0) const;
    /// Gives an input's declared extents, with -1 for a free one, and refuses any other rank.
    Shape extents(int64_t i, size_t rank) const;
    /// Makes a scalar of the type in which an input's arithmetic is done.
    TensorIndex number_like(int64_t i, double value);

    /// Gives the options, or their defaults if the operator has none of this kind.
    template <typename Options>
    const Options& options() const {
        const bool has_them = op.builtin_options_type() == fb::BuiltinOptionsTraits<Options>::enum_value &&
                              op.builtin_options() != nullptr;
        return *static_cast<const Options*>(has_them ? op.builtin_options() : empty_table());
    }

    /// Sets an output. If the file quantises it, the tensor becomes low-precision.
    void give(TensorIndex tensor, int64_t i = 0);
    void give(const Operand& value, int64_t i = 0);
    /// Sets the first output, after an activation.
    void give(TensorIndex tensor, fb::ActivationFunctionType activation) { give(activated(tensor, activation)); }
    TensorIndex activated(TensorIndex tensor, fb::ActivationFunctionType activation);
    Operand& output(int64_t i = 0);

    /// Assigns to an input that the operator updates in place.
    void set_state(int64_t i, TensorIndex value);

    /// Refuses a use of the operator. `what` completes "it is not supported with".
    [[noreturn]] static void refuse(std::string_view what);

private:
    static const void* empty_table();
    const fb::Tensor& tensor_of(const flatbuffers::Vector<int32_t>* indices, int64_t i) const;
    const Array& constant(int64_t i);

    const fb::SubGraph& subgraph_;
    std::vector<Operand>& operands_;
    /// The tensors from this one on were added for this operator.
    TensorIndex first_new_;
};

/// Makes a tensor that only moves the elements of `source` stay quantised, if that has one scale. Returns `moved`.
TensorIndex quantised_like(Model& model, TensorIndex source, TensorIndex moved);

/// How one of TFLite's operators is converted.
struct Converter {
    std::string_view name;
    void (*convert)(Node&);
};

// Each list is defined in the file of its name, under operators/.
std::span<const Converter> arithmetic_converters();
std::span<const Converter> control_converters();
std::span<const Converter> detection_converters();
std::span<const Converter> layer_converters();
std::span<const Converter> movement_converters();
std::span<const Converter> recurrent_converters();

/// All of them.
const std::map<std::string_view, void (*)(Node&)>& converters();

}  // namespace tp::importer::tflite
