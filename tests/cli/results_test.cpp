// Tests what the commands say of a model and of its results.
#include <stb_image.h>
#include <stb_image_write.h>

#include "tests/cli/shell.hpp"

using namespace tp;
using namespace tp::test;

TEST_CASE_FIXTURE(Shell, "info starts with its summary, and import names the asset after the model") {
    write("models/odd.onnx", onnx_model(value("input", "x", "1") + node("Frob", {"x"}, "y") + output("y")));
    succeeds("import models/odd.onnx --custom-op Frob");
    CHECK(list("models") == Names{"odd.onnx", "odd.tpass"});
    CHECK(succeeds("info models/odd.tpass").starts_with("source "));
    CHECK(out.find("weight bytes") < out.find("\ntensors\n"));
    write("sub.tpass", read("sub.onnx"));
    refuses("import sub.tpass", "the model itself");
}

TEST_CASE_FIXTURE(Shell, "run takes a picture's convention for a source or an asset, as import does") {
    const std::vector<uint8_t> rgb{255, 0, 0, 10, 20, 30};
    stbi_write_png((path() / "in.png").c_str(), 2, 1, 3, rgb.data(), 0);
    identity("m.onnx", "1 3 2 2");
    succeeds("import m.onnx --image x=bytes-bgr,fit=stretch");
    succeeds("run m.tpass --input in.png -o stored");
    CHECK(load("stored/output_0.npy").real(8) == 255);
    succeeds("import m.onnx --image x=signed");
    for (const std::string model : {"m.onnx", "m.tpass"}) {
        succeeds("run " + model + " --input in.png --image x=bytes-bgr,fit=stretch -o given");
        CHECK(read("given/output_0.npy") == read("stored/output_0.npy"));
        refuses("run " + model + " --input in.png --image z=unit", "'z'");
    }
}

TEST_CASE_FIXTURE(Shell, "run summarises its outputs by the views and labels that were chosen") {
    identity("m.onnx", "1 3");
    write("names.txt", "cat\ndog\nbird\n");
    const Names before = list();
    const std::string summary =
        succeeds("run m.onnx --input x=0.125,0.75,0.125 --view classes,top=1 --labels names.txt");
    CHECK(summary.starts_with("'y' float32 1x3\n  "));
    CHECK((holds(summary, "dog") && !holds(summary, "cat")));
    CHECK(list() == before);

    succeeds("import m.onnx -o first.tpass --view classes,top=1 --labels names.txt");
    succeeds("import m.onnx --settings first.tpass");
    CHECK(succeeds("run m.tpass --input x=0.125,0.75,0.125") == summary);
    refuses("run m.tpass --input x=1 --overlay seen.png -o out", "--view");
}

TEST_CASE_FIXTURE(Shell, "labels in another encoding, or in broken JSON, are escaped or refused") {
    identity("m.onnx", "1 2");
    const std::string command = "run m.onnx --input x=0.25,0.75 --view classes --labels ";
    write("ansi.txt", "Gr\xf6\xdf\r\nB\xc3\xa4r\r\n");
    CHECK((holds(succeeds(command + "ansi.txt"), "Gr\\xf6\\xdf") && holds(out, "B\xc3\xa4r")));
    write("wide.txt", std::string("\xff\xfex\0\n\0y\0", 8));
    refuses(command + "wide.txt", "save it in UTF-8");
    write("broken.json", "[\n\"cat\",\n\"dog\",\n]\n");
    refuses(command + "broken.json", "a JSON list");
}

TEST_CASE_FIXTURE(Shell, "run draws a box where it lies on the picture, through the fit") {
    constexpr int kWidth = 800;
    constexpr int kHeight = 400;
    const std::vector<uint8_t> black(kWidth * kHeight);
    stbi_write_png((path() / "in.png").c_str(), kWidth, kHeight, 1, black.data(), 0);
    write("m.onnx", onnx_model(value("input", "x", "1 3 80 80") + value("input", "box", "1 5") +
                               node("Identity", {"box"}, "y") + output("y")));
    // The picture takes the rows from 20 to 60, so this box runs from (200, 100) to (600, 300) on it.
    const std::string command =
        "run m.onnx --image x=fit=letterbox --view boxes,columns=x1:y1:x2:y2:score --input in.png box=20,30,60,50,0.9 ";
    succeeds(command + "-o out --overlay seen.png");
    CHECK(read("seen.png") == read("out/output_0.overlay.png"));
    int width = 0, height = 0;
    const std::unique_ptr<stbi_uc, void (*)(void*)> grey(
        stbi_load((path() / "seen.png").c_str(), &width, &height, nullptr, 1), stbi_image_free);
    REQUIRE(std::pair(width, height) == std::pair(kWidth, kHeight));
    const auto is_lit = [&](int x, int y) { return grey.get()[y * kWidth + x] > 40; };
    CHECK((is_lit(200, 200) && is_lit(600, 200) && is_lit(500, 100) && is_lit(400, 300)));
    CHECK(!(is_lit(400, 200) || is_lit(180, 200) || is_lit(400, 320)));

    const std::string picture = read("in.png");
    refuses(command + "--overlay ./in.png", "is an input too");
    CHECK(read("in.png") == picture);
    refuses(command + "--overlay seen.jpg", "end its name in .png");
}
