#pragma once

#include <CLI/CLI.hpp>

#include "editor/toolkit/program/exit_status.hpp"
#include "runtime/model/file.hpp"

// Helpers for parsing the arguments of both programs. CLI11 is slow to compile, so only their main.cpp includes this.
namespace tp::toolkit {

/// Formats --help. It shows an option's value as its option_text(), and leaves out CLI11's description of the
/// validators.
class HelpFormatter : public CLI::Formatter {
public:
    std::string make_option_opts(const CLI::Option* option) const override {
        if (option->get_positional() || option->get_type_size() == 0) return "";
        return " " + option->get_option_text() + (option->get_required() ? " (required)" : "");
    }

    /// Keeps a description's own lines and spaces, which newer versions of CLI11 would reflow.
    std::string make_option(const CLI::Option* option, bool positional) const override {
        const std::string margin = "\n" + std::string(get_column_width(), ' ');
        std::string text = "  " + make_option_name(option, positional) + make_option_opts(option);
        text += text.size() < get_column_width() ? std::string(get_column_width() - text.size(), ' ') : margin;
        for (const char character : option->get_description())
            text += character == '\n' ? margin : std::string(1, character);
        return text + "\n";
    }
};

/// Sets how flags are written, and how --help looks. Call it before adding commands, since they inherit the style.
inline void set_style(CLI::App& app) {
    constexpr size_t kColumnWidth = 34;
    app.formatter(std::make_shared<HelpFormatter>());
    app.get_formatter()->column_width(kColumnWidth);
    app.get_formatter()->label("SUBCOMMAND", "COMMAND");
    app.get_formatter()->label("Positionals", "Arguments");
    app.group("Commands");
    app.allow_windows_style_options(false);  // A path may start with a slash there too.
}

/// Adds an option that takes a path. An empty path, such as an unset shell variable gives, is a usage error.
inline CLI::Option* add_path(CLI::App& command, const char* name, const char* syntax, std::filesystem::path& path,
                             const char* help) {
    const auto take = [name, &path](const std::string& text) {
        if (text.empty()) throw CLI::ValidationError(name, "the path is empty");
        path = path_from_utf8(text);
    };
    return command.add_option_function<std::string>(name, take, help)->option_text(syntax);
}

/// Parses the arguments, and throws UsageError if they are wrong. If they ask only for help or the version, it prints
/// that and returns false.
inline bool parse_arguments(CLI::App& app, int count, char** words) {
    try {
        app.parse(count, words);
        return true;
    } catch (const CLI::Success& request) {
        app.exit(request);
        return false;
    } catch (const CLI::ParseError& error) {
        throw UsageError(printable(error.what()));
    }
}

}  // namespace tp::toolkit
