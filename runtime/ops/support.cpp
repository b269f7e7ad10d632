#include "runtime/ops/support.hpp"

#include <algorithm>
#include <map>

#include "runtime/model/quantisation.hpp"
#include "runtime/ops/table.hpp"

namespace tp::ops {
namespace {

using Kind = AttributeRule::Kind;

/// The most nodes that are named for one reason, so that the report stays readable for a large model.
constexpr size_t kNodesPerReason = 8;

/// Returns a description of the expected kind if the value is of another kind, and otherwise null.
const char* wrong_kind(Kind kind, const AttributeValue& value) {
    switch (kind) {
        case Kind::Real: return std::holds_alternative<float>(value) ? nullptr : "a float";
        case Kind::Text: return std::holds_alternative<std::string>(value) ? nullptr : "a string";
        case Kind::Tensor: return std::holds_alternative<TensorRef>(value) ? nullptr : "a tensor";
        case Kind::Integers: return std::holds_alternative<Shape>(value) ? nullptr : "a list of integers";
        case Kind::Reals: return std::holds_alternative<std::vector<float>>(value) ? nullptr : "a list of floats";
        case Kind::Texts:
            return std::holds_alternative<std::vector<std::string>>(value) ? nullptr : "a list of strings";
        case Kind::Graph: return std::holds_alternative<GraphRef>(value) ? nullptr : "a graph";
        default: return std::holds_alternative<int64_t>(value) ? nullptr : "an integer";
    }
}

bool is_choice(std::string_view choices, std::string_view value) {
    for (size_t begin = 0; begin < choices.size();) {
        const size_t end = std::min(choices.find('|', begin), choices.size());
        if (choices.substr(begin, end - begin) == value) return true;
        begin = end + 1;
    }
    return false;
}

std::string count_text(Count count) {
    if (count.most == kUnlimited) return fmt::format("at least {}", count.least);
    return count.least == count.most ? std::to_string(count.least) : fmt::format("{} to {}", count.least, count.most);
}

/// Says what the user can do about an operator that has no row.
std::string advice_for(const Operator& op) {
    constexpr std::array kOnText{"StringNormalizer", "StringSplit",     "StringConcat",
                                 "RegexFullMatch",   "TfIdfVectorizer", "Tokenizer",
                                 "CategoryMapper",   "DictVectorizer",  "CastMap"};
    if (op.domain == "com.microsoft.nchwc" || op.domain == "com.ms.internal.nhwc")
        return "ONNX Runtime wrote it for one processor, so save the model at the level ORT_ENABLE_EXTENDED or lower";
    if (op.type == "EPContext") return "it holds code for another runtime, so use the model that it was compiled from";
    if (op.type == "edgetpu-custom-op")
        return "it holds code for an Edge TPU, so use the model that it was compiled from";
    if (op.type.ends_with("BeamSearch") || op.type == "GreedySearch" || op.type == "Sampling")
        return "import the decoder by itself, with --state for its cache";
    if (std::ranges::count(kOnText, op.type) > 0) return "it works on text or maps, so do that step in the game";
    return fmt::format(
        "choose outputs before it with --outputs, or register it in the game and import with --custom-op {}",
        printable(op.domain.empty() ? op.type : op.domain + ":" + op.type));
}

class OperatorCheck {
public:
    OperatorCheck(const Model& model, const Operator& op, std::vector<Refusal>& found)
        : model_(model), op_(op), found_(found) {}

    void run() {
        if (is_kept(model_, op_)) return;
        const Row* row = find_row(op_.type, op_.version, op_.domain);
        if (find_row(op_.type, kNewestOpset, op_.domain) == nullptr) {
            refuse("the operator is not supported; " + advice_for(op_));
        } else if (op_.version > kNewestOpset) {
            refuse(fmt::format("opset {} is newer than the newest supported; export it in opset {} or earlier",
                               op_.version, kNewestOpset));
        } else if (row == nullptr) {
            int64_t first = 1;
            while (find_row(op_.type, first, op_.domain) == nullptr) ++first;
            refuse(fmt::format("opset {} is too old for this operator; export it in opset {} or later", op_.version,
                               first));
        } else {
            check_count("input", op_.inputs, row->inputs);
            check_count("output", op_.outputs, row->outputs);
            check_attributes(*row);
        }
    }

private:
    void refuse(const std::string& reason) {
        const std::string type = op_.domain.empty() ? op_.type : op_.domain + "." + op_.type;
        found_.push_back({&op_, printable(type) + ": " + reason});
    }

    void check_count(const char* what, const std::vector<TensorIndex>& tensors, Count allowed) {
        const auto omitted = [&](int64_t i) { return model_.tensors[tensors[i]].kind == TensorKind::Empty; };
        auto count = static_cast<int64_t>(tensors.size());
        while (count > 0 && omitted(count - 1)) --count;
        if (count < allowed.least || count > allowed.most) {
            refuse(fmt::format("it has {} {}(s), but takes {}", count, what, count_text(allowed)));
            return;
        }
        for (int i = 0; i < allowed.least; ++i) {
            if (omitted(i)) refuse(fmt::format("its {} {} is omitted, but is required", what, i));
        }
    }

    bool applies(const AttributeRule& rule) const { return rule.first <= op_.version && op_.version <= rule.last; }

    void check_attributes(const Row& row) {
        const std::vector<AttributeRule> rules = row.rules();
        for (const Attribute& attribute : op_.attributes) {
            const auto rule = std::ranges::find_if(rules, [&](const AttributeRule& candidate) {
                return candidate.name == attribute.name && applies(candidate);
            });
            if (rule == rules.end()) {
                refuse(
                    fmt::format("the attribute {} is not supported in opset {}", quote(attribute.name), op_.version));
            } else {
                check_value(*rule, attribute.value);
            }
        }
        for (const AttributeRule& rule : rules) {
            if (rule.is_required && applies(rule) && op_.attribute(rule.name) == nullptr) {
                refuse(fmt::format("the attribute '{}' is missing", rule.name));
            }
        }
    }

    void check_value(const AttributeRule& rule, const AttributeValue& value) {
        if (const char* expected = wrong_kind(rule.kind, value)) {
            refuse(fmt::format("the attribute '{}' must be {}", rule.name, expected));
        } else if (rule.kind == Kind::Tensor) {
            const Tensor& tensor = model_.tensors[std::get<TensorRef>(value).index];
            if (!tensor.is_low_precision()) check_type(rule, tensor.type);
        } else if (rule.kind == Kind::ElementType) {
            const auto type = static_cast<ElementType>(std::clamp<int64_t>(std::get<int64_t>(value), 0, INT32_MAX));
            if (type != ElementType::Bfloat16 || op_.type == "BitCast") check_type(rule, type);
        } else if (!rule.choices.empty()) {
            const std::string text =
                rule.kind == Kind::Text ? std::get<std::string>(value) : std::to_string(std::get<int64_t>(value));
            if (is_choice(rule.choices, text) || (text.empty() && rule.may_be_empty)) return;
            refuse(fmt::format("the attribute '{}' is {}, but only {} is supported", rule.name, quote(text),
                               rule.choices));
        }
    }

    void check_type(const AttributeRule& rule, ElementType type) {
        if (is_supported(type)) return;
        refuse(fmt::format("the element type {} of the attribute '{}' is not supported", to_string(type), rule.name));
    }

    const Model& model_;
    const Operator& op_;
    std::vector<Refusal>& found_;
};

/// Checks the types of the inputs, and of the initializers that are read. Other tensors' declared types are only hints,
/// and an unread initializer does no harm.
void check_tensors(const Model& model, std::vector<Refusal>& found) {
    std::vector<bool> read(model.tensors.size());
    for (const Graph& graph : model.graphs) {
        for (const TensorIndex index : graph.outputs) read[index] = true;
        for (const Operator& op : graph.operators) {
            const bool takes_nibbles =
                op.type == "GatherBlockQuantized" && op.domain == kMicrosoft && !is_kept(model, op);
            for (const TensorIndex index : op.inputs)
                read[index] = read[index] || !(takes_nibbles && is_nibble(model.tensors[index].type));
        }
    }
    for (size_t i = 0; i < model.tensors.size(); ++i) {
        const Tensor& tensor = model.tensors[i];
        const bool matters = tensor.kind == TensorKind::Input || (tensor.kind == TensorKind::Initializer && read[i]);
        if (!matters || is_supported(tensor.type) || tensor.is_low_precision()) continue;
        found.push_back(
            {nullptr,
             fmt::format("the {} {} has the element type {}, which is not supported; export it with {}",
                         to_string(tensor.kind), quote(tensor.name), to_string(tensor.type),
                         to_string(tensor.type) == "string" ? "numbers in place of text"
                                                            : "floats of 16 bits or more, or integers of 8 or more")});
    }
}

std::string node_list(const Model& model, const std::vector<const Operator*>& nodes) {
    std::string text;
    for (size_t i = 0; i < std::min(nodes.size(), kNodesPerReason); ++i) {
        text += (i == 0 ? " (" : ", ") + describe(model, *nodes[i]);
    }
    if (nodes.size() > kNodesPerReason) text += fmt::format(" and {} more", nodes.size() - kNodesPerReason);
    return nodes.empty() ? text : text + ")";
}

}  // namespace

std::vector<Refusal> find_unsupported(const Model& model) {
    std::vector<Refusal> found;
    for (const Graph& graph : model.graphs) {
        for (const Operator& op : graph.operators) OperatorCheck(model, op, found).run();
    }
    check_tensors(model, found);
    return found;
}

void require_supported(const Model& model) {
    std::map<std::string, std::vector<const Operator*>> by_reason;
    for (const Refusal& refusal : find_unsupported(model)) {
        std::vector<const Operator*>& nodes = by_reason[refusal.reason];
        if (refusal.op != nullptr) nodes.push_back(refusal.op);
    }
    if (by_reason.empty()) return;
    std::string lines;
    for (const auto& [reason, nodes] : by_reason) lines += "\n  " + reason + node_list(model, nodes);
    fail(Fault::Unsupported, "the model cannot run because of the following:{}", lines);
}

}  // namespace tp::ops
