// libFuzzer's entry points, for the target that TENSORPASS_FUZZ_TARGET names.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <span>

#include "tests/fuzz/harness/target.hpp"

using tp::fuzz::File;

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

/// Puts the seeds in the corpus, which is the first folder on the command line.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
    const std::span given(*arguments + 1, *count - 1);
    const auto corpus =
        std::ranges::find_if(given, [](const char* path) { return std::filesystem::is_directory(path); });
    if (corpus == given.end()) return 0;
    int number = 0;
    for (const File& seed : tp::fuzz::TENSORPASS_FUZZ_TARGET().seeds())
        std::ofstream(std::filesystem::path(*corpus) / ("seed-" + std::to_string(number++)), std::ios::binary) << seed;
    return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    tp::fuzz::TENSORPASS_FUZZ_TARGET().run(File(data, data + size));
    return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
    File file(data, data + size);
    tp::fuzz::Random random(seed);
    tp::fuzz::TENSORPASS_FUZZ_TARGET().mutate(file, random, [&](File& bytes) {
        const size_t used = std::min(bytes.size(), max_size);
        bytes.resize(max_size);
        bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), used, max_size));
    });
    return file.copy(reinterpret_cast<char*>(data), max_size);
}
