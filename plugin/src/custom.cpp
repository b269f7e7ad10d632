#include <cctype>
#include <cmath>

#include "plugin/src/boundary.hpp"
#include "runtime/model/custom_operator.hpp"

using namespace tp;
using namespace tp::plugin;

namespace {

constexpr uint32_t kMaxAttributes = 64;
constexpr size_t kMaxNameLength = 64;

CustomAttribute read_attribute(const tp_attribute_desc& desc) {
    const std::string name = required(desc.name, "desc->attributes[].name");
    const auto allowed = [](unsigned char c) { return c < 0x80 && (std::isalnum(c) || c == '_'); };
    // GLSL reserves names with two underscores in a row, and ours start with "attr_".
    if (name.empty() || name.size() > kMaxNameLength || !std::ranges::all_of(name, allowed) ||
        ("_" + name + "_").find("__") != std::string::npos) {
        fail(Fault::InvalidArgument,
             "the attribute name {} cannot be part of a GLSL name; use up to {} letters and digits, with single "
             "underscores between them",
             quote(name), kMaxNameLength);
    }
    const auto kind = checked_enum<tp_attribute_kind>(desc.kind, TP_ATTRIBUTE_INTS, "desc->attributes[].kind");
    const bool is_integer = kind == TP_ATTRIBUTE_INT || kind == TP_ATTRIBUTE_INTS;
    const double fallback = desc.default_value;
    if (is_integer && (fallback != std::trunc(fallback) || fallback < INT32_MIN || fallback > INT32_MAX)) {
        fail(Fault::InvalidArgument, "the attribute {} has the default {}; give a 32-bit int", quote(name), fallback);
    }
    return {name, is_integer, kind >= TP_ATTRIBUTE_FLOATS, desc.required != 0, fallback};
}

std::vector<tp_shape> to_shapes(const std::vector<TensorType>& tensors) {
    std::vector<tp_shape> shapes;
    for (const TensorType& tensor : tensors) {
        shapes.push_back({static_cast<tp_type>(tensor.type), static_cast<int32_t>(tensor.shape.size())});
        std::ranges::copy(tensor.shape, shapes.back().dims);
    }
    return shapes;
}

void call_shape_function(const tp_operator_desc& desc, CustomSignature& signature) {
    const std::vector<tp_shape> inputs = to_shapes(signature.inputs);
    std::vector<tp_shape> outputs = to_shapes(signature.outputs);
    std::vector<tp_attribute> attributes;
    attributes.reserve(signature.attributes.size());
    for (const std::vector<double>& numbers : signature.attributes) {
        attributes.push_back({numbers.data(), static_cast<uint32_t>(numbers.size())});
    }
    const tp_shape_query query{sizeof(tp_shape_query),
                               static_cast<uint32_t>(inputs.size()),
                               static_cast<uint32_t>(outputs.size()),
                               inputs.data(),
                               attributes.data(),
                               outputs.data()};
    if (const char* reason = desc.shape(desc.user, &query)) {
        std::string shapes;
        for (const TensorType& input : signature.inputs) {
            const bool omitted = input.type == ElementType::Undefined;
            shapes += shapes.empty() ? "" : ", ";
            shapes += omitted ? "omitted" : to_string(input.type) + " " + to_string(input.shape);
        }
        fail(Fault::Shape, "its shape function refused the inputs ({}): {}", shapes, printable(reason));
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
        const tp_shape& output = outputs[i];
        if (output.rank < 0 || output.rank > TP_MAX_RANK) {
            fail(Fault::Shape, "its shape function gave output {} the rank {}; give one from 0 to {}", i, output.rank,
                 TP_MAX_RANK);
        }
        signature.outputs[i] = {static_cast<ElementType>(output.type), Shape(output.dims, output.dims + output.rank)};
    }
}

CustomOperator read_operator(const tp_operator_desc& desc) {
    CustomOperator custom{.name = {desc.domain != nullptr ? desc.domain : "", required(desc.type, "desc->type")},
                          .glsl = required(desc.glsl, "desc->glsl")};
    if (custom.name.domain == "ai.onnx") custom.name.domain.clear();
    if (desc.attribute_count > kMaxAttributes) {
        fail(Fault::InvalidArgument, "'desc->attribute_count' is {}, past the limit of {}", desc.attribute_count,
             kMaxAttributes);
    }
    for (uint32_t i = 0; i < desc.attribute_count; ++i) {
        CustomAttribute attribute = read_attribute(required(desc.attributes, "desc->attributes")[i]);
        if (std::ranges::count(custom.attributes, attribute.name, &CustomAttribute::name) > 0) {
            fail(Fault::InvalidArgument, "the attribute {} is declared twice; declare it once", quote(attribute.name));
        }
        custom.attributes.push_back(std::move(attribute));
    }
    if (desc.shape != nullptr) {
        custom.infer = [desc](CustomSignature& signature) { call_shape_function(desc, signature); };
    }
    return custom;
}

}  // namespace

tp_status tp_context_register_operator(tp_context* context, const tp_operator_desc* desc, tp_error* error) {
    return guarded(context, error, [&] {
        required(context, "context");
        auto custom = std::make_shared<const CustomOperator>(read_operator(read_struct(desc, "desc")));
        const std::lock_guard lock(context->mutex);
        std::erase_if(context->operators, [&](const auto& old) { return old->name == custom->name; });
        context->operators.push_back(std::move(custom));
    });
}
