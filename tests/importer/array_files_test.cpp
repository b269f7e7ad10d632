#include "editor/importer/arrays/array_files.hpp"

#include <cmath>

#include "editor/importer/arrays/test_case.hpp"
#include "tests/importer/onnx_text.hpp"

using namespace tp;
using namespace tp::importer;
using namespace tp::test;
using namespace std::string_literals;

namespace {

Array npy(const std::string& fields, const std::string& data, char version = 1) {
    const std::string header = "{" + fields + "}\n";
    const std::string length = static_cast<char>(header.size()) + std::string(version == 1 ? 1 : 3, '\0');
    return read_array(Scratch().write("A.NPY", "\x93NUMPY"s + version + '\0' + length + header + data));
}

bool passes(double actual, double expected, ElementType type = ElementType::Float32, const Tolerance& tolerance = {}) {
    return !compare(Array::from_doubles(type, {2}, {100, actual}), Array::from_doubles(type, {2}, {100, expected}),
                    tolerance);
}

}  // namespace

TEST_CASE("arrays of every type and shape survive a .npy file") {
    const Scratch scratch;
    for (const int type : {1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 13}) {
        for (const Shape& shape : {Shape{}, Shape{3}, Shape{2, 0}, Shape{1, 2, 3}}) {
            const Array array = Array::from_doubles(static_cast<ElementType>(type), shape,
                                                    std::vector<double>(element_count(shape), 7));
            write_npy(array, scratch / "a.npy");
            CHECK(!compare(read_array(scratch / "a.npy"), array));
        }
    }
}

TEST_CASE("a written header is NumPy's") {
    const std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (1,), }";
    const Bytes file = encode_npy(Array::from_integers(ElementType::Uint8, {1}, {'!'}));
    CHECK(std::string(as_text(file.span())) ==
          "\x93NUMPY\1\0v\0"s + header + std::string(117 - header.size(), ' ') + "\n!");
}

TEST_CASE("Fortran order, big-endian data and later versions are read") {
    CHECK(npy("'descr': '|u1', 'fortran_order': True, 'shape': (2, 3)", "\1\4\2\5\3\6").integers() ==
          std::vector<int64_t>{1, 2, 3, 4, 5, 6});
    CHECK(npy(R"("shape": (2L,), "descr": ">i2", "fortran_order": False)", "\1\2\xff\xfe", 2).integers() ==
          std::vector<int64_t>{258, -2});
    CHECK(npy("'descr': '|b1', 'fortran_order': False, 'shape': ()", "\7", 3).bytes.data()[0] == std::byte{1});
}

TEST_CASE("damaged and unsupported arrays are refused") {
    check_refused(Fault::BadModel, "takes 8", [] { npy("'descr': '<f4', 'shape': (2,)", "1234"); });
    check_refused(Fault::BadModel, "lacks", [] { npy("'descr': '<f4'", "1234"); });
    check_refused(Fault::BadModel, "version is 4", [] { npy("", "", 4); });
    check_refused(Fault::Shape, "negative", [] { npy("'descr': '<f4', 'shape': (-1,)", ""); });
    check_refused(Fault::Unsupported, "limit", [] { npy("'descr': '<f4', 'shape': (4294967296, 4294967296)", ""); });
    check_refused(Fault::Unsupported, "'O'", [] { npy("'descr': '|O', 'shape': ()", ""); });
    const Bytes file = encode_npy(Array::from_doubles(ElementType::Float32, {1}, {1}));
    for (size_t size = 0; size < file.size(); ++size) CHECK_THROWS_AS(decode_npy(file.slice(0, size)), Error);
    const Scratch scratch;
    check_refused(Fault::BadModel, "not an ONNX tensor", [&] { read_array(scratch.write("a.pb", "\xff")); });
    check_refused(Fault::BadModel, "git lfs pull",
                  [&] { read_array(scratch.write("a.pb", "version https://git-lfs\n")); });
    check_refused(Fault::Unsupported, "string",
                  [&] { read_array(scratch.write("a.pb", onnx_tensor("data_type: 8"))); });
}

TEST_CASE("comparison follows the stated tolerances") {
    CHECK(passes(1.001, 1));
    CHECK(!passes(1.0011, 1));
    CHECK(!passes(2e-5, 0));
    CHECK(passes(1.004, 1, ElementType::Float16));
    CHECK(!passes(1.006, 1, ElementType::Float16));
    CHECK(passes(0.09, 0, ElementType::Float32, {1e-3}));
    CHECK(!passes(0.11, 0, ElementType::Float32, {1e-3}));
    CHECK(passes(NAN, NAN));
    CHECK(passes(INFINITY, INFINITY));
    CHECK(!passes(NAN, 1));
    CHECK(!passes(1, NAN));
    CHECK(!passes(-INFINITY, INFINITY));
    CHECK(!passes(1e38, INFINITY, ElementType::Float32, {1e-3}));
    const Array large = Array::from_integers(ElementType::Int64, {1}, {INT64_MAX});
    CHECK(compare(Array::from_integers(ElementType::Int64, {1}, {INT64_MAX - 1}), large, {0.5}));
    CHECK(compare(Array::from_integers(ElementType::Int64, {}, {INT64_MAX}), large));
    CHECK(compare(Array::from_integers(ElementType::Uint64, {1}, {INT64_MAX}), large));
}

TEST_CASE("cases are found and loaded in order") {
    const Scratch scratch;
    const std::string tensor = onnx_tensor("data_type: 7 int64_data: 3");
    for (const char* name : {"b/model.onnx", "a/deep/model.onnx", "c/notes.txt"}) scratch.write(name, "");
    std::filesystem::create_directory_symlink(scratch.path(), scratch / "c/loop");
    CHECK(find_cases(scratch.path()) == std::vector{scratch / "a/deep", scratch / "b"});
    check_refused(Fault::File, "absent", [&] { find_cases(scratch / "absent"); });
    check_refused(Fault::File, "no data set", [&] { load_case(scratch / "b"); });

    scratch.write("b/test_data_set_10/output_0.pb", tensor);
    scratch.write("b/test_data_set_2/input_0.pb", tensor);
    scratch.write("b/case.json", R"({"range_tolerance": 0.25, "skip_outputs": [2]})");
    const TestCase test = load_case(scratch / "b");
    CHECK(test.data_sets.at(0).inputs.at(0).integer(0) == 3);
    CHECK(test.data_sets.at(1).name == "test_data_set_10");
    CHECK(test.tolerance.range == 0.25);
    CHECK(test.skip_outputs == std::vector<size_t>{2});

    scratch.write("b/case.json", "{");
    check_refused(Fault::File, "case.json", [&] { load_case(scratch / "b"); });
    scratch.write("b/test_data_set_2/input_2.pb", tensor);
    check_refused(Fault::File, "input_1.pb", [&] { load_case(scratch / "b"); });
}
