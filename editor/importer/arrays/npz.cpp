// NumPy's .npz format: a zip archive with a .npy file for each array.
#include <fmt/ranges.h>
#include <zip.h>

#include <algorithm>
#include <memory>

#include "editor/importer/arrays/formats.hpp"
#include "runtime/model/file.hpp"

namespace tp::importer {
namespace {

constexpr std::string_view kSuffix = ".npy";
constexpr size_t kNamesShown = 12;

using Archive = std::unique_ptr<zip_t, void (*)(zip_t*)>;

[[noreturn]] void damaged(std::string_view reason) {
    fail(Fault::BadModel, "this is no .npz file, or is cut short or damaged ({}); save it again with numpy.savez",
         printable(reason));
}

Archive open_archive(const std::filesystem::path& path) {
    int code = 0;
    Archive archive(zip_open(to_utf8(path).c_str(), ZIP_RDONLY, &code), zip_discard);
    if (archive) return archive;
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::string reason = zip_error_strerror(&error);
    zip_error_fini(&error);
    damaged(reason);
}

std::vector<std::string> members_of(const Archive& archive) {
    std::vector<std::string> names;
    for (zip_int64_t i = 0; i < zip_get_num_entries(archive.get(), 0); ++i) {
        const char* stored = zip_get_name(archive.get(), i, 0);
        const std::string_view name = stored != nullptr ? stored : "";
        if (name.ends_with(kSuffix)) names.emplace_back(name.substr(0, name.size() - kSuffix.size()));
    }
    if (names.empty()) fail(Fault::BadModel, "this archive holds no array; save one with numpy.savez");
    return names;
}

std::string choose(std::vector<std::string> names, const std::string& member) {
    if (member.empty() ? names.size() == 1 : std::ranges::count(names, member) > 0)
        return member.empty() ? names[0] : member;
    const size_t count = names.size();
    names.resize(std::min(count, kNamesShown));
    std::ranges::transform(names, names.begin(), quote);
    fail(Fault::UnknownName, "it holds {}{}{}; choose one, as in FILE.npz:NAME", fmt::join(names, ", "),
         count > names.size() ? " and more" : "", member.empty() ? "" : ", but not " + quote(member));
}

}  // namespace

std::vector<std::string> npz_members(const std::filesystem::path& path) {
    regular_file_size(path);
    return naming_file(path, [&] { return members_of(open_archive(path)); });
}

Array read_npz(const std::filesystem::path& path, const std::string& member, const ShapeCheck& check) {
    const Archive archive = open_archive(path);
    const std::string name = choose(members_of(archive), member) + std::string(kSuffix);
    zip_stat_t facts;
    if (zip_stat(archive.get(), name.c_str(), 0, &facts) != 0) damaged(zip_strerror(archive.get()));
    if (facts.size > kMaxFileBytes) {
        fail(Fault::File, "{} unpacks to {} bytes, past the limit of {}; use a smaller array", quote(name), facts.size,
             kMaxFileBytes);
    }
    const std::unique_ptr<zip_file_t, int (*)(zip_file_t*)> file(zip_fopen_index(archive.get(), facts.index, 0),
                                                                 zip_fclose);
    if (!file) damaged(zip_strerror(archive.get()));
    const auto next = [&](std::span<std::byte> part) {
        while (!part.empty()) {
            const zip_int64_t count = zip_fread(file.get(), part.data(), part.size());
            if (count <= 0) damaged(count < 0 ? zip_file_strerror(file.get()) : "an array ends early");
            part = part.subspan(count);
        }
    };
    Array array = read_npy(facts.size, next, check);
    // libzip compares the checksum only when a read meets the end.
    if (std::byte more{}; zip_fread(file.get(), &more, 1) != 0) damaged(zip_file_strerror(file.get()));
    return array;
}

}  // namespace tp::importer
