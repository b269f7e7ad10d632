#include "runtime/compile/tuning_file.hpp"

#include <nlohmann/json.hpp>

#include "runtime/model/error.hpp"

namespace tp::compile {

kernels::Choices read_choices(std::string_view text, std::string_view renderer) {
    try {
        // The document must not be copied: parsing does not recurse, but copying does, as deep as the text is nested.
        const nlohmann::json document = nlohmann::json::parse(text);
        return document.at("tensorpass_tuning").value(std::string(renderer), kernels::Choices{});
    } catch (const nlohmann::json::exception& error) {
        fail(Fault::InvalidArgument, "the tuning is not what `tensorpass tune` writes: {}", printable(error.what()));
    }
}

}  // namespace tp::compile
