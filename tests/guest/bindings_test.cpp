// Tests bindings that disagree with one another, and bindings whose GL objects have changed since they were bound.
#include "tests/support/host.hpp"

namespace tp::test {
namespace {

/// Computes y = a + b, where both inputs have the shape [symbol, 2].
Model sum_with_symbol(const std::string& symbol) {
    ModelBuilder m;
    const TensorIndex a = m.input("a", {-1, 2});
    const TensorIndex b = m.input("b", {-1, 2});
    Model model = m.finish({m.op("Add", {a, b})});
    for (const TensorIndex input : {a, b}) model.tensors[input].shape.value()[0].symbol = symbol;
    return model;
}

struct Filter : Host {
    Filter() {
        instance.bind_texture("x", input);
        instance.bind_texture("y", output);
    }

    void resize(GLuint texture, GLint format, int side) const {
        gl.BindTexture(GL_TEXTURE_2D, texture);
        gl.TexImage2D(GL_TEXTURE_2D, 0, format, side, side, 0, GL_RGBA, GL_FLOAT, nullptr);
    }

    GLuint input = texture(GL_RGBA32F, Picture::noise(8, 8));
    GLuint output = texture(GL_RGBA32F, {8, 8});
    tensorpass::Instance instance = instantiate(scaler({1, 4, -1, -1}, 1));
};

/// A buffer from glBufferStorage with no flags, which only the GPU may write.
GLuint immutable_buffer(const Host& host, const Floats& contents) {
    const auto storage = reinterpret_cast<void (*)(GLenum, GLsizeiptr, const void*, GLbitfield)>(
        HeadlessContext::loader("glBufferStorage"));
    GLuint name = 0;
    host.gl.GenBuffers(1, &name);
    host.gl.BindBuffer(GL_ARRAY_BUFFER, name);
    storage(GL_ARRAY_BUFFER, std::ssize(contents) * 4, contents.data(), 0);
    return name;
}

}  // namespace

TEST_CASE_FIXTURE(Host, "a texture is refused for a batch of several, whichever is set first") {
    const GLuint picture = texture(GL_RGBA8, {4, 4});
    tensorpass::Instance instance = instantiate(scaler({-1, 3, 4, 4}, 2));
    const Array batch = random_array({8, 3, 4, 4});
    write(instance, "x", batch);
    check_fails(TP_ERROR_SHAPE, "a batch of 8", [&] { instance.bind_texture("x", picture); });
    const tp_image_desc image{sizeof image, TP_PIXELS_RGBA8, batch.bytes.data(), 4, 4};
    check_fails(TP_ERROR_SHAPE, "a batch of 8", [&] { instance.write_image("x", image); });
    instance.enqueue();
    check_close(read(instance, "y"), evaluate(scaler({-1, 3, 4, 4}, 2), {batch})[0]);

    instance.set_shape("x", Shape{1, 3, 4, 4});
    instance.bind_texture("x", picture);
    instance.set_shape("x", Shape{8, 3, 4, 4});
    check_fails(TP_ERROR_SHAPE, "a batch of 8", [&] { instance.enqueue(); });
}

TEST_CASE_FIXTURE(Host, "two values for one symbol are refused, unless the symbol only means unknown") {
    const std::vector<Array> inputs{random_array({8, 2}), random_array({1, 2})};
    const Model model = sum_with_symbol("batch");
    tensorpass::Instance instance = instantiate(model);
    check_fails(TP_ERROR_SHAPE, "'batch' is 8 in the input 'a', but 1 in the input 'b'",
                [&] { run(instance, model, inputs); });
    const std::vector<Array> agreeing{inputs[0], inputs[0]};
    check_close(run(instance, model, agreeing), evaluate(model, agreeing));
    for (const char* unknown : {"", "?", "None"}) {
        const Model loose = sum_with_symbol(unknown);
        tensorpass::Instance other = instantiate(loose);
        check_close(run(other, loose, inputs), evaluate(loose, inputs));
    }
}

TEST_CASE_FIXTURE(Filter, "a texture that was resized, reformatted or deleted since it was bound is refused") {
    instance.enqueue();
    resize(output, GL_RGBA32F, 16);
    check_fails(TP_ERROR_INVALID_ARGUMENT, "was 8 by 8 when it was bound, and is now 16 by 16",
                [&] { instance.enqueue(); });
    check_fails(TP_ERROR_INVALID_ARGUMENT, "'y'", [&] { instance.advance(1); });
    resize(output, GL_RGBA8, 8);
    check_fails(TP_ERROR_INVALID_ARGUMENT, "format", [&] { instance.enqueue(); });
    instance.bind_texture("y", output);
    CHECK(instance.enqueue());
    resize(input, GL_RGBA32F, 4);
    check_fails(TP_ERROR_INVALID_ARGUMENT, "'x'", [&] { instance.enqueue(); });
    gl.DeleteTextures(1, &input);
    check_fails(TP_ERROR_INVALID_ARGUMENT, "deleted", [&] { instance.enqueue(); });
}

TEST_CASE_FIXTURE(Filter, "a rectangle stays bound while its texture still holds it") {
    tp_texture_desc part = texture_desc(output);
    part.rect = {0, 0, 8, 8};
    instance.bind_texture("y", part);
    resize(output, GL_RGBA32F, 16);
    instance.enqueue();
    check_same(download(output).part(part.rect), Picture::noise(8, 8), 0);
}

TEST_CASE_FIXTURE(Filter, "a paused run is dropped if its output is resized") {
    instance.advance(kTinyBudget);
    REQUIRE(instance.status().running == 1);
    resize(output, GL_RGBA32F, 16);
    check_fails(TP_ERROR_INVALID_ARGUMENT, "16 by 16", [&] { instance.advance(1000); });
    CHECK(instance.status().runs == 0);

    resize(output, GL_RGBA32F, 8);
    instance.advance(kTinyBudget);
    resize(input, GL_RGBA32F, 16);
    resize(output, GL_RGBA32F, 16);
    upload(input, Picture::noise(16, 16));
    instance.bind_texture("x", input);
    instance.bind_texture("y", output);
    finish_in_slices(instance, 1);
    check_same(download(output), Picture::noise(16, 16), 0);
}

TEST_CASE_FIXTURE(Host, "a buffer that has shrunk or was deleted since it was bound is refused") {
    tensorpass::Instance instance = instantiate(scaler({8}, 2));
    instance.write("x", Floats(8, 1));
    const GLuint output = buffer(32);
    const GLuint count = buffer(4);
    instance.bind_buffer("y", output);
    instance.bind_count("y", count, 0);
    gl.BindBuffer(GL_ARRAY_BUFFER, output);
    gl.BufferData(GL_ARRAY_BUFFER, 16, nullptr, GL_DYNAMIC_COPY);
    check_fails(TP_ERROR_INVALID_ARGUMENT, "shrunk to 16 bytes", [&] { instance.enqueue(); });
    gl.BufferData(GL_ARRAY_BUFFER, 64, nullptr, GL_DYNAMIC_COPY);
    instance.enqueue();
    CHECK(read_buffer(output, 28, ElementType::Float32, {1}).real(0) == 2);
    gl.DeleteBuffers(1, &count);
    check_fails(TP_ERROR_INVALID_ARGUMENT, "count's buffer has been deleted", [&] { instance.enqueue(); });
}

TEST_CASE_FIXTURE(Filter, "a run in slices reads an input through its swizzle, as a whole run does") {
    for (const std::array<GLint, 4> swizzle :
         {std::array<GLint, 4>{GL_BLUE, GL_RED, GL_ONE, GL_GREEN}, {GL_RED, GL_GREEN, GL_BLUE, GL_ALPHA}}) {
        gl.BindTexture(GL_TEXTURE_2D, input);
        gl.TexParameteriv(GL_TEXTURE_2D, GL_TEXTURE_SWIZZLE_RGBA, swizzle.data());
        const Picture expected = Picture::noise(8, 8).each([&](Colour c) {
            return swizzle[0] == GL_RED ? c : Colour{c[2], c[0], 1, c[1]};
        });
        finish_in_slices(instance, kTinyBudget);
        check_same(download(output), expected, 0);
        instance.enqueue();
        check_same(download(output), expected, 0);
    }
}

TEST_CASE_FIXTURE(Host, "counts and state reach immutable buffers") {
    tensorpass::Instance instance = instantiate(accumulator({3, 1}));
    const GLuint count = immutable_buffer(*this, {0});
    const GLuint state = immutable_buffer(*this, {1, 1, 1});
    instance.write("x", Floats{1, 2, 3});
    instance.bind_buffer("sum", state);
    instance.bind_count("y", count, 0);
    instance.write_state("sum", 1, 1, Floats{50});
    instance.reset_state("sum", 2, 1);
    instance.enqueue();
    check_close(read_buffer(state, 0, ElementType::Float32, {3}), floats({3}, {2, 52, 3}), 0);
    CHECK(read_buffer(count, 0, ElementType::Int32, {1}).integer(0) == 3);
}

}  // namespace tp::test
