#include "runtime/model/error.hpp"

namespace tp {

std::string printable(std::string_view text) {
    std::string result;
    // Bytes that are not UTF-8 are escaped too, since fmt refuses to print them to Windows' console.
    fmt::detail::for_each_codepoint(text, [&](uint32_t code, fmt::string_view bytes) {
        if (code == '\n') {
            result += "\\n";
        } else if (code < 0x20 || code == 0x7f || code == fmt::detail::invalid_code_point) {
            result += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
        } else {
            result.append(bytes.data(), bytes.size());
        }
        return true;
    });
    return result;
}

std::string quote(std::string_view text) {
    return "'" + printable(text) + "'";
}

}  // namespace tp
