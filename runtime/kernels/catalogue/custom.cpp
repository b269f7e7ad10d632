#include <fmt/ranges.h>

#include <algorithm>

#include "runtime/ir/primitives/custom.hpp"
#include "runtime/kernels/families.hpp"
#include "runtime/model/custom_operator.hpp"
#include "runtime/model/error.hpp"

// Writes the kernel of a custom operator: the accessors that docs/guides/custom-operators.md describes, followed by the
// host's GLSL. Only numbers from the model reach the shader's text, never its strings.
namespace tp::kernels {
namespace {

constexpr std::array kAxes{"i0", "i1", "i2", "i3", "i4", "i5", "i6", "i7"};

/// Returns the type in which the host's GLSL computes an element of `type`. Types of fewer than 32 bits get 32.
ElementType widened(ElementType type) {
    if (element_size(type) >= 4 || type == ElementType::Bool) return type;
    return is_float(type) ? ElementType::Float32 : is_signed_integer(type) ? ElementType::Int32 : ElementType::Uint32;
}

/// Defines macros for a tensor's type and shape, and returns the text of its functions NAME_dim and NAME_coord.
std::string describe_tensor(Writer& writer, bool is_input, size_t index, const ir::Value& tensor) {
    const std::string macro = fmt::format("{}{}", is_input ? "INPUT" : "OUTPUT", index);
    writer.define_text(macro + "_TYPE", glsl::type(tensor.type));
    writer.define(macro + "_RANK", static_cast<int64_t>(tensor.shape.size()));
    writer.define_extent(macro + "_COUNT", element_count(tensor.shape));
    std::string dims;
    for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
        const std::string dim = fmt::format("TP_{}_DIM{}", macro, axis);
        writer.define_extent(dim, tensor.shape[axis]);
        dims += dim + ", ";
    }
    return fmt::format("TP_SHAPE_ACCESSORS({0}{1}_dim, {0}{1}_coord, {2}_RANK, int[]({3}1))\n",
                       is_input ? "input" : "output", index, macro, dims);
}

/// Adds the accessors of one input, and returns the wrappers that the host calls. The wrappers clamp their arguments,
/// which the writer's accessors do not.
std::string read_input(Writer& writer, size_t index, const ir::Value& value) {
    const char* type = glsl::type(value.type);
    const std::string at_name = fmt::format("tp_input{}", index);
    const std::string flat_name = at_name + "_flat";
    Accessor at{at_name};
    std::vector<std::string> parameters;
    std::vector<std::string> arguments;
    for (int axis = 0; axis < value.rank(); ++axis) {
        at.parameters.push_back({kAxes[axis], greater(value.shape[axis], 1)});
        parameters.push_back(fmt::format("int {}", kAxes[axis]));
        arguments.push_back(fmt::format("tp_inside({}, TP_INPUT{}_DIM{})", kAxes[axis], index, axis));
    }
    const Accessor flat{flat_name, {{"index", greater(value.count(), 1)}}};
    const ir::Coords position = !value.count().is(0) ? ir::unflatten(flat.variables()[0], value.shape) : at.variables();
    writer.add_load(at, type, {load(value, at.variables())});
    writer.add_load(flat, type, {load(value, position)});
    return fmt::format(
        "{0} input{1}({2}) {{ return tp_input{1}({3}); }}\n"
        "{0} input{1}_flat(int index) {{ return tp_input{1}_flat(tp_inside(index, INPUT{1}_COUNT)); }}\n",
        type, index, fmt::join(parameters, ", "), fmt::join(arguments, ", "));
}

/// Returns the GLSL that gives the host an attribute: a macro for one number, or a function for a list.
std::string attribute_text(const CustomAttribute& attribute, const std::vector<double>& numbers) {
    const ElementType element = attribute.is_integer ? ElementType::Int32 : ElementType::Float32;
    const char* type = glsl::type(element);
    const auto spell = [&](double number) { return glsl::literal(element, ir::literal(element, number)->immediate); };
    if (!attribute.is_list) return fmt::format("#define attr_{} {}\n", attribute.name, spell(numbers[0]));
    std::string values;
    for (const double number : numbers) values += spell(number) + ", ";
    return fmt::format("#define attr_{1}_count {2}\nTP_LIST_ACCESSOR({0}, attr_{1}, {2}, {0}[]({3}{0}(0)))\n", type,
                       attribute.name, numbers.size(), values);
}

/// Adds the accessor tp_store(), which converts four elements to the result's type and stores them.
void store_result(Writer& writer, const ir::Value& result, const Size& vec4s) {
    const ElementType wide = widened(result.type);
    const Accessor store{
        "tp_store", {{"vidx", vec4s, ir::coordinate(0, vec4s)}}, fmt::format("{} lanes[4]", glsl::type(wide))};
    std::vector<StoredElement> elements;
    for (int lane = 0; lane < 4; ++lane) {
        const ir::Index position = store.variables()[0] * 4 + lane;
        elements.push_back({position, cast(store.lane(lane, wide), result.type), !at_least(position, result.count())});
    }
    writer.add_store(store, result.id, elements);
}

std::optional<Kernel> write_custom(const Target& target, const Task& /*task*/, const ir::Definition& definition) {
    const auto& custom = *definition.as<ir::Custom>();
    const CustomSignature& signature = *custom.signature;
    const std::set<ir::ValueId> inputs(custom.inputs.begin(), custom.inputs.end());
    if (inputs.size() > target.device.limits.operands()) {
        fail(Fault::Unsupported, "it has {} inputs, and this device's storage blocks allow {}", inputs.size(),
             target.device.limits.operands());
    }
    Writer writer(target);
    writer.define_text("TP_OUTPUT", fmt::format("output{}", custom.output));
    writer.define_text("TP_ELEMENT", glsl::type(definition.value.type));
    writer.define_text("TP_COUNT", fmt::format("OUTPUT{}_COUNT", custom.output));

    // The shapes are defined first because they always take uniforms. Later numbers become literals if none are left.
    std::string accessors;
    for (size_t i = 0; i < signature.outputs.size(); ++i) {
        accessors += describe_tensor(writer, false, i, {0, signature.outputs[i].type, custom.output_shapes[i]});
    }
    std::vector<size_t> present;
    for (size_t i = 0; i < signature.inputs.size(); ++i) {
        if (signature.inputs[i].type == ElementType::Undefined) continue;
        accessors += describe_tensor(writer, true, i, target.program.value(custom.inputs[present.size()]));
        present.push_back(i);
    }
    for (size_t i = 0; i < present.size(); ++i) {
        accessors += read_input(writer, present[i], target.program.value(custom.inputs[i]));
    }
    for (size_t i = 0; i < signature.attributes.size(); ++i) {
        accessors += attribute_text(custom.op->attributes[i], signature.attributes[i]);
    }
    const Size vec4s = ceil_div(definition.value.count(), 4);
    store_result(writer, definition.value, vec4s);

    std::optional<Kernel> kernel = writer.finish("custom.comp", vec4s, target.device.tuning.map_workgroup);
    if (kernel) {
        kernel->name = "custom";
        kernel->variant = fmt::format("output {}", custom.output);
        // The #line directive makes the driver's messages use the line numbers of the host's own text.
        kernel->source += accessors + "#line 1 1\n" + custom.op->glsl + "\n";
    }
    return kernel;
}

}  // namespace

constinit const Family kCustomFamily{.primitive = typeid(ir::Custom), .write = write_custom};

}  // namespace tp::kernels
