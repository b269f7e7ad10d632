#include "runtime/ir/printer.hpp"

#include <fmt/ranges.h>

#include <unordered_map>

#include "runtime/model/error.hpp"

namespace tp::ir {
namespace {

std::string text_of(const Size& size) {
    return size.is_fixed() ? formula(size) : "{" + formula(size) + "}";
}

std::string node_text(const Expr& node, const std::vector<std::string>& args) {
    const Scalar immediate = node->immediate;
    switch (node->op) {
        case Op::Literal:
        case Op::Parameter:
            return is_float(node.type()) ? fmt::format("{:.9g}", immediate.real) : fmt::to_string(immediate.integer);
        case Op::Length: return text_of(node->number);
        case Op::Coordinate: return fmt::format("i{}", immediate.integer);
        case Op::Load: return fmt::format("%{}[{}]", immediate.integer, fmt::join(args, ", "));
        case Op::Linear: {
            std::vector<std::string> terms;
            terms.reserve(args.size() + 1);
            for (size_t i = 0; i < args.size(); ++i) {
                terms.push_back(node->constants[i].is(1) ? args[i] : text_of(node->constants[i]) + "*" + args[i]);
            }
            if (!node->number.is(0)) terms.push_back(text_of(node->number));
            return fmt::format("({})", fmt::join(terms, " + "));
        }
        case Op::FloorDiv: return fmt::format("({} / {})", args[0], text_of(node->number));
        case Op::FloorMod: return fmt::format("({} mod {})", args[0], text_of(node->number));
        case Op::Clamp:
            return fmt::format("clamp({}, {}, {})", args[0], text_of(node->constants[0]), text_of(node->constants[1]));
        case Op::AtLeast: return fmt::format("({} >= {})", args[0], text_of(node->number));
        case Op::BitCast: return fmt::format("bits_as_{}({})", to_string(node.type()), args[0]);
        case Op::Cast: return fmt::format("{}({})", to_string(node.type()), args[0]);
        default: return fmt::format("{}({})", name(node->op), fmt::join(args, ", "));
    }
}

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
    return fmt::format("%{} {} {} = {}{}", value.id, to_string(value.type), formula(value.shape),
                       definition.primitive->text(), definition.name.empty() ? "" : "  # " + quote(definition.name));
}

std::string to_text(const Program& program) {
    const std::vector<bool> live = needed_by(program, program.roots());
    std::string text;
    for (const Definition& definition : program.definitions) {
        if (live[definition.value.id]) text += to_text(definition) + "\n";
    }
    if (!program.counts.empty()) text += fmt::format("counts %{}\n", fmt::join(program.counts, " %"));
    return text + fmt::format("outputs %{}\n", fmt::join(program.outputs, " %"));
}

}  // namespace tp::ir
