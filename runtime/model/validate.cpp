#include "runtime/model/validate.hpp"

#include <algorithm>
#include <unordered_set>

#include "runtime/model/error.hpp"
#include "runtime/model/quantisation.hpp"
#include "runtime/model/scopes.hpp"

namespace tp {
namespace {

template <typename... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
    fail(Fault::BadModel, "the model is inconsistent: {}; export or import it again",
         fmt::format(format, std::forward<Args>(args)...));
}

/// Like element_count(), but an error names the tensor.
int64_t count_elements(const Tensor& tensor, const Shape& shape) {
    try {
        return element_count(shape);
    } catch (const Error& error) {
        fail(error.fault(), "tensor {}: {}", quote(tensor.name), error.what());
    }
}

void check_name(std::string_view name) {
    constexpr size_t kShown = 40;
    if (name.size() <= kMaxNameBytes) return;
    fail(Fault::Unsupported, "the name that starts {} has {} bytes, past the limit of {}; shorten it before export",
         quote(name.substr(0, kShown)), name.size(), kMaxNameBytes);
}

void check_shape(const Tensor& tensor) {
    if (!tensor.shape) return;
    if (tensor.shape->size() > kMaxRank) {
        fail(Fault::Unsupported, "tensor {} has rank {}, past the limit of {}; merge some of its axes before export",
             quote(tensor.name), tensor.shape->size(), kMaxRank);
    }
    for (const Dimension& dimension : *tensor.shape) {
        check_name(dimension.symbol);
        if (dimension.size < Dimension::kFree)
            reject("tensor {} has the extent {}", quote(tensor.name), dimension.size);
    }
}

void check_initializer(const Tensor& tensor, uint64_t blob_size) {
    const std::optional<Shape> shape = fixed_shape(tensor);
    if (!shape) reject("initializer {} has no fixed shape", quote(tensor.name));
    if (tensor.offset > blob_size || tensor.size > blob_size - tensor.offset) {
        reject("initializer {} has {} bytes at offset {}, outside the {} bytes of tensor data", quote(tensor.name),
               tensor.size, tensor.offset, blob_size);
    }
    const int64_t count = count_elements(tensor, *shape);
    const uint64_t expected = is_nibble(tensor.type) ? ceil_div(count, 2) : count * element_size(tensor.type);
    if ((is_supported(tensor.type) || is_nibble(tensor.type)) && tensor.size != expected) {
        reject("initializer {} has {} bytes, but {} {} takes {}", quote(tensor.name), tensor.size,
               to_string(tensor.type), to_string(*shape), expected);
    }
}

void check_tensor(const Tensor& tensor, uint64_t blob_size) {
    check_name(tensor.name);
    if (tensor.kind > TensorKind::Empty) reject("tensor {} is of an unknown kind", quote(tensor.name));
    if (tensor.layout > TensorLayout::Nhwc) reject("tensor {} has an unknown layout", quote(tensor.name));
    const bool needs_type = tensor.kind == TensorKind::Input || tensor.kind == TensorKind::Initializer;
    if (needs_type && tensor.type == ElementType::Undefined) {
        reject("{} {} has no element type", to_string(tensor.kind), quote(tensor.name));
    }
    check_shape(tensor);
    validate_quantisation(tensor);
    const bool is_port = tensor.kind == TensorKind::Input || tensor.kind == TensorKind::Output;
    if (is_port && tensor.is_low_precision() &&
        (is_nibble(tensor.type) || tensor.quantisation.kind == Quantisation::Kind::None))
        reject("the {} {} is stored at low precision as {}", to_string(tensor.kind), quote(tensor.name),
               to_string(tensor.type));
    if (tensor.kind == TensorKind::Initializer) {
        check_initializer(tensor, blob_size);
    } else if (tensor.offset != 0 || tensor.size != 0) {
        reject("{} {} has data, which only an initializer may", to_string(tensor.kind), quote(tensor.name));
    }
}

/// Walks the tree of graphs in running order, tracking which tensors may be read.
class FlowChecker {
public:
    explicit FlowChecker(const Model& model)
        : model_(model), states_(model.tensors.size()), entered_(model.graphs.size()) {}

    void check() {
        check_graph(0, 0);
        if (const auto stray = std::find(entered_.begin(), entered_.end(), false); stray != entered_.end()) {
            reject("subgraph {} belongs to no operator", stray - entered_.begin());
        }
        check_interface();
    }

private:
    enum class State : uint8_t { Unwritten, Visible, OutOfScope };

    const Tensor& row(TensorIndex index) const {
        if (index >= model_.tensors.size()) {
            reject("it refers to tensor {} in a table of {}", index, model_.tensors.size());
        }
        return model_.tensors[index];
    }

    bool readable(TensorIndex index) const {
        return row(index).kind == TensorKind::Initializer || states_[index] == State::Visible;
    }

    void define(TensorIndex index, std::vector<TensorIndex>& scope) {
        if (states_[index] != State::Unwritten) reject("tensor {} is written twice", quote(row(index).name));
        states_[index] = State::Visible;
        scope.push_back(index);
    }

    void check_graph(uint32_t index, int depth) {
        if (index >= model_.graphs.size()) reject("it refers to graph {} of {}", index, model_.graphs.size());
        if (entered_[index]) reject("graph {} is used twice, or inside itself", index);
        if (depth > kMaxGraphDepth) {
            fail(Fault::Unsupported, "subgraphs nest past the limit of {}; flatten the model's control flow",
                 kMaxGraphDepth);
        }
        entered_[index] = true;
        const Graph& graph = model_.graphs[index];
        std::vector<TensorIndex> scope;
        for (const TensorIndex input : graph.inputs) {
            if (row(input).kind != (depth == 0 ? TensorKind::Input : TensorKind::Intermediate)) {
                reject("graph {} takes the {} tensor {} as an input", quote(graph.name), to_string(row(input).kind),
                       quote(row(input).name));
            }
            define(input, scope);
        }
        for (const Operator& op : graph.operators) check_operator(op, depth, scope);
        for (const TensorIndex output : graph.outputs) {
            if (!readable(output)) reject("nothing writes the output {}", quote(row(output).name));
        }
        for (const TensorIndex local : scope) states_[local] = State::OutOfScope;
    }

    void check_operator(const Operator& op, int depth, std::vector<TensorIndex>& scope) {
        for (const std::string* name : {&op.name, &op.type, &op.domain}) check_name(*name);
        if (op.type.empty()) reject("operator {} has no type", quote(op.name));
        if (op.attributes.size() > kMaxNodeAttributes) {
            fail(Fault::Unsupported, "{} has {} attributes, past the limit of {}; make some of them inputs",
                 describe(model_, op), op.attributes.size(), kMaxNodeAttributes);
        }
        for (const TensorIndex input : op.inputs) {
            if (row(input).kind != TensorKind::Empty && !readable(input)) {
                reject("{} reads {}, which nothing in scope writes before it", describe(model_, op),
                       quote(row(input).name));
            }
        }
        std::unordered_set<std::string_view> names;
        for (const Attribute& attribute : op.attributes) {
            if (!names.insert(attribute.name).second) {
                reject("{} has the attribute {} twice", describe(model_, op), quote(attribute.name));
            }
            std::visit([&](const auto& value) { check_value(value, op, depth); }, attribute.value);
        }
        for (const TensorIndex output : op.outputs) {
            const TensorKind kind = row(output).kind;
            if (kind == TensorKind::Empty) continue;
            if (kind == TensorKind::Input || kind == TensorKind::Initializer) {
                reject("{} writes the {} {}", describe(model_, op), to_string(kind), quote(row(output).name));
            }
            define(output, scope);
        }
    }

    template <typename T>
    void check_value(const T& value, const Operator& op, int depth) {
        if constexpr (std::is_same_v<T, GraphRef>) {
            check_graph(value.index, depth + 1);
        } else if constexpr (std::is_same_v<T, TensorRef>) {
            if (row(value.index).kind != TensorKind::Initializer) {
                reject("{} has a tensor attribute with no data", describe(model_, op));
            }
        } else if constexpr (std::is_same_v<T, std::vector<GraphRef>> || std::is_same_v<T, std::vector<TensorRef>>) {
            for (const auto& item : value) check_value(item, op, depth);
        }
    }

    /// Checks that the tensors of the kinds Input and Output agree with the main graph's lists.
    void check_interface() const {
        std::vector<bool> listed(model_.tensors.size());
        std::unordered_set<std::string_view> names;
        for (const TensorIndex input : model_.main().inputs) {
            if (!names.insert(row(input).name).second) reject("two inputs are named {}", quote(row(input).name));
            listed[input] = true;
        }
        for (const TensorIndex output : model_.main().outputs) {
            if (row(output).kind == TensorKind::Intermediate) {
                reject("the output {} is marked as an intermediate", quote(row(output).name));
            }
            listed[output] = true;
        }
        for (size_t index = 0; index < listed.size(); ++index) {
            const Tensor& tensor = model_.tensors[index];
            if ((tensor.kind == TensorKind::Input || tensor.kind == TensorKind::Output) && !listed[index]) {
                reject("the main graph does not list the {} {}", to_string(tensor.kind), quote(tensor.name));
            }
        }
    }

    const Model& model_;
    std::vector<State> states_;
    std::vector<bool> entered_;
};

}  // namespace

void validate(const Model& model) {
    if (model.graphs.empty()) reject("it has no graph");
    uint64_t data_size = 0;
    for (const Tensor& tensor : model.tensors) {
        check_tensor(tensor, model.blob.size());
        // Overlapping initializers would let a small file fill the memory, so their total size is limited.
        data_size += tensor.size;
        if (data_size > model.blob.size())
            reject("its initializers take more than the {} bytes of tensor data", model.blob.size());
    }
    FlowChecker(model).check();
    const std::vector<bool> crossing = tensors_crossing(model);
    for (size_t i = 0; i < crossing.size(); ++i) {
        if (crossing[i] && model.tensors[i].is_low_precision())
            reject("the low-precision tensor {} passes into or out of a subgraph", quote(model.tensors[i].name));
    }
    try {
        validate_settings(model);
    } catch (const Error& error) {
        reject("{}", error.what());
    }
}

}  // namespace tp
