#pragma once

#include <filesystem>
#include <tensorpass.hpp>

#include "editor/toolkit/running/picture_texture.hpp"
#include "plugin/demo/scene.hpp"
#include "runtime/model/model.hpp"

// The sources of the values that the editor feeds to a model's inputs.
namespace tp::editor {

/// The axes of a tensor of rank 4 that hold a picture's channels, rows and columns.
struct PictureAxes {
    int channels = 1;
    int rows = 2;
    int columns = 3;
};
/// Returns a tensor's picture axes, or nothing if it cannot hold a picture.
std::optional<PictureAxes> picture_axes(const Tensor& tensor, TensorLayout layout);

/// Returns the tensor's shape, with typical values for its free dimensions.
Shape trial_shape(const Model& model, const Tensor& tensor, const std::optional<PictureAxes>& axes);

struct Input {
    enum class Source { Noise, Numbers, File, Scene, State };

    const Tensor* tensor = nullptr;
    std::optional<PictureAxes> axes;
    Source source = Source::Noise;
    Shape shape;
    int seed = 1;
    /// These numbers are repeated until they fill the tensor.
    std::vector<double> numbers{0};
    /// A file's values, or its picture as toolkit::read_picture_file() gives it.
    Array file;
    bool file_is_picture = false;
    std::string file_name;
    /// Whether the input has changed since it was last given to the instance.
    bool changed = true;
};

/// The sources of all of a model's inputs. Each change either succeeds, or throws and leaves the input as it was.
class Inputs {
public:
    /// The model and its handles must outlive this.
    Inputs(const demo::Gl& gl, const Model& model, const tensorpass::Model& loaded, tensorpass::Instance& instance);

    void load(Input& input, const std::filesystem::path& path) const;
    /// Loads files from arguments of the form "NAME=FILE" or "FILE", as `tensorpass run` does.
    void load(const std::vector<std::string>& arguments);
    static void set_numbers(Input& input, std::string_view text);
    static void set_shape(Input& input, std::string_view text);
    /// Gives the first input these tokens, and gives masks, positions and caches the values that go with them. Returns
    /// false, and changes nothing, if the tokens do not fit.
    bool set_tokens(const std::vector<int32_t>& tokens);
    /// Copies the choices that were made for an earlier import of the model, where they still fit.
    void inherit(const Inputs& earlier);

    /// Gives the instance the inputs that have changed, and draws the scene at this time for those that use it.
    void feed(float seconds);

    std::vector<Input> all;

private:
    /// An input's textures. Each is made when it is first needed and then kept, since the inspector's mirrors may still
    /// be reading it.
    struct Textures {
        std::unique_ptr<demo::Target> scene;
        std::unique_ptr<toolkit::Texture> file;
    };

    void bind(const Input& input, GLuint texture, int64_t width, int64_t height);
    void feed(Input& input, float seconds);

    const demo::Gl& gl_;
    const Model& model_;
    const tensorpass::Model& loaded_;
    tensorpass::Instance& instance_;
    std::optional<demo::Scene> scene_;
    std::vector<Textures> textures_;
};

}  // namespace tp::editor
