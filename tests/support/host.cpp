#include "tests/support/host.hpp"

#include <algorithm>
#include <cmath>

namespace tp::test {
namespace {

GLint level_parameter(const GladGLContext& gl, GLenum name) {
    GLint value = 0;
    gl.GetTexLevelParameteriv(GL_TEXTURE_2D, 0, name, &value);
    return value;
}

}  // namespace

Picture::Picture(int width, int height, const std::function<Colour(int, int)>& colour) : width(width), height(height) {
    for (int i = 0; i < width * height; ++i) texels.push_back(colour(i % width, i / width));
}

Picture Picture::noise(int width, int height, uint32_t seed, float low, float high) {
    std::mt19937 random(seed);
    return Picture(width, height).each([&](Colour colour) {
        for (float& value : colour) value = low + (high - low) * static_cast<float>(random()) * 0x1p-32F;
        return colour;
    });
}

const Colour& Picture::at(int x, int y) const {
    return texels[std::clamp(y, 0, height - 1) * width + std::clamp(x, 0, width - 1)];
}

Colour Picture::sample(double x, double y) const {
    const int left = std::floor(x - 0.5);
    const int top = std::floor(y - 0.5);
    Colour colour{};
    for (size_t c = 0; c < colour.size(); ++c) {
        const auto row = [&](int j) { return std::lerp(at(left, j)[c], at(left + 1, j)[c], x - 0.5 - left); };
        colour[c] = std::lerp(row(top), row(top + 1), y - 0.5 - top);
    }
    return colour;
}

Picture Picture::each(const std::function<Colour(Colour)>& change) const {
    return {width, height, [&](int x, int y) { return change(at(x, y)); }};
}

Picture Picture::part(const tp_rect& rect) const {
    return {rect.width, rect.height, [&](int x, int y) { return at(rect.x + x, rect.y + y); }};
}

Picture Picture::flipped() const {
    return {width, height, [&](int x, int y) { return at(x, height - 1 - y); }};
}

Picture Picture::resized(int columns, int rows) const {
    return {columns, rows,
            [&](int x, int y) { return sample((x + 0.5) * width / columns, (y + 0.5) * height / rows); }};
}

Picture Picture::with(const Picture& inner, int left, int top) const {
    return {width, height, [&](int x, int y) {
                const bool inside = x >= left && x < left + inner.width && y >= top && y < top + inner.height;
                return inside ? inner.at(x - left, y - top) : at(x, y);
            }};
}

Array Picture::tensor(int channels, tp_layout layout) const {
    const bool last = layout == TP_LAYOUT_NHWC;
    std::vector<double> values(texels.size() * channels);
    for (size_t i = 0; i < texels.size(); ++i) {
        for (int c = 0; c < channels; ++c) values[last ? i * channels + c : c * texels.size() + i] = texels[i][c];
    }
    return floats(last ? Shape{1, height, width, channels} : Shape{1, channels, height, width}, values);
}

void check_same(const Picture& actual, const Picture& expected, float tolerance) {
    REQUIRE(actual.width == expected.width);
    REQUIRE(actual.height == expected.height);
    size_t i = 0;
    const auto channel = [&](const Picture& picture) { return picture.texels[i / 4][i % 4]; };
    const size_t count = 4 * actual.texels.size();
    while (i < count &&
           std::abs(channel(actual) - channel(expected)) <= tolerance * std::max(1.0F, std::abs(channel(expected)))) {
        ++i;
    }
    CHECK_MESSAGE(i == count, "channel ", i % 4, " at ", i / 4 % actual.width, ", ", i / 4 / actual.width, " is ",
                  i < count ? channel(actual) : 0, ", not ", i < count ? channel(expected) : 0);
}

GLuint Host::texture(GLenum format, const Picture& picture, GLenum filter) const {
    GLuint name = 0;
    gl.GenTextures(1, &name);
    gl.BindTexture(GL_TEXTURE_2D, name);
    gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, filter);
    const bool stencil = format == GL_DEPTH24_STENCIL8;
    const bool depth =
        format == GL_DEPTH_COMPONENT16 || format == GL_DEPTH_COMPONENT24 || format == GL_DEPTH_COMPONENT32F;
    gl.TexImage2D(GL_TEXTURE_2D, 0, format, picture.width, picture.height, 0,
                  stencil ? GL_DEPTH_STENCIL
                  : depth ? GL_DEPTH_COMPONENT
                          : GL_RGBA,
                  stencil ? GL_UNSIGNED_INT_24_8 : GL_FLOAT, nullptr);
    upload(name, picture);
    return name;
}

void Host::upload(GLuint texture, const Picture& picture) const {
    gl.BindTexture(GL_TEXTURE_2D, texture);
    const bool depth = level_parameter(gl, GL_TEXTURE_DEPTH_SIZE) > 0;
    const Array values = picture.tensor(depth ? 1 : 4, TP_LAYOUT_NHWC);
    gl.TexSubImage2D(GL_TEXTURE_2D, 0, 0, 0, picture.width, picture.height, depth ? GL_DEPTH_COMPONENT : GL_RGBA,
                     GL_FLOAT, values.bytes.data());
}

Picture Host::download(GLuint texture) const {
    gl.BindTexture(GL_TEXTURE_2D, texture);
    Picture picture(level_parameter(gl, GL_TEXTURE_WIDTH), level_parameter(gl, GL_TEXTURE_HEIGHT));
    if (level_parameter(gl, GL_TEXTURE_DEPTH_SIZE) == 0) {
        gl.GetTexImage(GL_TEXTURE_2D, 0, GL_RGBA, GL_FLOAT, picture.texels.data());
        return picture;
    }
    Floats depths(picture.texels.size());
    gl.GetTexImage(GL_TEXTURE_2D, 0, GL_DEPTH_COMPONENT, GL_FLOAT, depths.data());
    for (size_t i = 0; i < depths.size(); ++i) picture.texels[i][0] = depths[i];
    return picture;
}

int64_t Host::buffer_bytes() const {
    int64_t total = 0;
    for (GLuint name = 1; name < 4096; ++name) {
        if (!gl.IsBuffer(name)) continue;
        GLint64 size = 0;
        gl.BindBuffer(GL_ARRAY_BUFFER, name);
        gl.GetBufferParameteri64v(GL_ARRAY_BUFFER, GL_BUFFER_SIZE, &size);
        total += size;
    }
    return total;
}

bool has_binary_formats() {
    GLint count = 0;
    Host().gl.GetIntegerv(GL_NUM_PROGRAM_BINARY_FORMATS, &count);
    WARN(count > 0);
    return count > 0;
}

Model accumulator(const Shape& state) {
    ModelBuilder m;
    const TensorIndex x = m.input("x", {state.end() - 2, state.end()});
    const TensorIndex next = m.op("Add", {x, m.input("sum", state)});
    const TensorIndex y = m.op("Neg", {next});
    Model model = m.finish({y, next});
    model.tensors[y].name = "y";
    model.tensors[next].name = "next";
    model.settings.state_pairs = {{"next", "sum", static_cast<int32_t>(state.size()) - 2}};
    return model;
}

int finish_in_slices(tensorpass::Instance& instance, float budget_ms) {
    int frames = 0;
    do {
        if (!instance.advance(budget_ms) || ++frames > 100000) FAIL("the run does not advance");
    } while (instance.status().running != 0);
    return frames;
}

}  // namespace tp::test
