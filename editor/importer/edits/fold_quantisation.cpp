#include "editor/importer/edits/fold_quantisation.hpp"

#include <algorithm>

#include "editor/importer/edits/graph_editing.hpp"
#include "runtime/model/error.hpp"
#include "runtime/model/quantisation.hpp"

namespace tp::importer {
namespace {

using Kind = Quantisation::Kind;

constexpr std::string_view kQuantise = "QuantizeLinear";
constexpr std::string_view kDequantise = "DequantizeLinear";
constexpr int64_t kIdentityOpset = 13;

/// Copying a scale takes far less time than reading and checking one.
constexpr size_t kCopiesPerConversion = 16;

int64_t integer(const Operator& op, std::string_view name, int64_t fallback) {
    const auto* value = std::get_if<int64_t>(op.attribute(name));
    return value != nullptr ? *value : fallback;
}

/// A quantised tensor that an operator reads or writes, and which of the operator's inputs is its scale. The zero point
/// is the input after that.
struct Parameters {
    TensorIndex quantised = 0;
    size_t scale = 0;
    /// The axis that the scales run along, if there are several.
    int64_t axis = 0;
};

std::vector<Parameters> parameters_of(const Operator& op) {
    if (op.outputs.empty() || op.inputs.size() < 2) return {};
    const auto input = [&](size_t i, int64_t axis = 0) {
        return Parameters{op.inputs[std::min(i, op.inputs.size() - 1)], i + 1, axis};
    };
    const auto result = [&](size_t scale, int64_t axis = 0) { return Parameters{op.outputs[0], scale, axis}; };
    if (op.type == kQuantise) return {result(1, integer(op, "axis", 1))};
    if (op.type == kDequantise) return {input(0, integer(op, "axis", 1))};
    if (op.type == "QGemm") return {input(0), input(3, integer(op, "transB", 0) != 0 ? 0 : 1), result(7)};
    if (op.type == "QLinearMatMul") return {input(0, -2), input(3, -1), result(6)};
    if (op.type == "QLinearConv" || op.type == "QLinearAdd" || op.type == "QLinearMul")
        return {input(0), input(3), result(6)};
    if (op.type == "QLinearWhere") return {input(1), input(4), result(7)};
    if (op.type != "QLinearConcat")
        return op.type.starts_with("QLinear") ? std::vector{input(0), result(3)} : std::vector<Parameters>{};
    std::vector all{result(0)};
    for (size_t i = 2; i < op.inputs.size(); i += 3) all.push_back(input(i));
    return all;
}

class Folder {
public:
    Folder(Model& model, const std::vector<KeptOperator>& kept, Expansion& expansion)
        : model_(model), kept_(kept), expansion_(expansion), links_(model) {}

    void run() {
        for (const Graph& graph : model_.graphs) {
            for (const Operator& op : graph.operators) annotate(op);
        }
        bool changed = false;
        for (TensorIndex index = 0; index < model_.tensors.size(); ++index) changed = fold_tensor(index) || changed;
        if (!changed) return;
        // Folding cleared the type of each operator to remove. Constants that nothing reads any more are removed too.
        const Links after(model_);
        for (Graph& graph : model_.graphs) {
            for (Operator& op : graph.operators) {
                const auto is_idle = [&](TensorIndex output) {
                    return after.readers[output].empty() && !after.exposed[output];
                };
                if (after.is(&op, "Constant") && std::ranges::all_of(op.outputs, is_idle)) op.type.clear();
            }
        }
        for (Graph& graph : model_.graphs)
            std::erase_if(graph.operators, [](const Operator& op) { return op.type.empty(); });
        compact(model_);
    }

private:
    bool is_ours(const Operator& op) const {
        return (op.domain.empty() || op.domain == "com.microsoft") &&
               std::ranges::count(kept_, KeptOperator{op.domain, op.type}) == 0;
    }

    bool is_given(const Operator& op, size_t input) const {
        return input < op.inputs.size() && model_.tensors[op.inputs[input]].kind != TensorKind::Empty;
    }

    std::optional<Array> constant_input(const Operator& op, size_t input) const {
        const std::optional<TensorIndex> index = is_given(op, input) ? links_.constant(op.inputs[input]) : std::nullopt;
        if (!index) return std::nullopt;
        charge(element_count(fixed_shape(model_.tensors[*index]).value()));
        return model_.initializer(*index);
    }

    void charge(uint64_t numbers) const { expansion_.spend(numbers * sizeof(float), "its scales and zero points"); }

    /// Returns the tensor with the quantised type, scales and zero points that the operator gives it, or nothing if
    /// those are not known at import.
    std::optional<Tensor> described(const Operator& op, const Parameters& where) const {
        Tensor tensor = model_.tensors[where.quantised];
        charge(tensor.quantisation.scales.size() / kCopiesPerConversion);
        const std::optional<Array> scales = constant_input(op, where.scale);
        const std::optional<Array> zeros = constant_input(op, where.scale + 1);
        if (!scales || !is_float(scales->type) || (!zeros && is_given(op, where.scale + 1))) return std::nullopt;
        const auto stated = static_cast<ElementType>(integer(op, "output_dtype", 0));
        const bool is_source = tensor.kind == TensorKind::Initializer || tensor.kind == TensorKind::Input;
        if (zeros && !is_source) tensor.type = model_.tensors[links_.constant(op.inputs[where.scale + 1]).value()].type;
        if (!zeros && op.type == kQuantise)
            tensor.type = stated != ElementType::Undefined ? stated : ElementType::Uint8;
        const auto is_quantised_type = [](ElementType type) {
            return is_integer(unpacked_type(type)) && element_size(type) <= 4;
        };
        if (!is_quantised_type(tensor.type) || (zeros && !is_quantised_type(zeros->type))) return std::nullopt;

        Quantisation& quantisation = tensor.quantisation = {Kind::PerTensor};
        for (const double scale : scales->reals()) quantisation.scales.push_back(static_cast<float>(scale));
        const std::vector<int64_t> points = zeros ? zeros->integers() : std::vector<int64_t>();
        const bool all_zero =
            std::ranges::count(points, 0) == std::ssize(points) && points.size() == quantisation.scales.size();
        if (!all_zero) quantisation.zero_points.assign(points.begin(), points.end());
        if (points.size() == 1 && !all_zero)
            quantisation.zero_points.resize(scales->count(), quantisation.zero_points.front());
        quantisation.real_type = op.type == kDequantise && is_float(stated) ? stated : scales->type;
        const int64_t block = integer(op, "block_size", 0);
        if (scales->count() != 1 || (block > 0 && scales->shape.size() > 1)) {
            const bool ranked = tensor.shape || where.axis >= 0 || block > 0;
            if (!ranked || (block == 0 && scales->shape.size() > 1)) return std::nullopt;
            const auto rank = static_cast<int64_t>(block > 0      ? scales->shape.size()
                                                   : tensor.shape ? tensor.shape->size()
                                                                  : 0);
            quantisation.kind = block > 0 ? Kind::PerBlock : Kind::PerChannel;
            quantisation.axis = static_cast<int32_t>(
                std::clamp<int64_t>(where.axis < 0 ? where.axis + rank : where.axis, -1, kMaxRank));
            quantisation.block_size = block;
        }
        validate_quantisation(tensor);
        set_real_range(tensor);
        return tensor;
    }

    void annotate(const Operator& op) {
        if (!is_ours(op)) return;
        for (const Parameters& where : parameters_of(op)) {
            std::optional<Tensor> tensor = described(op, where);
            if (!tensor || tensor->kind == TensorKind::Empty ||
                model_.tensors[where.quantised].quantisation.kind != Kind::None)
                continue;
            tensor->quantisation.real_type = ElementType::Undefined;
            model_.tensors[where.quantised] = std::move(*tensor);
        }
    }

    std::optional<Tensor> described_by(const Operator* op, std::string_view type) const {
        if (op == nullptr || op->type != type || !is_ours(*op) || op->outputs.size() != 1 || op->inputs.size() < 2)
            return std::nullopt;
        return described(*op, parameters_of(*op)[0]);
    }

    static void make_identity(Operator& op) {
        op = {op.name, "Identity", "", kIdentityOpset, {op.inputs[0]}, op.outputs};
    }

    /// Removes a DequantizeLinear, so that the readers of its result read the quantised tensor directly. Where they
    /// cannot, it becomes an Identity.
    void fold_reader(Operator& op) {
        const TensorIndex quantised = op.inputs[0];
        const TensorIndex reals = op.outputs[0];
        make_identity(op);
        if (links_.exposed[reals] || model_.tensors[reals].is_low_precision() ||
            model_.tensors[reals].kind == TensorKind::Empty)
            return;
        for (const Links::Use& use : links_.readers[reals]) {
            if (use.slot < use.op->inputs.size()) use.op->inputs[use.slot] = quantised;
        }
        op = {};
    }

    /// Removes a QuantizeLinear, so that the writer of its input writes the quantised tensor directly. Where it cannot,
    /// the operator becomes an Identity.
    void fold_writer(Operator& op) {
        const TensorIndex reals = op.inputs[0];
        const TensorIndex quantised = op.outputs[0];
        Operator* source = links_.writers[reals];
        make_identity(op);
        if (source == nullptr || links_.exposed[reals] || links_.readers[reals].size() != 1 ||
            model_.tensors[reals].is_low_precision() || model_.tensors[reals].kind == TensorKind::Empty ||
            links_.places[reals].graph != links_.places[quantised].graph)
            return;
        source->outputs[links_.places[reals].slot] = quantised;
        links_.writers[quantised] = source;
        links_.places[quantised] = links_.places[reals];
        op = {};
    }

    bool fold_tensor(TensorIndex index) {
        const std::vector<Links::Use>& readers = links_.readers[index];
        Operator* writer = links_.writers[index];
        const std::optional<Tensor> written = described_by(writer, kQuantise);
        const std::optional<Tensor> tensor = readers.empty() ? written : described_by(readers[0].op, kDequantise);
        if (!tensor || links_.crossing[index] || tensor->kind == TensorKind::Empty) return false;
        if (is_nibble(tensor->type) && (links_.exposed[index] || tensor->kind == TensorKind::Input)) return false;
        const auto agrees = [&](const Links::Use& use) {
            return use.slot == 0 && described_by(use.op, kDequantise) == tensor;
        };
        if (!std::ranges::all_of(readers, agrees)) return false;
        for (const Links::Use& use : readers) fold_reader(*use.op);
        // A store to a quantised tensor divides in float32, so an operator that may divide in another type must stay.
        if (written == tensor && tensor->quantisation.real_type == ElementType::Float32 &&
            writer->attribute("precision") == nullptr)
            fold_writer(*writer);
        model_.tensors[index] = *tensor;
        return true;
    }

    Model& model_;
    const std::vector<KeptOperator>& kept_;
    Expansion& expansion_;
    Links links_;
};

}  // namespace

void fold_quantisation(Model& model, const std::vector<KeptOperator>& kept, Expansion& expansion) {
    Folder(model, kept, expansion).run();
}

}  // namespace tp::importer
