#pragma once

#include <array>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/ops/call.hpp"

// The operator table. Each row says, as data, what an operator accepts, and names the function that lowers it.
namespace tp::ops {

/// The newest version of ONNX's own operator set that is supported.
constexpr int kNewestOpset = 28;

constexpr int kUnlimited = std::numeric_limits<int>::max();

/// Describes one attribute that an operator accepts. The functions in `attr` make these.
struct AttributeRule {
    /// An attribute of the kind ElementType is an integer that names a supported type.
    enum class Kind : uint8_t { Integer, Real, Text, Tensor, Integers, Reals, Texts, Graph, ElementType };

    std::string_view name;
    Kind kind = Kind::Integer;
    /// The supported values of a Text or Integer attribute, separated by '|'. If it is empty, any value is allowed.
    std::string_view choices;
    /// The first and the last opset that have the attribute.
    int first = 1;
    int last = kNewestOpset;
    bool is_required = false;
    /// If true, an empty Text means the default, as it does in ONNX Runtime.
    bool may_be_empty = false;

    constexpr AttributeRule from(int opset) const {
        return {name, kind, choices, opset, last, is_required, may_be_empty};
    }
    constexpr AttributeRule before(int opset) const {
        return {name, kind, choices, first, opset - 1, is_required, may_be_empty};
    }
    constexpr AttributeRule required() const { return {name, kind, choices, first, last, true, may_be_empty}; }
    constexpr AttributeRule or_empty() const { return {name, kind, choices, first, last, is_required, true}; }
};

namespace attr {

constexpr AttributeRule integer(std::string_view name, std::string_view choices = {}) {
    return {name, AttributeRule::Kind::Integer, choices};
}
constexpr AttributeRule flag(std::string_view name) {
    return integer(name, "0|1");
}
constexpr AttributeRule real(std::string_view name) {
    return {name, AttributeRule::Kind::Real};
}
constexpr AttributeRule text(std::string_view name, std::string_view choices = {}) {
    return {name, AttributeRule::Kind::Text, choices};
}
constexpr AttributeRule tensor(std::string_view name) {
    return {name, AttributeRule::Kind::Tensor};
}
constexpr AttributeRule integers(std::string_view name) {
    return {name, AttributeRule::Kind::Integers};
}
constexpr AttributeRule reals(std::string_view name) {
    return {name, AttributeRule::Kind::Reals};
}
constexpr AttributeRule texts(std::string_view name) {
    return {name, AttributeRule::Kind::Texts};
}
constexpr AttributeRule graph(std::string_view name) {
    return {name, AttributeRule::Kind::Graph};
}
constexpr AttributeRule element_type(std::string_view name) {
    return {name, AttributeRule::Kind::ElementType};
}

}  // namespace attr

/// How many inputs or outputs an operator may have, not counting omitted ones at the end.
struct Count {
    int least;
    int most;

    constexpr Count(int exactly) : least(exactly), most(exactly) {}
    constexpr Count(int from, int to) : least(from), most(to) {}
};

/// One operator's definition. It applies from the opset `since` until a later row of the same type replaces it.
struct Row {
    std::string_view type;
    int since;
    Count inputs;
    Count outputs;
    /// Lowers the operator. It returns the first output, and passes any others to Call::set_output().
    Value (*lower)(Call&);
    /// The attributes that the operator accepts. Unused entries have no name.
    std::array<AttributeRule, 9> attributes{};
    /// Empty for ONNX's own operators.
    std::string_view domain{};  // NOLINT(readability-redundant-member-init): it lets rows leave this out.
    /// Further attributes, for an operator that has too many for `attributes`.
    std::span<const AttributeRule> more_attributes{};  // NOLINT(readability-redundant-member-init)

    /// All the attributes that the operator accepts in any opset.
    std::vector<AttributeRule> rules() const;
};

constexpr std::string_view kMicrosoft = "com.microsoft";
constexpr std::string_view kMachineLearning = "ai.onnx.ml";

/// A group of related operators, which is one section of the manual's list of operators.
struct Family {
    std::string_view name;
    std::span<const Row> rows;
};

// Each family is defined in the file of its name, in the folder of its domain.
Family activation_family();
Family algebra_family();
Family attention_family();
Family control_family();
Family creation_family();
Family elementwise_family();
Family experimental_family();
Family features_family();
Family fused_family();
Family indexing_family();
Family linear_models_family();
Family low_bit_family();
Family loss_family();
Family movement_family();
Family normalisation_family();
Family ordering_family();
Family pooling_family();
Family product_family();
Family quantised_family();
Family qoperator_family();
Family random_family();
Family recurrent_family();
Family reduction_family();
Family resize_family();
Family scatter_family();
Family selection_family();
Family sequences_family();
Family signal_family();
Family transformer_family();
Family trees_family();
Family warping_family();

std::span<const Family> families();

/// Returns the row that defines `type` in `opset`, or null if there is none.
const Row* find_row(std::string_view type, int64_t opset, std::string_view domain = {});

}  // namespace tp::ops
