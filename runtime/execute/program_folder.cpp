#include "runtime/execute/program_folder.hpp"

#include "runtime/model/file.hpp"

namespace tp::execute {

std::vector<std::byte> ProgramFolder::load(const std::string& key) {
    try {
        const Bytes bytes = read_file(folder_ / (key + ".program"), kMaxProgramBytes);
        return {bytes.span().begin(), bytes.span().end()};
    } catch (const Error&) {
        return {};
    }
}

void ProgramFolder::store(const std::string& key, std::vector<std::byte> bytes) {
    writer_.post([this, key, bytes = std::move(bytes)] {
        try {
            std::filesystem::create_directories(folder_);
            write_file(folder_ / (key + ".program"), bytes);
        } catch (const std::exception&) {
            // The program will be compiled again next time.
        }
    });
}

}  // namespace tp::execute
