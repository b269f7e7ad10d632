// Fuzzes the .npy reader.
#include <fmt/ranges.h>

#include "editor/importer/arrays/array_files.hpp"
#include "tests/fuzz/harness/checks.hpp"

namespace tp::fuzz {
namespace {

constexpr std::array kCodes{"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1", "c8", "U3"};
constexpr std::string_view kByteOrders = "<>|=";

bool run(const File& file) {
    Array array;
    if (!accepts([&] { array = importer::decode_npy(to_bytes(file)); })) return false;
    promise(std::ssize(array.bytes) == array.count() * element_size(array.type), "the data has the size of the shape");
    const Array again = importer::decode_npy(importer::encode_npy(array));
    promise(again.type == array.type && again.shape == array.shape && to_file(again.bytes) == to_file(array.bytes),
            "an array is read as it was written");
    return true;
}

/// Returns a file of any version, type, order and shape. It has the right amount of data if that amount is small.
File arbitrary(Random& random) {
    Shape shape(random.below(random.one_in(4) ? kMaxRank + 2 : 4));
    for (int64_t& extent : shape) extent = random.one_in(8) ? random.integer() : static_cast<int64_t>(random.below(4));
    const std::string_view code = random.pick(kCodes);
    const char order = random.pick(kByteOrders);
    const std::string header = fmt::format("{{'descr': '{}{}', 'fortran_order': {}, 'shape': ({}), }}\n", order, code,
                                           random.one_in(2) ? "True" : "False", fmt::join(shape, ", "));
    const auto version = static_cast<char>(1 + random.below(3));
    File file = "\x93NUMPY" + File{version, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
    file += File(version == 1 ? 0 : 2, 0) + header;
    int64_t size = 0;
    accepts([&] { size = std::min<int64_t>(element_count(shape) * (code[1] - '0'), 1024); });
    while (size-- > 0) file += static_cast<char>(random.below(256));
    return file;
}

std::vector<File> seeds() {
    std::vector<File> files;
    for (Random random(1); files.size() < 64;) {
        if (File file = arbitrary(random); run(file)) files.push_back(std::move(file));
    }
    return files;
}

void mutate(File& file, Random& random, const Scramble& scramble) {
    if (random.one_in(8)) {
        file = arbitrary(random);
    } else {
        scramble(file);
    }
}

}  // namespace

Target npy_target() {
    return {run, seeds, mutate};
}

}  // namespace tp::fuzz
