#include <stb_image.h>
#include <stb_image_write.h>

#include <nlohmann/json.hpp>

#include "tests/cli/shell.hpp"

using namespace tp;
using namespace tp::test;
using nlohmann::json;

namespace {

const std::string kUnsupported = value("input", "x", "1") + node("Frob", {"x"}, "h", "name: 'first'") +
                                 node("Twiddle", {"h"}, "y", "name: 'second'") + output("y");

}  // namespace

TEST_CASE_FIXTURE(Shell, "an imported asset runs on inputs by name or in order") {
    succeeds("import sub.onnx -o sub.tpass");
    write("a=one.pb", onnx_tensor("data_type: 1 dims: [1, 2] float_data: [1, 2]"));
    for (const char* inputs : {"five.npy one.npy", "a=one.npy --input a=b:0=five.npy", "a=one.npy five.npy",
                               "five.npy a=one.pb --minimal-device --kernels hardware --disable fusion"}) {
        std::filesystem::remove_all(path() / "made");
        succeeds(fmt::format("run sub.tpass --input {} --output-dir made/here/", inputs));
        CHECK(list("made/here") == Names{"output_0.npy", "output_1.npy"});
        CHECK(load("made/here/output_0.npy").reals() == Values{4, 5});
        CHECK(load("made/here/output_1.npy").type == ElementType::Int64);
    }
}

TEST_CASE_FIXTURE(Shell, "imports repeat exactly, and a failed one harms nothing") {
    succeeds("import --shape a=3x2 sub.onnx -o one.tpass");
    succeeds(fmt::format("import '{}/./sub.onnx' -o two.tpass --shape a=3x2", to_utf8(path())));
    CHECK(read("one.tpass") == read("two.tpass"));

    refuses("import sub.onnx -o one.tpass --shape b=1x2", "no input 'b'");
    refuses("import sub.onnx -o one.tpass --shape a=1x3", "Sub");
    refuses("import absent.onnx -o one.tpass", "absent.onnx");
    refuses("import sub.onnx -o absent/one.tpass", "absent/one.tpass");
    refuses("import sub.onnx -o ./sub.onnx", "the model itself");
    write("odd.onnx", onnx_model(kUnsupported));
    CHECK(execute("import odd.onnx -o one.tpass") == 1);
    for (const char* part : {"Frob", "first", "Twiddle", "second"}) CHECK(holds(err, part));
    CHECK(read("one.tpass") == read("two.tpass"));
}

TEST_CASE_FIXTURE(Shell, "every command refuses a missing, truncated or altered model") {
    succeeds("import sub.onnx -o sub.tpass");
    std::string asset = read("sub.tpass");
    write("short.tpass", asset.substr(0, asset.size() - 1));
    asset[asset.size() / 2] ^= 1;
    write("altered.tpass", asset);
    write("short.onnx", read("sub.onnx").substr(0, 40));
    for (const std::string command : {"info", "plan", "bench", "run --input five.npy one.npy --output-dir out"}) {
        refuses(command + " absent.tpass", "absent.tpass");
        refuses(command + " short.tpass", "truncated or altered");
        refuses(command + " altered.tpass", "truncated or altered");
        refuses(command + " short.onnx", "cut short");
    }
}

TEST_CASE_FIXTURE(Shell, "run refuses bad inputs") {
    save("wide.npy", {1, 3}, {1, 2, 3});
    save("double.npy", {1, 2}, {1, 1e39}, ElementType::Float64);
    save("two.npy", {2, 2}, Values(4));
    save("three.npy", {3, 2}, Values(6));
    write("short.npy", read("one.npy").substr(0, 130));
    const auto bad = [&](const std::string& inputs, const char* text) {
        refuses("run sub.onnx --output-dir out --input " + inputs, text);
    };
    bad("five.npy wide.npy", "1x3, but input 'a' is float32 [batch, 2]");
    bad("five.npy double.npy", "1e+39, which float32 cannot hold");
    bad("five.npy short.npy", "short.npy");
    bad("five.npy absent.npy", "absent.npy");
    bad("five.npy b=one.npy", "no input 'b'");
    bad("five.npy", "--input a=FILE");
    bad("a=five.npy a=one.npy", "two files");
    bad("one.npy one.npy one.npy", "3 files");
    bad("two.npy three.npy", "3");
}

TEST_CASE_FIXTURE(Shell, "run takes --shape for an ONNX file's fixed dimensions") {
    identity("m.onnx", "1 5");
    refuses("run m.onnx --input five.npy -o out", "1x2");
    succeeds("run m.onnx --shape x=1x2 --input five.npy -o out");
    CHECK(load("out/output_0.npy").reals() == Values{5, 7});
}

TEST_CASE_FIXTURE(Shell, "run writes all of its outputs or none") {
    write("out/output_0.npy", "precious");
    write("out/output_1.npy/file", "");
    refuses("run sub.onnx --input five.npy one.npy --output-dir out", "output_1.npy");
    CHECK(read("out/output_0.npy") == "precious");
    CHECK(list("out") == Names{"output_0.npy", "output_1.npy"});
    refuses("run sub.onnx --input five.npy one.npy --output-dir one.npy", "--output-dir");
}

TEST_CASE_FIXTURE(Shell, "without OpenGL 4.3, commands that need it say so and the others work") {
    environment = "__EGL_VENDOR_LIBRARY_FILENAMES=absent.json";
    refuses("run sub.onnx --input five.npy one.npy --output-dir out", "OpenGL 4.3");
    refuses("plan sub.onnx", "OpenGL 4.3");
    succeeds("import sub.onnx -o sub.tpass");
    succeeds("info sub.tpass");
}

TEST_CASE_FIXTURE(Shell, "pictures take the input's layout, channels and range") {
    const std::vector<uint8_t> rgba{255, 0, 0, 10, 0, 255, 0, 20, 0, 0, 255, 30, 51, 51, 51, 40};
    stbi_write_png((path() / "colour.PNG").c_str(), 2, 2, 4, rgba.data(), 0);
    const auto through = [&](const char* dimensions, ElementType type) {
        identity("m.onnx", dimensions, type);
        succeeds("run m.onnx --input colour.PNG --output-dir out");
        return load("out/output_0.npy").reals();
    };
    CHECK(through("1 h w 3", ElementType::Uint8) == Values{255, 0, 0, 0, 255, 0, 0, 0, 255, 51, 51, 51});
    CHECK(through("n 1 2 2", ElementType::Uint8) == Values{76, 150, 29, 51});
    CHECK(through("1 3 h w", ElementType::Float32) == Values{1, 0, 0, 0.2F, 0, 1, 0, 0.2F, 0, 0, 1, 0.2F});
    CHECK(through("1 4 h w", ElementType::Float32).size() == 16);
    int width = 0, height = 0, channels = 0;
    const std::unique_ptr<stbi_uc, void (*)(void*)> written(
        stbi_load((path() / "out/output_0.png").c_str(), &width, &height, &channels, 4), stbi_image_free);
    REQUIRE(width * height == 4);
    CHECK(std::equal(rgba.begin(), rgba.end(), written.get()));

    write("short.png", read("colour.PNG").substr(0, 45));
    refuses("run m.onnx --input short.png --output-dir none", "cut short");
    identity("fixed.onnx", "1 3 8 8");
    refuses("run fixed.onnx --input colour.PNG --output-dir none", "2 pixels wide");
    identity("indices.onnx", "1 3 2 2", ElementType::Int64);
    refuses("run indices.onnx --input colour.PNG --output-dir none", "not a float or 8-bit picture");
}

TEST_CASE_FIXTURE(Shell, "run applies an asset's conventions to pictures, and undoes them") {
    const std::vector<uint8_t> rgb{255, 0, 0, 0, 255, 0, 0, 0, 255, 10, 20, 30, 40, 50, 60, 70, 80, 90};
    stbi_write_png((path() / "in.png").c_str(), 3, 2, 3, rgb.data(), 0);
    const auto through = [&](const char* dimensions, const char* convention) {
        identity("m.onnx", dimensions);
        succeeds(fmt::format("import m.onnx -o m.tpass --image x={0} --image y={0}", convention));
        succeeds("run m.tpass --input in.png --output-dir out");
        int width = 0, height = 0;
        const std::unique_ptr<stbi_uc, void (*)(void*)> written(
            stbi_load((path() / "out/output_0.png").c_str(), &width, &height, nullptr, 3), stbi_image_free);
        REQUIRE(std::pair(width, height) == std::pair(3, 2));
        CHECK(std::equal(rgb.begin(), rgb.end(), written.get()));
        Values values = load("out/output_0.npy").reals();
        for (double& value : values) value = std::round(value * 1000) / 1000;
        return values;
    };
    CHECK(through("1 2 3 3", "bytes-bgr,flip,layout=nhwc,mean=10:20:30,deviation=2") ==
          Values{-5, -10, 112.5, -5, 117.5, -15, 122.5, -10, -15, 10, 0, -10, 25, 15, 5, 40, 30, 20});
    const Values padded = through("1 3 h w", "bytes,fit=pad,multiple=4");
    CHECK(load("out/output_0.npy").shape == Shape{1, 3, 4, 4});
    CHECK(Values(padded.begin(), padded.begin() + 12) == Values{255, 0, 0, 0, 10, 40, 70, 70, 10, 40, 70, 70});
    const Values boxed = through("1 3 4 3", "bytes,fit=letterbox");
    CHECK(Values(boxed.begin(), boxed.begin() + 12) == Values{0, 0, 0, 255, 0, 0, 10, 40, 70, 0, 0, 0});

    CHECK(holds(succeeds("info m.tpass"), "'x' fit=letterbox,scale=255"));
    refuses("import m.onnx -o n.tpass --image x=upright", "'upright'", 2);
    refuses("import m.onnx -o n.tpass --image z=unit", "'z'");
    refuses("import m.onnx -o n.tpass --image x=deviation=0", "deviation 0");
}

TEST_CASE_FIXTURE(Shell, "a state input needs no file") {
    succeeds("import sub.onnx -o sub.tpass --state y=a");
    CHECK(json::parse(succeeds("info sub.tpass --json"))["state_pairs"] ==
          json::parse(R"([{"output": "y", "input": "a", "batch_axis": 0}])"));
    save("rows.npy", {2, 2}, {1, 2, 3, 4});
    succeeds("run sub.tpass --input rows.npy --output-dir out");
    CHECK(load("out/output_0.npy").reals() == Values{1, 2, 3, 4});
    for (const std::string inputs : {"five.npy one.npy", "a=one.npy five.npy"}) {
        succeeds("run sub.tpass --output-dir out --input " + inputs);
        CHECK(load("out/output_0.npy").reals() == Values{4, 5});
    }
    refuses("run sub.tpass --input a=one.npy --output-dir none", "'a=b:0'");
    write("three.onnx",
          onnx_model(value("input", "x", "1 2") + value("input", "p", "1 2") + value("input", "q", "1 2") +
                     node("Add", {"x", "p"}, "y") + node("Add", {"x", "q"}, "z") + output("y") + output("z")));
    succeeds("import three.onnx -o three.tpass --state y=p --state z=q");
    refuses("run three.tpass --input five.npy one.npy -o none", "only states are left for 'one.npy'");
    refuses("import sub.onnx -o bad.tpass --state s=a", "one type");
}

TEST_CASE_FIXTURE(Shell, "kept operators are imported and shown, and only a host can run them") {
    write("odd.onnx", onnx_model(kUnsupported));
    succeeds("import odd.onnx -o odd.tpass --keep Frob --keep :Twiddle");
    CHECK(json::parse(succeeds("info odd.tpass --json"))["kept_operators"].size() == 2);
    refuses("bench odd.tpass", "not registered: ':Frob', ':Twiddle'");
}

TEST_CASE_FIXTURE(Shell, "info gives the cost where shapes allow, and lists what is unsupported") {
    write("m.onnx", onnx_model(value("input", "x", "batch rows 3") + value("input", "w", "3 5") +
                               node("MatMul", {"x", "w"}, "y") + output("y")));
    CHECK(!json::parse(succeeds("info m.onnx --json")).contains("multiply_adds"));
    CHECK(json::parse(succeeds("info m.onnx --json --shape x=batchx2x3"))["multiply_adds"] == 30);
    CHECK(holds(succeeds("info m.onnx"), "MatMul-17(%0, %1)"));
    write("odd.onnx", onnx_model(kUnsupported));
    CHECK(json::parse(succeeds("info odd.onnx --json"))["unsupported"].size() == 2);
}

TEST_CASE_FIXTURE(Shell, "names stay text") {
    const std::string name = R"({} %s \" \n \x1b \xff)";
    write("m.onnx", onnx_model(value("input", name, "n") + node("Relu", {name}, name + "y", "name: '" + name + "'") +
                               output(name + "y")));
    CHECK(json::parse(succeeds("info m.onnx --json"))["inputs"][0]["name"] == "{} %s \" \n \x1b \uFFFD");
    CHECK(json::accept(succeeds("plan m.onnx --json --glsl --primitives")));
    CHECK(json::accept(succeeds("bench m.onnx --json --runs 1 --passes")));
    for (const char* command : {"info m.onnx", "plan m.onnx --primitives"}) CHECK(!holds(succeeds(command), "\x1b"));
}

TEST_CASE_FIXTURE(Shell, "plan and bench assume only a batch of one") {
    CHECK(holds(succeeds("plan sub.onnx"), "taken as 1"));
    CHECK(holds(succeeds("plan sub.onnx --glsl"), "#version 430"));
    const json result = json::parse(succeeds("bench sub.onnx --runs 3 --json --shape a=4x2"));
    CHECK(result["runs"] == 3);
    CHECK(result["inputs"][0]["shape"] == json{4, 2});
    CHECK(result["min_ms"] <= result["median_ms"]);
    CHECK(result["median_ms"] <= result["p90_ms"]);
    CHECK(result.at("first_result_ms").is_number());
    CHECK(result.at("renderer").is_string());

    identity("m.onnx", "1 3 height width");
    refuses("plan m.onnx", "--shape x=1x3xNxN");
    succeeds("plan m.onnx --shape x=1x4x8x8");
    succeeds("import m.onnx -o m.tpass");
    succeeds("plan m.tpass --shape x=1x3x8x8");
    refuses("bench m.tpass --shape x=1x4x8x8", "import the model with --shape");
}

TEST_CASE_FIXTURE(Shell, "verify tells passes, wrong answers and refusals apart, and goes on") {
    const std::string relu = value("input", "x", "1") + node("Relu", {"x"}, "y") + output("y");
    const auto add = [&](const std::string& name, const std::string& graph, const std::string& expected) {
        write(name + "/model.onnx", onnx_model(graph));
        write(name + "/test_data_set_0/input_0.pb", onnx_tensor("data_type: 1 dims: 1 float_data: 2"));
        write(name + "/test_data_set_0/output_0.pb", onnx_tensor("data_type: 1 dims: 1 float_data: " + expected));
    };
    add("cases/a", kUnsupported, "2");
    add("cases/b", relu, "3");
    add("cases/c", relu, "2");
    add("cases/d", relu, "2");
    std::filesystem::remove(path() / "cases/d/test_data_set_0/output_0.pb");
    refuses("verify cases", "3 of 4 cases did not pass");
    CHECK(std::ranges::count(out, '\n') == 5);
    for (const char* part : {"refused cases/a: ", "Twiddle", "FAIL    cases/b: wrong answer", "pass    cases/c\n",
                             "FAIL    cases/d: error", "\n1 passed, 3 failed\n"}) {
        CHECK(holds(out, part));
    }
    write("cases/b/case.json", R"({"skip_outputs": [0]})");
    CHECK(holds(succeeds("verify cases/b cases/c"), "2 passed, 0 failed"));
    refuses("verify absent", "absent");
    refuses("verify cases/c/test_data_set_0", "holds no case");
}

TEST_CASE("import shrinks a model, reports the cost, and keeps the settings") {
    Shell shell;
    std::string numbers;
    for (int i = 0; i < 1024; ++i) numbers += fmt::format("float_data: {} ", std::sin(i));
    const std::string source =
        onnx_model(value("input", "x", "batch 32") + "initializer { name: 'w' data_type: 1 dims: 32 dims: 32 " +
                   numbers + "} " + node("MatMul", {"x", "w"}, "h", "name: 'first'") + node("Tanh", {"h"}, "t") +
                   node("MatMul", {"t", "w"}, "y") + output("y"));
    shell.write("models/net.onnx", source);
    shell.write("samples/notes.txt", "");
    const std::string import = "import models/net.onnx -o net.tpass ";
    const auto refused = [&](const std::string& flags, const std::string& text) {
        CHECK(shell.execute(import + flags) == 1);
        CHECK_MESSAGE(holds(shell.err, text), shell.err);
        CHECK_FALSE(std::filesystem::exists(shell / "net.tpass"));
    };
    refused("--precision int8", "name a folder");
    refused("--precision int8 --samples samples", "samples' holds no samples");
    refused("--samples samples", "add --precision");
    shell.save("samples/a.npy", {1, 32}, Values(32, 0.5));
    shell.save("samples/b.npy", {1, 2}, {1, 2});
    refused("--precision int8 --samples samples", "b.npy': it has the shape 1x2");
    shell.save("samples/b.npy", {2, 32}, Values(64, -0.25));

    const std::string report = shell.succeeds(import + "--precision int8 --samples samples");
    for (const char* part : {"bytes before", "on 2 samples", "output 'y': ", " dB)", "MatMul 'first'"})
        CHECK_MESSAGE(holds(report, part), report);
    CHECK(holds(shell.succeeds("info net.tpass"), "'t', per tensor: scale"));
    const json info = json::parse(shell.succeeds("info net.tpass --json"));
    CHECK(info["weight_bytes"] == 1024);
    CHECK(info["samples"] == "samples");

    // The asset does not record where the samples were, so importing again looks for them beside the model.
    CHECK(shell.execute("import models/net.onnx -o again.tpass --settings net.tpass") == 1);
    CHECK_MESSAGE(holds(shell.err, "name the folder of samples"), shell.err);
    std::filesystem::rename(shell / "samples", shell / "models/samples");
    shell.succeeds("import models/net.onnx -o moved.tpass --precision int8 --samples models/samples/");
    CHECK(shell.read("moved.tpass") == shell.read("net.tpass"));
    shell.succeeds("import models/net.onnx -o again.tpass --settings net.tpass");
    CHECK(shell.read("again.tpass") == shell.read("net.tpass"));
    shell.succeeds("import models/net.onnx -o kept.tpass --settings net.tpass --keep-float first");
    CHECK(json::parse(shell.succeeds("info kept.tpass --json"))["weight_bytes"] == 4096);
    CHECK(shell.read("models/net.onnx") == source);
}

TEST_CASE("import refuses state that can never be fed back") {
    Shell shell;
    shell.refuses("import '" TENSORPASS_SOURCE_DIR "/assets/upscaler_x2.onnx' -o out.tpass --state upscaled=image",
                  "a state pair has one shape");
    CHECK_FALSE(std::filesystem::exists(shell / "out.tpass"));
}

TEST_CASE("tune adds to a file that the other commands take, and spares any other file") {
    Shell shell;
    const std::string model = "'" TENSORPASS_SOURCE_DIR "/assets/crowd_policy.onnx'";
    shell.write("notes.json", "[1]");
    shell.refuses("tune " + model + " -o notes.json", "is no tuning file");
    CHECK(shell.read("notes.json") == "[1]");
    shell.refuses("plan " + model + " --tuning notes.json", "tensorpass tune");

    shell.write("ours.json", R"({"tensorpass_tuning": {"another card": {"a layer": "direct"}}})");
    CHECK(holds(shell.succeeds("tune " + model + " -o ours.json"), " of 1 layer changed"));
    CHECK_FALSE(holds(shell.out, "changes output"));
    CHECK_FALSE(holds(shell.read("ours.json"), "winograd"));  // Winograd's method does not apply to a matrix product.
    const json devices = json::parse(shell.read("ours.json"))["tensorpass_tuning"];
    CHECK(devices.size() == 2);
    CHECK(devices["another card"]["a layer"] == "direct");
    shell.succeeds("bench " + model + " --runs 1 --tuning ours.json");
    CHECK(holds(shell.succeeds("tune " + model + " --shape observation=2x10 -o ours.json"), "tune that asset"));
}

TEST_CASE("a memory limit is given with its unit") {
    Shell shell;
    const std::string plan = "plan '" TENSORPASS_SOURCE_DIR "/assets/upscaler_x2.onnx' --shape image=1x3x540x960 ";
    CHECK(json::parse(shell.succeeds(plan + "--json --memory-limit 8MiB"))["arena_bytes"] <= 8 << 20);
    shell.refuses(plan + "--memory-limit 1KiB", "the limit is 1024 bytes");
}
