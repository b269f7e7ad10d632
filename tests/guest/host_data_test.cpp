// Tests host memory that has a handier type than its tensor, or holds only a crowd's living rows.
#include <cmath>

#include "tests/support/host.hpp"
#include "tests/support/steady.hpp"

namespace tp::test {
namespace {

using Ints = std::vector<int32_t>;

Model doubler(const Shape& shape, ElementType type) {
    return x_to_y(
        shape,
        [](ModelBuilder& m, TensorIndex x) {
            return m.op("Add", {x, x});
        },
        type);
}

}  // namespace

TEST_CASE_FIXTURE(Host, "floats stand for a float16 tensor") {
    tensorpass::Instance instance = instantiate(doubler({4}, ElementType::Float16));
    const Floats given{1.5F, -0.1F, 2049, 1e6F};
    const Floats expected{3, -0.199951171875F, 4096, INFINITY};
    Floats polled(4);
    const auto frame = [&] {
        instance.write("x", given);
        instance.enqueue();
        instance.request_readback("y");
        gl.Finish();
        CHECK(instance.poll_readback("y", polled));
    };
    frame();
    CHECK_FALSE(costs_anything(*this, frame));
    CHECK(polled == expected);
    CHECK(instance.read<float>("y") == expected);
    check_fails(TP_ERROR_SHAPE, "16 bytes", [&] { instance.write("x", Floats(2)); });
    check_fails(TP_ERROR_TYPE, "float16", [&] { instance.write("x", Ints(4)); });
}

TEST_CASE_FIXTURE(Host, "int32 stands for an int64 tensor, unless an element does not fit") {
    tensorpass::Instance instance = instantiate(doubler({2}, ElementType::Int64));
    instance.write("x", Ints{-7, INT32_MIN / 2});
    instance.enqueue();
    CHECK(instance.read<int32_t>("y") == Ints{-14, INT32_MIN});

    instance.write("x", Ints{-7, INT32_MAX});
    instance.enqueue();
    instance.request_readback("y");
    gl.Finish();
    Ints narrow(2);
    check_fails(TP_ERROR_TYPE, "holds 4294967294", [&] { instance.read<int32_t>("y"); });
    check_fails(TP_ERROR_TYPE, "holds 4294967294", [&] { instance.poll_readback("y", narrow); });
    std::vector<int64_t> wide(2);
    CHECK(instance.poll_readback("y", wide));
    CHECK(wide == std::vector<int64_t>{-14, 4294967294});
}

TEST_CASE_FIXTURE(Host, "a crowd writes and reads only its living rows") {
    tensorpass::Instance instance = instantiate(doubler({1000, 2}, ElementType::Int64));
    const Ints three{1, 2, 3, 4, 5, 6};
    check_fails(TP_ERROR_SHAPE, "8000 bytes", [&] { instance.write("x", three); });
    Ints polled(6);
    tp_result result = TP_INIT(tp_result);
    const auto frame = [&](uint32_t rows) {
        instance.set_rows(rows);
        instance.write("x", TP_INT32, three.data(), rows * sizeof(int32_t[2]));
        instance.enqueue();
        monitor.counts.copied_bytes = 0;
        instance.request_readback("y");
        CHECK(monitor.counts.copied_bytes == rows * 16);
        gl.Finish();
        polled.resize(size_t{2} * rows);
        CHECK(instance.poll_readback("y", polled, &result));
    };
    frame(1);
    for (const uint32_t rows : {0, 2, 3}) CHECK_FALSE(costs_anything(*this, [&] { frame(rows); }));
    CHECK(polled == Ints{2, 4, 6, 8, 10, 12});
    CHECK(result.dims[0] == 3);
    CHECK(result.bytes == 24);

    check_fails(TP_ERROR_SHAPE, "from 3 to 1000 rows of 8 bytes", [&] { instance.write("x", Ints(4)); });
    check_fails(TP_ERROR_SHAPE, "rows of 8 bytes", [&] { instance.write("x", Ints(7)); });
    check_fails(TP_ERROR_SHAPE, "rows of 8 bytes", [&] { instance.write("x", Ints(2002)); });

    // The other rows keep their values, which start as zeros.
    instance.set_rows(1);
    instance.write("x", Ints{10, 20});
    instance.set_rows(4);
    instance.enqueue();
    Ints four(8);
    instance.read("y", TP_INT32, four.data(), 32);
    CHECK(four == Ints{20, 40, 6, 8, 10, 12, 0, 0});
}

TEST_CASE_FIXTURE(Host, "a crowd that shrinks may be written before its rows are set") {
    tensorpass::Instance instance = instantiate(doubler({-1, 2}, ElementType::Int64));
    instance.set_shape("x", {4, 2});
    instance.set_rows(4);
    instance.set_shape("x", {2, 2});
    instance.write("x", Ints{1, 2, 3, 4});
    instance.set_rows(2);
    instance.enqueue();
    CHECK(instance.read<int32_t>("y") == Ints{2, 4, 6, 8});
}

TEST_CASE_FIXTURE(Host, "what is left in a crowd's other rows does not fail a read as int32") {
    tensorpass::Instance instance = instantiate(doubler({8, 4}, ElementType::Int64));
    instance.write("x", Ints(32, INT32_MAX));
    instance.set_rows(8);
    instance.enqueue();
    instance.set_rows(1);
    instance.write("x", Ints(4, 3));
    instance.enqueue();
    Ints expected(4, 6);
    expected.resize(32);
    CHECK(instance.read<int32_t>("y") == expected);
}

TEST_CASE_FIXTURE(Host, "state, and tensors that do not start with the batch, are copied only whole") {
    tensorpass::Instance instance = instantiate(accumulator({2, 3, 2}));
    instance.set_rows(1);
    instance.write("x", Floats{1, 2});
    instance.enqueue();
    Floats half(6);
    check_fails(TP_ERROR_SHAPE, "48 bytes", [&] { instance.read("y", TP_FLOAT32, half.data(), 24); });
    CHECK(instance.read<float>("y")[7] == -2);

    instance = instantiate(accumulator({3, 2}));
    instance.set_rows(1);
    check_fails(TP_ERROR_SHAPE, "24 bytes", [&] { instance.write("sum", Floats{1, 2}); });
}

}  // namespace tp::test
