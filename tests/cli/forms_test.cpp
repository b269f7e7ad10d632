// Tests that each form of an input file gives what the clean .npy or PNG file does, and that oversized ones are
// refused.
#include <webp/encode.h>
#include <zip.h>
#include <sndfile.hh>

#include <bit>
#include <nlohmann/json.hpp>

#include "tests/cli/picture_files.hpp"
#include "tests/cli/shell.hpp"

using namespace tp;
using namespace tp::test;
using namespace std::string_literals;

namespace {

/// Six different colours, in two rows.
const std::vector<uint8_t> kRgb{255, 0, 0, 0, 255, 0, 0, 0, 255, 10, 20, 30, 40, 50, 60, 70, 80, 90};

std::string little(uint32_t number, int size = 4) {
    return number_bytes(number, size, false);
}

std::string tiff_turned(int orientation) {
    return "II" + little(42, 2) + little(8) + little(1, 2) + little(0x112, 2) + little(3, 2) + little(1) +
           little(orientation) + little(0);
}

/// Builds an uncompressed EXR file. `channels` has a letter for each, in alphabetical order, and `values` has them all
/// for each pixel. Its window does not start at the origin.
std::string exr_file(const std::string& channels, int width, int height, const std::vector<float>& values) {
    constexpr int kOrigin = 5;
    const auto attribute = [](const std::string& name, const char* type, const std::string& value) {
        return name + '\0' + type + '\0' + little(value.size()) + value;
    };
    std::string list;
    for (const char name : channels) list += name + "\0"s + little(2) + little(0) + little(1) + little(1);
    const std::string box =
        little(kOrigin) + little(kOrigin) + little(kOrigin + width - 1) + little(kOrigin + height - 1);
    const std::string one = little(std::bit_cast<uint32_t>(1.0F));
    std::string file = "v/1\1" + little(2) + attribute("channels", "chlist", list + '\0') +
                       attribute("compression", "compression", "\0"s) + attribute("dataWindow", "box2i", box) +
                       attribute("displayWindow", "box2i", box) + attribute("lineOrder", "lineOrder", "\0"s) +
                       attribute("pixelAspectRatio", "float", one) +
                       attribute("screenWindowCenter", "v2f", little(0) + little(0)) +
                       attribute("screenWindowWidth", "float", one) + '\0';
    const size_t row_values = width * channels.size();
    const size_t first_row = file.size() + 8 * height;
    for (int y = 0; y < height; ++y) file += little(first_row + y * (8 + 4 * row_values)) + little(0);
    for (size_t y = 0; y < values.size() / row_values; ++y) {
        file += little(kOrigin + y) + little(4 * row_values);
        for (size_t channel = 0; channel < channels.size(); ++channel) {
            for (size_t at = channel; at < row_values; at += channels.size())
                file += little(std::bit_cast<uint32_t>(values[y * row_values + at]));
        }
    }
    return file;
}

std::string webp_file(int orientation = 0) {
    uint8_t* data = nullptr;
    const size_t size = WebPEncodeLosslessRGB(kRgb.data(), 3, 2, 9, &data);
    std::string plain(data, data + size);
    WebPFree(data);
    if (orientation == 0) return plain;
    const std::string exif = tiff_turned(orientation);
    const std::string chunks = "WEBPVP8X" + little(10) + little(8) + little(2, 3) + little(1, 3) + plain.substr(12) +
                               "EXIF" + little(exif.size()) + exif;
    return "RIFF" + little(chunks.size()) + chunks;
}

std::string npy_header(const std::string& shape) {
    const std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (" + shape + ")}\n";
    return "\x93NUMPY" + little(1, 2) + little(header.size(), 2) + header;
}

struct Forms : Shell {
    /// Runs m.onnx, and returns the file of its first output.
    std::string result(const std::string& inputs) {
        succeeds("run m.onnx -o out --input " + inputs);
        return read("out/output_0.npy");
    }

    Values values(const std::string& inputs) {
        result(inputs);
        return load("out/output_0.npy").reals();
    }

    /// Packs files as numpy.savez_compressed does. Each pair is an array's name and its .npy file.
    void pack(const char* name, const std::vector<std::pair<std::string, std::string>>& members) const {
        zip_t* archive = zip_open((path() / name).c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
        for (const auto& [member, file] : members)
            zip_file_add(archive, (member + ".npy").c_str(), zip_source_file(archive, (path() / file).c_str(), 0, 0),
                         0);
        REQUIRE(zip_close(archive) == 0);
    }

    void record(const char* name, int format, int channels, const std::vector<short>& samples, int rate = 8000) const {
        SndfileHandle file((path() / name).c_str(), SFM_WRITE, format, channels, rate);
        REQUIRE(file.write(samples.data(), std::ssize(samples)) == std::ssize(samples));
    }

    /// Writes a file whose end is a hole, which takes no room on the disk.
    void write_sparse(const char* name, const std::string& start, uint64_t size) const {
        std::filesystem::resize_file(write(name, start), size);
    }
};

}  // namespace

TEST_CASE_FIXTURE(Forms, "every form of array gives the clean file's output") {
    write("m.onnx", read("sub.onnx"));
    const std::string clean = result("five.npy one.npy");
    save("double.npy", {1, 2}, {1, 2}, ElementType::Float64);
    save("short.npy", {2}, {1, 2}, ElementType::Int64);
    write("comma.csv", "1,2\n");
    write("semicolon.csv", "1,0;2,0\r\n");
    write("tab.tsv", "1\t2\n");
    pack("only.npz", {{"anything", "double.npy"}});
    pack("named.npz", {{"a", "short.npy"}, {"a=b:0", "five.npy"}});
    pack("ordered.npz", {{"arr_1", "one.npy"}, {"arr_0", "five.npy"}});
    for (const std::string second : {"double.npy", "short.npy", "comma.csv", "semicolon.csv", "tab.tsv", "a=1,2",
                                     "'a=[1, 2]'", "only.npz", "a=named.npz", "a=ordered.npz:arr_1"}) {
        CAPTURE(second);
        CHECK(result("five.npy " + second) == clean);
        CHECK(err.empty());
    }
    CHECK(result("named.npz") == clean);
    CHECK(result("ordered.npz") == clean);
    CHECK(values("named.npz a=0") == Values{5, 7});

    refuses("run m.onnx --input five.npy a=ordered.npz", "it holds 'arr_1', 'arr_0'; choose one");
    refuses("run m.onnx --input five.npy 1,2", "name its input");
    write("cut.npz", read("named.npz").substr(0, 100));
    refuses("run m.onnx --input cut.npz", "numpy.savez");
    write("pointer.npz", kLfsPointer);
    refuses("run m.onnx --input pointer.npz", "git lfs pull");
}

TEST_CASE_FIXTURE(Forms, "plan and bench take a value for one input, and make up the others") {
    write("m.onnx", onnx_model(value("input", "x", "batch 2") + value("input", "times", "2", ElementType::Int64) +
                               node("Tile", {"x", "times"}, "y") + output("y")));
    CHECK(holds(succeeds("plan m.onnx --input times=3,5"), "capacity of 'times[1]' is 5"));
    CHECK(holds(out, "taken as 1"));
    const auto timed =
        nlohmann::json::parse(succeeds("bench m.onnx --runs 1 --json --input times=3 --shape 'x=[4, 2]'"));
    CHECK(timed["inputs"][0]["shape"] == nlohmann::json{4, 2});

    // One number takes its extents from the other inputs.
    save("rows.npy", {3, 2}, Values(6));
    CHECK(nlohmann::json::parse(succeeds(
              "bench sub.onnx --runs 1 --json --input rows.npy a=1"))["inputs"][1]["shape"] == nlohmann::json{3, 2});
}

TEST_CASE_FIXTURE(Forms, "every form of picture gives the PNG file's output") {
    identity("m.onnx", "1 h w 4");
    stbi_write_png((path() / "in.png").c_str(), 3, 2, 3, kRgb.data(), 0);
    stbi_write_tga((path() / "in.tga").c_str(), 3, 2, 3, kRgb.data());
    stbi_write_bmp((path() / "in.BMP").c_str(), 3, 2, 3, kRgb.data());
    write("in.webp", webp_file());
    write("misnamed.jpg", webp_file());
    const std::string clean = result("in.png");
    const Values colours = load("out/output_0.npy").reals();
    std::vector<float> bgr;
    for (size_t at = 0; at < colours.size(); at += 4) {
        for (const size_t channel : {2, 1, 0}) bgr.push_back(static_cast<float>(colours[at + channel]));
    }
    write("in.exr", exr_file("BGR", 3, 2, bgr));
    for (const std::string name : {"in.tga", "in.BMP", "in.webp", "misnamed.jpg", "in.exr"}) {
        CAPTURE(name);
        CHECK(result(name) == clean);
        write("cut-" + name, read(name).substr(0, read(name).size() - 6));
        refuses("run m.onnx --input cut-" + name, "cut short");
    }
}

TEST_CASE_FIXTURE(Forms, "HDR and EXR files keep their range for a convention that has hdr") {
    identity("m.onnx", "1 h w 3");
    // Rows of eight pixels are compressed, and Radiance's format holds these numbers exactly.
    std::vector<float> rgb;
    for (int pixel = 0; pixel < 16; ++pixel) rgb.insert(rgb.end(), {8, static_cast<float>(pixel), 0.5});
    save("clean.npy", {1, 2, 8, 3}, Values(rgb.begin(), rgb.end()));
    stbi_write_hdr((path() / "in.hdr").c_str(), 8, 2, 3, rgb.data());
    for (auto pixel = rgb.begin(); pixel != rgb.end(); pixel += 3) std::swap(pixel[0], pixel[2]);
    write("in.exr", exr_file("BGR", 8, 2, rgb));
    const std::string clean = result("clean.npy");
    for (const std::string name : {"in.hdr", "in.exr"}) {
        CHECK(result(name + " --image x=hdr") == clean);
        CHECK(err.empty());
        CHECK(values(name)[0] == 1);
        CHECK(holds(err, "clamped"));
    }
    write("depth.exr", exr_file("Z", 1, 1, {40}));
    CHECK(values("depth.exr --image x=hdr") == Values{40, 40, 40});
    write("odd.exr", exr_file("UV", 1, 1, {1, 2}));
    refuses("run m.onnx --input odd.exr", "has the channels 'U', 'V'");
    for (const size_t size : {20, 130}) {
        write("cut.hdr", read("in.hdr").substr(0, size));
        refuses("run m.onnx --input cut.hdr", "cut short");
    }
}

TEST_CASE_FIXTURE(Forms, "PNG and WebP files are turned upright by their EXIF orientation") {
    identity("m.onnx", "1 h w 3");
    std::vector<uint8_t> turned;
    for (const int pixel : {3, 0, 4, 1, 5, 2})
        turned.insert(turned.end(), kRgb.begin() + 3 * pixel, kRgb.begin() + 3 * pixel + 3);
    stbi_write_png((path() / "upright.png").c_str(), 2, 3, 3, turned.data(), 0);
    stbi_write_png((path() / "stored.png").c_str(), 3, 2, 3, kRgb.data(), 0);
    const std::string clean = result("upright.png");
    // The block may come before the pixels or after them.
    for (const char* before : {"IDAT", "IEND"}) {
        std::string png = read("stored.png");
        write("in.png", png.insert(png.find(before) - 4, png_chunk("eXIf", tiff_turned(6))));
        CHECK(result("in.png") == clean);
    }
    write("in.webp", webp_file(6));
    CHECK(result("in.webp") == clean);
}

TEST_CASE_FIXTURE(Forms, "every form of sound gives the clean file's output, in as many channels as the model takes") {
    constexpr int kLength = 2000;
    std::vector<short> mono;
    std::vector<short> stereo;
    Values expected;
    for (int i = 0; i < kLength; ++i) {
        mono.push_back(static_cast<short>(8000 * std::sin(i * 0.2)));
        stereo.insert(stereo.end(), {static_cast<short>(2 * mono.back()), 0});
        expected.push_back(mono.back() / 32768.0);
    }
    record("mono.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_16, 1, mono);
    record("stereo.wav", SF_FORMAT_WAV | SF_FORMAT_PCM_24, 2, stereo);
    record("stereo.flac", SF_FORMAT_FLAC | SF_FORMAT_PCM_16, 2, stereo);
    record("stereo.ogg", SF_FORMAT_OGG | SF_FORMAT_VORBIS, 2, stereo);
    save("clean.npy", {1, kLength}, expected);
    write("m.onnx",
          onnx_model(value("input", "x", "batch n") + value("input", "sr", "", ElementType::Int64) +
                     node("Identity", {"x"}, "y") + node("Identity", {"sr"}, "z") + output("y") + output("z")));
    const std::string clean = result("clean.npy sr=8000");
    for (const std::string name : {"mono.wav", "stereo.wav", "stereo.flac"}) CHECK(result(name + " sr=8000") == clean);
    // Vorbis loses some of the sound.
    const Values lossy = values("stereo.ogg sr=8000");
    CHECK(std::ranges::equal(lossy, expected, [](double a, double b) { return std::abs(a - b) < 0.05; }));
    CHECK(values("mono.wav sr=16000").size() == 2 * kLength);
    succeeds("import m.onnx --constant sr=4000");
    succeeds("run m.tpass --input mono.wav -o out");
    CHECK(load("out/output_0.npy").shape == Shape{1, kLength / 2});

    identity("m.onnx", "1 2 n");
    const Values apart = values("stereo.flac --sample-rate 8000");
    CHECK((apart.at(5) == 2 * expected[5] && apart.at(kLength + 5) == 0));
    identity("m.onnx", "n 2");
    const Values doubled = values("mono.wav --sample-rate 8000");
    CHECK((doubled.at(10) == expected[5] && doubled.at(11) == expected[5]));
}

TEST_CASE_FIXTURE(Forms, "an oversized file is refused from its header") {
    constexpr uint64_t kGiB = uint64_t{1} << 30;
    // There is too little memory to hold any of these.
    if (!kSanitised) environment = "ulimit -S -v 2000000 &&";
    identity("m.onnx", "1 n");
    write_sparse("big.npy", "", 5 * kGiB);
    write_sparse("big.csv", "1,2\n", 3 * kGiB);
    write_sparse("many.npy", npy_header("1, 805306368"), npy_header("1, 805306368").size() + 3 * kGiB);
    write_sparse("wrong.npy", npy_header("2, 268435456"), npy_header("2, 268435456").size() + 2 * kGiB);
    write("header.npy", npy_header("1, 4294967296"));
    pack("many.npz", {{"x", "header.npy"}});
    for (const std::string name : {"big.npy", "big.csv", "many.npy", "many.npz"})
        refuses("run m.onnx --input " + name, "limit");
    refuses("run m.onnx --input wrong.npy", "has the shape 2x268435456");
    const std::string format =
        little(1, 2) + little(1, 2) + little(48000) + little(48000) + little(1, 2) + little(8, 2);
    write_sparse("long.wav",
                 "RIFF" + little(kGiB / 5 + 36) + "WAVEfmt " + little(16) + format + "data" + little(kGiB / 5),
                 kGiB / 5 + 44);
    refuses("run m.onnx --input long.wav --sample-rate 48000", "longer than an hour");

    identity("m.onnx", "1 3 h w");
    write_sparse("big.tga", "\0\0\2"s + std::string(9, '\0') + little(16000, 2) + little(16000, 2) + "\x18\0"s,
                 2 * kGiB - 1);
    write("big.bmp", "BM" + little(0) + little(0) + little(54) + little(40) + little(16000) + little(-16000) +
                         little(1, 2) + little(24, 2) + std::string(24, '\0'));
    write("big.hdr", "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 16000 +X 16000\n");
    write("big.webp", webp_file().replace(21, 4, little(15999 << 14 | 15999)));
    write("big.exr", exr_file("Y", 16000, 16000, {}));
    for (const std::string name : {"big.tga", "big.bmp", "big.hdr", "big.webp", "big.exr"})
        refuses("run m.onnx --input " + name, "16000 by 16000, past the limit");
    write("wide.exr", exr_file("Y", 1 << 28, 1, {}));
    refuses("run m.onnx --input wide.exr", "past the limit");
}

TEST_CASE_FIXTURE(Forms, "calibration reads the same forms, and warns of what it skips") {
    std::string numbers;
    for (int i = 0; i < 128; ++i) numbers += fmt::format("float_data: {} ", std::sin(i));
    write("m.onnx",
          onnx_model(value("input", "x", "batch 2") + "initializer { name: 'w' data_type: 1 dims: [2, 64] " + numbers +
                     "} " + node("MatMul", {"x", "w"}, "h", "name: 'first'") + node("Tanh", {"h"}, "y") + output("y")));
    write("set/1.npy", read("one.npy"));
    write("set/2.npy", read("five.npy"));
    succeeds("import m.onnx --precision int8 --samples set -o clean.tpass");
    CHECK(err.empty());
    const std::string report = out.substr(out.find('\n'));

    write("set/labels.csv", "70,90\n");
    succeeds("import m.onnx --precision int8 --samples set");
    CHECK(read("m.tpass") == read("clean.tpass"));
    CHECK(holds(err, "labels.csv' is skipped"));

    std::filesystem::remove_all(path() / "set");
    write("set/1.csv", "1;2\n");
    pack("set/2.npz", {{"x", "five.npy"}});
    write("set/3.tiff", "");
    write("set/more/4.npy", read("one.npy"));
    succeeds("import m.onnx --precision int8 --samples set");
    CHECK(read("m.tpass") == read("clean.tpass"));
    CHECK(out.substr(out.find('\n')) == report);
    CHECK(std::ranges::count(err, '\n') == 2);
    for (const char* part : {"warning: ", "3.tiff' is skipped", "more' is skipped"}) CHECK(holds(err, part));

    succeeds("import m.onnx --precision float16 --full-precision first -o new.tpass");
    succeeds("import m.onnx --precision float16 --keep-float first -o old.tpass");
    CHECK(read("new.tpass") == read("old.tpass"));
}
