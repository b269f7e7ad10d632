#include "editor/cli/commands.hpp"
#include "editor/toolkit/program/json.hpp"
#include "editor/toolkit/running/generation.hpp"
#include "runtime/model/file.hpp"

namespace tp::cli {
namespace {

tensorpass::Tokenizer load_tokenizer(const std::filesystem::path& path) {
    if (!toolkit::is_asset(path)) return tensorpass::Tokenizer(to_utf8(path));
    const std::optional<tensorpass::Tokenizer> stored = toolkit::stored_tokenizer(toolkit::load_model(path).model);
    if (!stored) fail(Fault::MissingInput, "{} has no tokenizer; import it with --tokenizer", quote_path(path));
    return *stored;
}

}  // namespace

void tokenize_command(const Arguments& arguments) {
    const TextArguments& text = arguments.text;
    const tensorpass::Tokenizer tokenizer = load_tokenizer(arguments.model);
    const uint32_t flags = TP_TEXT_WHOLE | TP_TEXT_SIZED | (text.is_plain ? 0 : TP_TEXT_SPECIAL);
    const std::vector<int32_t> ids = tokenizer.encode(text.prompt.value_or(""), flags);
    std::vector<std::string> pieces;
    pieces.reserve(ids.size());
    for (const int32_t id : ids) pieces.push_back(tokenizer.decode({id}, TP_TEXT_SPECIAL));
    if (arguments.json) return toolkit::print_json({{"ids", ids}, {"pieces", pieces}});
    for (size_t i = 0; i < ids.size(); ++i) fmt::print("{:>7}  {}\n", ids[i], quote(pieces[i]));
}

}  // namespace tp::cli
