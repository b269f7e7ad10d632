// Tests that tables, typed numbers and arrays of other types and ranks give an input the values that were meant.
#include "editor/importer/arrays/input_values.hpp"

#include <cmath>

#include "editor/importer/edits/pinned_shapes.hpp"
#include "tests/support/scratch.hpp"

using namespace tp;
using namespace tp::importer;
using namespace tp::test;

namespace {

using Values = std::vector<double>;
using enum ElementType;

Tensor input(const std::string& shape, ElementType type = Float32) {
    return {"x", TensorKind::Input, type, parse_pinned_shape("x=" + shape).shape};
}

struct Reader : Scratch {
    Array table(const std::string& text, const Tensor& to = input("?x?")) {
        warnings.clear();
        return read_array_for(write("t.CSV", text), to, [&](const std::string& line) { warnings += line + "\n"; });
    }

    Array array(ElementType type, const Shape& shape, Values values, const Tensor& to) {
        values.resize(element_count(shape));
        write_npy(Array::from_doubles(type, shape, values), path() / "a.npy");
        return read_array_for(path() / "a.npy", to, [&](const std::string& line) { warnings += line + "\n"; });
    }

    std::string warnings;
};

}  // namespace

TEST_CASE_FIXTURE(Reader, "a table gives the same numbers however it was saved") {
    const auto check = [&](const char* text, bool has_text) {
        CAPTURE(text);
        const Array read = table(text);
        CHECK(read.type == Float32);
        CHECK(read.shape == Shape{2, 3});
        CHECK(read.reals() == Values{1.5, -2, 1200, 4, 0.25, 6});
        CHECK(warnings.empty() != has_text);
    };
    for (const char* text :
         {"1.5,-2,1200\n4,0.25,6\n", "1.5;-2;1200\r\n4;0.25;6", "1,5;-2;1200\r4;0,25;6\r", "1.5\t-2\t1200\n4\t.25\t6\n",
          "\xef\xbb\xbf\"1.5\",\"-2\",\"1200\"\n\"4\",\"0.25\",\"6\"\n",
          " 1.5, -2.0, 1.2E+3,\n\n+4,\t2.5e-1,\t6,\n,,,\n",
          "# a b c\n1.5e+00 -2.0e+00  1.2e+03\n4.0e+00 2.5e-01 6.0e+00\n", "sep=;\n1,5;-2;1200\n4;0,25;6\n"})
        check(text, false);
    for (const char* text :
         {"a,b,c\n1.5,-2,1200\n4,0.25,6\n", "Run 7; second try\n\n1.5,-2,1200\n4,0.25,6\n",
          "Title\n\n\"a,\n\"\"b\"\"\",b,c\nm,s,kg\n1.5,-2,1200\n4,0.25,6\n",
          ",0,1,2\n0,1.5,-2.0,1200.0\n1,4.0,0.25,6.0\n", ";a;b;c\nfirst;1,5;-2;1200\nnext;4;0,25;6\n"})
        check(text, true);

    CHECK(table("9007199254740993,TRUE", input("2", Int64)).integers() == std::vector<int64_t>{9007199254740993, 1});
    CHECK(std::isnan(table("NaN,-inf").real(0)));
    CHECK(table("1.250;0.5").reals() == Values{1.25, 0.5});
}

TEST_CASE_FIXTURE(Reader, "a table that could be misread is refused, with the place") {
    for (const auto& [text, part] :
         std::vector<std::pair<std::string, std::string>>{{"1,2\r\n\r\n3,n/a\r\n", "row 3, column 2 holds 'n/a'"},
                                                          {",2\n3,4\n", "row 1, column 1 is empty"},
                                                          {"1,2\n3,\n", "row 2 has 1 cells"},
                                                          {"1,2\n3,4\ntotal,6\n", "'total'"},
                                                          {"n/a,n/a\n3,4\n", "'n/a'"},
                                                          {"\"1,200\",2\n", "'1,200'"},
                                                          {"1.200,5;2\n", "'1.200,5'"},
                                                          {"1.200;2\n3;70.000\n", "thousands or a fraction"},
                                                          {"1,200;2\n", "thousands or a fraction"},
                                                          {"1.200;2,5\n", "one decimal mark"},
                                                          {"0,1\n0.5,0.25\n", "header=False"},
                                                          {"level\n1,5\n2,5\n", "row 1 has text for 1 column"},
                                                          {"1\n\n3\n", "row 2 is empty"},
                                                          {"about 1\n2\n", "'about 1'"},
                                                          {"#DIV/0!\n2\n", "'#DIV/0!'"},
                                                          {"\xe2\x88\x92"
                                                           "1\n2\n",
                                                           "row 1, column 1"},
                                                          {"a,b\n", "no row of numbers"},
                                                          {std::string("\xff\xfe"
                                                                       "1\0",
                                                                       4),
                                                           "UTF-8"}}) {
        const std::string& file = text;
        check_refused(Fault::BadModel, part, [&] { table(file); });
    }
    check_refused(Fault::Unsupported, "limit", [&] { table("\"" + std::string(200000, '1')); });
}

TEST_CASE_FIXTURE(Reader, "a table's rows are a batch, and a single row or column is a list") {
    CHECK(table("1,2,3,4", input("4")).shape == Shape{4});
    CHECK(table("1\n2\n3\n4", input("nx4")).shape == Shape{1, 4});
    CHECK(table("1,2\n3,4", input("1x1x2x2")).shape == Shape{1, 1, 2, 2});
    CHECK(table("1,2,3,4\n5,6,7,8", input("nx1x2x2")).shape == Shape{2, 1, 2, 2});
    CHECK(table("7", input("scalar")).shape.empty());
    check_refused(Fault::Shape, "2x2", [&] { table("1,2\n3,4", input("nx4")); });
    check_refused(Fault::Shape, "1x2", [&] { table("1,5", input("nx1")); });
    check_refused(Fault::Shape, "3x2", [&] { table("1,2\n3,4\n5,6", input("2x3")); });
}

TEST_CASE_FIXTURE(Reader, "an array takes the input's type unless a value would change its meaning") {
    CHECK(array(Float64, {2}, {0.1, -INFINITY}, input("2")).reals() == Values{0.1F, -INFINITY});
    CHECK(array(Int64, {2}, {-3, 7}, input("2", Float16)).reals() == Values{-3, 7});
    CHECK(array(Float64, {2}, {0, 255}, input("2", Uint8)).reals() == Values{0, 255});
    CHECK(array(Int32, {2}, {0, 1}, input("2", Bool)).type == Bool);
    CHECK(array(Bool, {2}, {0, 1}, input("2", Int64)).reals() == Values{0, 1});
    CHECK(warnings.empty());
    array(Uint8, {3, 2, 2}, {}, input("1x3x2x2"));
    CHECK(warnings.find("from 0 to 255") != std::string::npos);

    const auto refused = [&](ElementType from, double value, ElementType to) {
        check_refused(Fault::Type, "element 1 is", [&] { array(from, {2}, {0, value}, input("2", to)); });
    };
    refused(Float64, 1e39, Float32);
    refused(Int32, 70000, Float16);
    refused(Float32, 0.5, Uint8);
    refused(Float32, NAN, Int32);
    refused(Float64, 0x1p63, Int64);
    refused(Int64, 0x1p31, Int32);
    refused(Int8, -1, Uint64);
    refused(Int32, 2, Bool);
}

TEST_CASE_FIXTURE(Reader, "an array may lack axes of one, but is never rearranged") {
    const auto shape = [&](const Shape& given, const char* declared) {
        return array(Float32, given, {}, input(declared)).shape;
    };
    CHECK(shape({3, 4, 5}, "n,3,h,w") == Shape{1, 3, 4, 5});
    CHECK(shape({1, 4, 5}, "n,1,h,w") == Shape{1, 1, 4, 5});
    CHECK(shape({4, 5}, "1,4,5,1") == Shape{1, 4, 5, 1});
    CHECK(shape({6, 4, 5}, "n,1,4,5") == Shape{6, 1, 4, 5});
    CHECK(shape({2, 8}, "2,batch,8") == Shape{2, 1, 8});
    CHECK(shape({1}, "scalar").empty());
    check_refused(Fault::Shape, "moveaxis", [&] { shape({4, 5, 3}, "1,3,4,5"); });
    check_refused(Fault::Shape, "3x1", [&] { shape({3, 1}, "1,3"); });
    check_refused(Fault::Shape, "[n, 2, 3]", [&] { shape({6}, "n,2,3"); });
    check_refused(Fault::Shape, "4x3", [&] { shape({3}, "4,3"); });
}

TEST_CASE("typed numbers fill an input") {
    CHECK(parse_literal("16000", input("scalar", Int64)).integer(0) == 16000);
    CHECK(parse_literal("0.5", input("2x2")).reals() == Values(4, 0.5));
    CHECK(parse_literal("[[1, 2], [3, 4]]", input("2x2")).reals() == Values{1, 2, 3, 4});
    CHECK(parse_literal("5,6,7", input("batch,length", Int32)).shape == Shape{1, 3});
    CHECK(parse_literal("True", input("1", Bool)).integer(0) == 1);
    check_refused(Fault::InvalidArgument, "'16k'", [] { parse_literal("16k", input("1")); });
    check_refused(Fault::Shape, "do not fill", [] { parse_literal("1,5", input("1")); });
    check_refused(Fault::Type, "uint8 cannot hold", [] { parse_literal("-1", input("1", Uint8)); });
}

TEST_CASE("a shape is read in every form in which it is printed") {
    const auto shape = [](const std::string& text) { return to_string(*input(text).shape); };
    for (const char* text :
         {"1x3x64x96", "[1,3,64,96]", "[1, 3, 64, 96]", "(1, 3, 64, 96)", "1×3×64×96", "1 × 3 × 64 × 96"})
        CHECK(shape(text) == "1x3x64x96");
    for (const char* text : {"[max_len, 3, ?]", "max_len×3×-1", "max_len,3,-1"})
        CHECK(shape(text) == "[max_len, 3, ?]");
    CHECK(shape("-1x3") == "[?, 3]");
    CHECK(shape("[max_len]") == "[max_len]");
    CHECK(shape("(5,)") == "5");
    CHECK(shape("[]") == "scalar");
    for (const char* text : {"[1,3", "[1,,3]", "1×", "[,]"})
        check_refused(Fault::InvalidArgument, text, [&] { shape(text); });
}
