#include "runtime/ir/printer.hpp"

#include <fmt/ranges.h>

#include <unordered_map>

#include "runtime/model/custom_operator.hpp"
#include "runtime/model/error.hpp"

namespace tp::ir {
namespace {

std::string node_text(const Expr& node, const std::vector<std::string>& args) {
    const Scalar immediate = node->immediate;
    switch (node->op) {
        case Op::Literal:
        case Op::Parameter:
            return is_float(node.type()) ? fmt::format("{:.9g}", immediate.real) : fmt::to_string(immediate.integer);
        case Op::Coordinate: return fmt::format("i{}", immediate.integer);
        case Op::Load: return fmt::format("%{}[{}]", immediate.integer, fmt::join(args, ", "));
        case Op::Linear: {
            std::vector<std::string> terms;
            for (size_t i = 0; i < args.size(); ++i) {
                terms.push_back(node->constants[i] == 1 ? args[i] : fmt::format("{}*{}", node->constants[i], args[i]));
            }
            if (immediate.integer != 0) terms.push_back(fmt::to_string(immediate.integer));
            return fmt::format("({})", fmt::join(terms, " + "));
        }
        case Op::FloorDiv: return fmt::format("({} / {})", args[0], immediate.integer);
        case Op::FloorMod: return fmt::format("({} mod {})", args[0], immediate.integer);
        case Op::Clamp: return fmt::format("clamp({}, {})", args[0], fmt::join(node->constants, ", "));
        case Op::AtLeast: return fmt::format("({} >= {})", args[0], immediate.integer);
        case Op::BitCast: return fmt::format("bits_as_{}({})", to_string(node.type()), args[0]);
        case Op::Cast: return fmt::format("{}({})", to_string(node.type()), args[0]);
        default: return fmt::format("{}({})", name(node->op), fmt::join(args, ", "));
    }
}

struct PrimitiveText {
    std::string operator()(const Input& input) const { return input.consulted ? "input, read on the host" : "input"; }
    std::string operator()(const Constant&) const { return "constant"; }
    std::string operator()(const Map& map) const {
        return (map.dequantisation ? "widen " : "map ") + to_text(map.body);
    }
    std::string operator()(const Suppress& suppress) const {
        return fmt::format("suppress %{} by scores %{} past overlap %{}, at most {}", suppress.boxes, suppress.scores,
                           suppress.overlap, suppress.most);
    }
    std::string operator()(const MatMul& matmul) const { return fmt::format("matmul %{} %{}", matmul.a, matmul.b); }
    std::string operator()(const Winograd& end) const {
        return fmt::format("winograd %{} {} terms, {}x{} tiles, pads [{}, {}]", end.source,
                           end.to_domain ? "to" : "from", end.rows, end.columns, end.pad_top, end.pad_left);
    }

    std::string operator()(const Reduce& reduce) const {
        return fmt::format("reduce {} over {}: {}", name(reduce.op), to_string(reduce.extents), to_text(reduce.body));
    }
    std::string operator()(const Custom& custom) const {
        std::string text = fmt::format("custom {} output {}", quote(custom.op->name.type), custom.output);
        for (const ValueId id : custom.inputs) text += fmt::format(" %{}", id);
        return text;
    }
    std::string operator()(const View& view) const {
        std::string text = "view";
        for (const Region& region : view.regions) {
            text += fmt::format(" {{{} of %{} at {} by [{}] to {} by [{}]}}", to_string(region.size), region.source,
                                region.source_offset, fmt::join(region.source_strides, ", "), region.target_offset,
                                fmt::join(region.target_strides, ", "));
        }
        return text;
    }
    std::string operator()(const Conv& conv) const {
        const ConvGeometry& geometry = conv.geometry;
        return fmt::format("{}conv %{} %{} strides [{}] dilations [{}] pads [{}] groups {}",
                           geometry.transposed ? "transposed " : "", conv.input, conv.weights,
                           fmt::join(geometry.strides, ", "), fmt::join(geometry.dilations, ", "),
                           fmt::join(geometry.pads_begin, ", "), geometry.groups);
    }
};

}  // namespace

std::string to_text(const Expr& expr) {
    const std::vector<Expr> nodes = post_order({expr});
    std::unordered_map<uint64_t, int> uses;
    for (const Expr& node : nodes) {
        for (const Expr& arg : node->args) ++uses[arg.key()];
    }
    std::unordered_map<uint64_t, std::string> texts;
    std::string shared;
    int next = 0;
    for (const Expr& node : nodes) {
        std::vector<std::string> args;
        for (const Expr& arg : node->args) args.push_back(texts.at(arg.key()));
        std::string text = node_text(node, args);
        if (uses[node.key()] > 1 && !args.empty()) {
            shared += fmt::format("t{} = {}; ", next, text);
            text = fmt::format("t{}", next++);
        }
        texts[node.key()] = std::move(text);
    }
    return shared + texts.at(expr.key());
}

std::string to_text(const Definition& definition) {
    const Value& value = definition.value;
    return fmt::format("%{} {} {} = {}{}", value.id, to_string(value.type), to_string(value.shape),
                       std::visit(PrimitiveText{}, definition.primitive),
                       definition.name.empty() ? "" : "  # " + quote(definition.name));
}

std::string to_text(const Program& program) {
    const std::vector<bool> live = needed_by(program, program.outputs);
    std::string text;
    for (const Definition& definition : program.definitions) {
        if (live[definition.value.id]) text += to_text(definition) + "\n";
    }
    return text + fmt::format("outputs %{}\n", fmt::join(program.outputs, " %"));
}

}  // namespace tp::ir
