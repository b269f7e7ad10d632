// Drives the graph, the passes, the comparison and the help for a failed run with the mouse.
#include "editor/importer/arrays/array_files.hpp"
#include "runtime/asset/asset.hpp"
#include "tests/editor/desktop.hpp"
#include "tests/editor/graph_models.hpp"
#include "tests/support/rig.hpp"

using namespace tp;
using namespace tp::test;

TEST_SUITE("slow") {
    TEST_CASE("a graph of 400 operators opens folded, and clicks lead to any of them") {
        const Scratch folder;
        asset::save(residual_network(80, false), folder / "deep.tpass");
        Desktop desktop(folder);
        desktop.start("deep.tpass --no-run");
        desktop.click("Fit");
        // Boxes are landmarks only while their text is large enough to be drawn.
        CHECK(desktop.shows("port x"));
        CHECK(desktop.shows("port y"));
        CHECK(desktop.shows("starts = [1]"));
        CHECK_FALSE(desktop.shows("node Identity_403"));
        desktop.click("node Slice_402");
        CHECK(desktop.text("input ends") == "[3]");

        desktop.click("group 80 × block of 5");
        CHECK(desktop.text("path 1") == "80 × block of 5");
        desktop.key("BackSpace");
        CHECK_FALSE(desktop.shows("path 1"));

        desktop.click("search");
        desktop.type("Relu_202");
        desktop.key("Return");
        CHECK(desktop.text("node Relu_202") == "selected");
        desktop.key("BackSpace");
        CHECK(desktop.text("group Block 41 of 80") == "selected");
        desktop.click("path 0");
        CHECK(desktop.text("group 80 × block of 5") == "selected");

        desktop.click("graph view");
        desktop.click("choice Operators");
        CHECK(desktop.text("node Relu_202") == "selected");
        CHECK(desktop.shows("node Add_199"));
    }

    TEST_CASE("passes are numbered from 0, sorted by time and drawn as a graph") {
        const Scratch folder;
        asset::save(two_pass_perceptron(), folder / "two.tpass");
        Desktop desktop(folder);
        desktop.start("two.tpass");
        desktop.click("tab Passes");
        CHECK(desktop.text("pass 0") == "Gemm_0");
        CHECK(desktop.text("pass 1") == "MatMul_2");
        desktop.click("Slowest first");
        const double slower = std::stod(desktop.text("share in row 0"));
        const double faster = std::stod(desktop.text("share in row 1"));
        CHECK(slower >= faster);
        CHECK(std::abs(slower + faster - 100) < 0.11);

        desktop.click("tab Graph");
        desktop.click("graph view");
        desktop.click("choice Fused passes");
        CHECK(desktop.shows("Gemm + Relu"));
        desktop.click("pass box 1");
        CHECK(desktop.text("subtitle") == "MatMul_2");
    }

    TEST_CASE("a size that does not fit selects its operator, and one click cures it") {
        const Scratch folder;
        asset::save(pyramid(), folder / "pyramid.tpass");
        importer::write_npy(random_array({1, 3, 20, 30}), folder / "odd.npy");
        Desktop desktop(folder);
        desktop.start("pyramid.tpass --input odd.npy --panel Run");
        CHECK(desktop.text("cure") == "The model takes multiples of 8 for height and width.");
        CHECK(desktop.text("input B") == "float32 1×3×16×24");
        desktop.click("Use 1×3×24×32");
        CHECK(contains(desktop.text("message"), "odd.npy"));
        desktop.click("OK");
        desktop.click("source");
        desktop.click("choice Noise");

        desktop.click("refusing operator");
        CHECK(desktop.text("node Add_2") == "refused");
        desktop.click("Use 1×3×24×32");
        CHECK(desktop.text("node Add_2") == "selected");
        CHECK(desktop.text("edge y") == "1×3×24×32");
        CHECK_FALSE(desktop.shows("failure"));
    }

    TEST_CASE("state that is not paired is suggested, and paired by one click") {
        const Scratch folder;
        ModelBuilder m;
        const auto x = m.input("x", {1, 4});
        const auto sum = m.op("Add", {x, m.input("memory_in", {1, 4})});
        Model model = m.finish({sum});
        model.tensors[sum].name = "memory_out";
        asset::save(model, folder / "sum.tpass");
        Desktop desktop(folder);
        desktop.start("sum.tpass --panel Run");
        CHECK(contains(desktop.text("state suggestion"), "'memory_out' into 'memory_in'"));
        desktop.click("Feed state back");
        CHECK_FALSE(desktop.shows("state suggestion"));
        desktop.key("ctrl+s");
        CHECK(asset::load(folder / "sum.tpass").settings.state_pairs.at(0).input == "memory_in");
    }

    TEST_CASE("a kept run is shown beside another input, and beside another precision") {
        const Scratch folder;
        asset::save(scaler({1, 3}, 3), folder / "triple.tpass");
        importer::write_npy(floats({1, 3}, {1, 2, 3}), folder / "a.npy");
        importer::write_npy(floats({1, 3}, {1, 2, 5}), folder / "b.npy");
        asset::save(image_network({1, 3, 16, 16}), folder / "image.tpass");
        Desktop desktop(folder);
        desktop.start("triple.tpass --input a.npy --panel Compare");
        desktop.click("Keep as A");
        CHECK(desktop.text("difference y") == "equal");
        desktop.click("tab Run");
        desktop.click("source");
        desktop.click("choice Noise");
        desktop.click("source");
        desktop.click("choice File…");
        desktop.choose_file("b.npy");
        desktop.click("tab Compare");
        CHECK(desktop.text("difference x") == "2");
        CHECK(desktop.text("difference y") == "6");
        desktop.click("element order");
        desktop.click("choice Largest difference");
        CHECK(desktop.text("element 0") == "[0, 2] 9 15");

        desktop.key("ctrl+o");
        desktop.choose_file("image.tpass");
        desktop.click("tab Compare");
        CHECK(desktop.text("difference y") == "other shape");
        desktop.click("other precision");
        desktop.click("choice float16");
        CHECK(desktop.text("property A").starts_with("image.tpass: "));
        CHECK(desktop.text("property B").starts_with("image.tpass as float16: "));
        CHECK(desktop.text("difference x") == "equal");
        CHECK(std::stod(desktop.text("difference y")) > 0);
        CHECK(desktop.shows("side 2"));
    }
}
