// Gives the real program files that have been cut short or altered.
#include <random>

#include "tests/cli/shell.hpp"
#include "tests/support/shared.hpp"

namespace tp::test {
namespace {

constexpr int kFiles = 300;

/// Returns the files to damage: the samples, and those shared models whose graphs make up much of their files.
std::vector<std::filesystem::path> sources() {
    std::vector<std::filesystem::path> found{TENSORPASS_SOURCE_DIR "/assets/crowd_policy.onnx",
                                             TENSORPASS_SOURCE_DIR "/assets/upscaler_x2.onnx"};
    if (lacks_shared()) return found;
    for (const char* name : {"mnist_cntk", "godot_car_parking", "mlagents_3dball", "mlagents_hallway_lstm",
                             "yunet_dynamic", "blazeface", "gtcrn_denoise", "ppocr_cls"})
        found.push_back(shared_path("models") / name / "model.onnx");
    return found;
}

/// Damages a file at random, mostly near its ends. The graph is stored there, with the weights in between.
std::string damage(std::string bytes, std::mt19937& random) {
    const auto place = [&] {
        const size_t depth = random() % std::max<size_t>(bytes.size() >> (random() % 8), 1);
        return random() % 3 != 0 ? depth : bytes.size() - 1 - depth;
    };
    switch (random() % 5) {
        case 0: bytes.resize(place()); break;
        case 1: bytes.erase(place(), 1 + random() % 16); break;
        case 2: bytes.insert(place(), 1 + random() % 8, '\xff'); break;
        default: {
            char& byte = bytes[place()];
            byte = static_cast<char>(byte ^ (1 << (random() % 8)));
        }
    }
    return bytes;
}

struct Capped : Shell {
    /// Runs the program on a file, limited to 4 GiB and 5 s of processor time, and returns the exit status. A refusal
    /// must print a message and write no file.
    int try_on(const char* name, const std::string& contents, const std::string& arguments) {
        if (!kSanitised) environment = "ulimit -v 4194304 && ulimit -t 5 &&";
        write(name, contents);
        std::filesystem::remove(path() / "made.tpass");
        const int status = execute(arguments);
        if (status == 1) CHECK((!err.empty() && !std::filesystem::exists(path() / "made.tpass")));
        CHECK_MESSAGE(!holds(err, "Sanitizer"), err);
        return status;
    }

    std::mt19937 random;
};

}  // namespace

TEST_SUITE("slow") {
    TEST_CASE_FIXTURE(Capped, "every damaged asset is refused") {
        std::vector<std::string> assets;
        for (const auto& source : sources()) {
            succeeds("import '" + to_utf8(source) + "' -o whole.tpass");
            assets.push_back(read("whole.tpass"));
        }
        for (int file = 0; file < kFiles; ++file) {
            const char* command = std::array{"info", "plan", "bench"}[file % 3];
            const int status =
                try_on("bad.tpass", damage(assets[file % assets.size()], random), command + std::string(" bad.tpass"));
            INFO("file ", file, ": ", err);
            CHECK(status == 1);
            CHECK(holds(err, "bad.tpass"));
        }
    }

    TEST_CASE_FIXTURE(Capped, "no damaged ONNX file crashes or hangs the importer") {
        const auto files = sources();
        int refused = 0;
        for (int file = 0; file < kFiles; ++file) {
            const std::string whole(as_text(read_file(files[file % files.size()]).span()));
            const int status = try_on("bad.onnx", damage(whole, random), "import bad.onnx -o made.tpass");
            INFO("file ", file, ": ", err);
            CHECK((status == 0 || status == 1));
            refused += status;
        }
        MESSAGE(refused, " of ", kFiles, " were refused");
        CHECK(refused > kFiles / 3);
    }
}

}  // namespace tp::test
