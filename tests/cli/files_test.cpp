// Tests the files that users have. Every ordinary form must give the same numbers, and the error for a wrong kind of
// file must name that kind.
#include <bit>

#include "tests/cli/picture_files.hpp"
#include "tests/cli/shell.hpp"

using namespace tp;
using namespace tp::test;

namespace {

struct Files : Shell {
    /// Returns the values that a float32 input with these dimensions gets from a file.
    Array through(const char* dimensions, const std::string& name, const std::string& file) {
        identity("m.onnx", dimensions);
        write(path_from_utf8(name), file);
        succeeds("run m.onnx -o out --input '" + name + "'");
        return load("out/output_0.npy");
    }

    /// Returns a PNG file's RGBA values, scaled to run from 0 to `most`.
    Values channels(const std::string& png, double most) {
        Values values = through("1 h w 4", "in.png", png).reals();
        for (double& value : values) {
            CHECK(std::abs(value * most - std::round(value * most)) < 0.01);
            value = std::round(value * most);
        }
        return values;
    }
};

std::string npy_file(int version, const std::string& header, const std::vector<float>& values, bool big_endian) {
    std::string file = "\x93NUMPY" + number_bytes(version, 2, false) +
                       number_bytes(header.size() + 1, version == 1 ? 2 : 4, false) + header + "\n";
    for (const float value : values) file += number_bytes(std::bit_cast<uint32_t>(value), 4, big_endian);
    return file;
}

}  // namespace

TEST_CASE_FIXTURE(Files, "an array reads the same in any order, byte order and version") {
    const auto read_back = [&](int version, bool fortran, bool big_endian) {
        const std::string header = fmt::format("{{'descr': '{}f4', 'fortran_order': {}, 'shape': (2, 3), }}",
                                               big_endian ? '>' : '<', fortran ? "True" : "False");
        const auto stored = fortran ? std::vector<float>{1, 4, 2, 5, 3, 6} : std::vector<float>{1, 2, 3, 4, 5, 6};
        return through("2 3", "in.NPY", npy_file(version, header, stored, big_endian)).reals();
    };
    const Values expected{1, 2, 3, 4, 5, 6};
    CHECK(read_back(1, true, false) == expected);
    CHECK(read_back(1, false, true) == expected);
    CHECK(read_back(2, false, false) == expected);
    CHECK(read_back(2, true, true) == expected);
}

TEST_CASE_FIXTURE(Files, "every kind of PNG gives its own colours") {
    const Values greys{51, 51, 51, 255, 204, 204, 204, 255};
    CHECK(channels(png_file(PngColour::Grey, 8, 2, {51, 204}), 255) == greys);
    CHECK(channels(png_file(PngColour::Grey, 4, 2, {0x3c}), 255) == greys);
    CHECK(channels(png_file(PngColour::GreyAlpha, 8, 1, {51, 7}), 255) == Values{51, 51, 51, 7});
    CHECK(channels(png_file(PngColour::Rgba, 8, 1, {1, 2, 3, 4}), 255) == Values{1, 2, 3, 4});
    const std::string palette = png_chunk("PLTE", "\1\2\3\4\5\6") + png_chunk("tRNS", "\7");
    CHECK(channels(png_file(PngColour::Palette, 8, 2, {1, 0}, palette), 255) == Values{4, 5, 6, 255, 1, 2, 3, 7});
    CHECK(channels(png_file(PngColour::Grey, 16, 1, {1, 2}), 65535) == Values{258, 258, 258, 65535});
    CHECK(channels(png_file(PngColour::Rgb, 16, 1, {0, 1, 128, 255, 255, 254}), 65535) ==
          Values{1, 33023, 65534, 65535});
}

TEST_CASE_FIXTURE(Files, "a JPEG is turned upright by its EXIF orientation") {
    const std::string jpeg = jpeg_file(3, 2, {0, 50, 100, 150, 200, 250});
    const Values stored = through("1 1 h w", "in.jpg", jpeg).reals();
    REQUIRE(std::ranges::adjacent_find(stored, std::greater_equal()) == stored.end());
    // For each EXIF orientation, the stored pixel that each upright pixel comes from. The values 0 and 9 are not valid,
    // and are ignored.
    const std::vector<std::vector<int>> orders{
        {0, 1, 2, 3, 4, 5}, {0, 1, 2, 3, 4, 5}, {2, 1, 0, 5, 4, 3}, {5, 4, 3, 2, 1, 0}, {3, 4, 5, 0, 1, 2},
        {0, 3, 1, 4, 2, 5}, {3, 0, 4, 1, 5, 2}, {5, 2, 4, 1, 3, 0}, {2, 5, 1, 4, 0, 3}, {0, 1, 2, 3, 4, 5}};
    for (int orientation = 0; orientation < std::ssize(orders); ++orientation) {
        CAPTURE(orientation);
        const Array upright = through("1 1 h w", "in.JPEG", with_orientation(jpeg, orientation, orientation % 2 == 0));
        CHECK(upright.shape == (orientation >= 5 && orientation <= 8 ? Shape{1, 1, 3, 2} : Shape{1, 1, 2, 3}));
        for (int i = 0; i < 6; ++i) CHECK(upright.real(i) == stored[orders[orientation][i]]);
    }

    // Make the directory's offset point outside the block.
    std::string damaged = with_orientation(jpeg, 6, true);
    damaged.replace(damaged.find("MM") + 4, 4, "\xff\xff\xff\xff");
    CHECK(through("1 1 h w", "in.jpg", damaged).reals() == stored);
}

TEST_CASE_FIXTURE(Shell, "a path may hold any characters, and its extension be in upper case") {
    for (const std::string name : {"a b", "a=b", "%s%n", "#{}{0}", "модель 模型", "\xff"}) {
        CAPTURE(name);
        write(path_from_utf8(fmt::format("{0}/{0}.ONNX", name)), read("sub.onnx"));
        write(path_from_utf8(name + ".NPY"), read("five.npy"));
        succeeds(fmt::format("import '{0}/{0}.ONNX' -o '{0}.TPASS'", name));
        succeeds(fmt::format("run '{0}.TPASS' --input '{0}.NPY' a=one.npy -o '{0}'", name));
        CHECK(load((name + "/output_0.npy").c_str()).reals() == Values{4, 5});
        succeeds(fmt::format("run '{0}/{0}.ONNX' --input 'a={0}.NPY' one.npy -o '{0}'", name));
        CHECK(load((name + "/output_0.npy").c_str()).reals() == Values{-4, -5});
    }
}

TEST_CASE_FIXTURE(Shell, "a file of another kind is named, with what to do") {
    identity("m.onnx", "1 3 h w");
    for (const std::string name : {"pointer.npy", "pointer.pb", "pointer.png", "pointer.jpg"}) {
        write(name, kLfsPointer);
        refuses("run m.onnx -o out --input " + name, "Git LFS pointer; fetch the real file with `git lfs pull`");
    }
    for (const std::string name : {"pointer.onnx", "pointer.tpass"}) {
        write(name, kLfsPointer);
        refuses("run -o out " + name, "git lfs pull");
    }
    write("model.pt", "PK\3\4 archive/data.pkl");
    refuses("run model.pt -o out", "torch.onnx.export");
    write("model.tflite", "....TFL3....");
    refuses("run model.tflite -o out", "TFLite model is cut short");
    write("short.npy", read("one.npy").substr(0, 130));
    refuses("run m.onnx -o out --input short.npy", "numpy.save");

    write("split.onnx", onnx_model("initializer { name: 'w' data_type: 1 dims: 2 data_location: EXTERNAL "
                                   "external_data { key: 'location' value: 'weights.bin' } } " +
                                   node("Relu", {"w"}, "y") + output("y")));
    refuses("run split.onnx -o out", "'weights.bin' is missing");
    write("weights.bin", kLfsPointer);
    refuses("run split.onnx -o out", "'weights.bin': this is a Git LFS pointer");
}
