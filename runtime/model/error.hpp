#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace tp {

/// What kind of thing went wrong. The plugin reports each as a status code of its own.
enum class Fault {
    File,             ///< A file cannot be opened, read or written.
    BadModel,         ///< A model or asset is damaged or contradicts itself.
    Unsupported,      ///< Valid, but beyond Tensorpass, the device or a stated limit.
    InvalidArgument,  ///< A function was called with a wrong argument.
    UnknownName,      ///< No input or output has that name.
    Shape,            ///< Shapes or sizes do not fit.
    Type,             ///< Element types do not fit.
    MissingInput,     ///< An input's shape, data or binding is needed first.
};

/// The exception that refuses a model or a call. Its message names the thing at fault, what was found, what was
/// expected and what to do.
class Error : public std::runtime_error {
public:
    Error(Fault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}
    Fault fault() const { return fault_; }

private:
    Fault fault_;
};

template <typename... Args>
[[noreturn]] void fail(Fault fault, fmt::format_string<Args...> format, Args&&... args) {
    throw Error(fault, fmt::format(format, std::forward<Args>(args)...));
}

/// Escapes the control characters in a user's text, so that it cannot break a line or control a terminal, and any bytes
/// that are not UTF-8.
std::string printable(std::string_view text);

/// Returns printable(text) in single quotes.
std::string quote(std::string_view text);

}  // namespace tp
