#pragma once

#include <filesystem>
#include <tensorpass.hpp>

#include "editor/toolkit/running/picture_texture.hpp"
#include "plugin/demo/scene.hpp"
#include "runtime/model/model.hpp"

// What the editor feeds to a model.
namespace tp::editor {

/// Where a tensor of rank 4 keeps a picture.
struct PictureAxes {
    int channels = 1;
    int rows = 2;
    int columns = 3;
};
/// Nothing if the tensor cannot hold one.
std::optional<PictureAxes> picture_axes(const Tensor& tensor, TensorLayout layout);

/// The tensor's shape, with usual values for its free dimensions.
Shape trial_shape(const Model& model, const Tensor& tensor, const std::optional<PictureAxes>& axes);

struct Input {
    enum class Source { Noise, Numbers, File, Scene, State };

    const Tensor* tensor = nullptr;
    std::optional<PictureAxes> axes;
    Source source = Source::Noise;
    Shape shape;
    int seed = 1;
    /// Repeated until they fill the tensor.
    std::vector<double> numbers{0};
    /// A file's values, or its picture as toolkit::read_picture_file() gives it.
    Array file;
    bool file_is_picture = false;
    std::string file_name;
    /// Not yet given to the instance.
    bool changed = true;
};

/// Each change either succeeds, or throws and leaves the input as it was.
class Inputs {
public:
    /// The model and its handles must outlive this.
    Inputs(const demo::Gl& gl, const Model& model, const tensorpass::Model& loaded, tensorpass::Instance& instance);

    void load(Input& input, const std::filesystem::path& path) const;
    /// Each is "NAME=FILE" or "FILE", as for `tensorpass run`.
    void load(const std::vector<std::string>& arguments);
    static void set_numbers(Input& input, std::string_view text);
    static void set_shape(Input& input, std::string_view text);
    /// Takes the choices made for another import of the model, where they still fit.
    void inherit(const Inputs& earlier);

    /// Gives the instance what has changed, and the scene at this time.
    void feed(float seconds);

    std::vector<Input> all;

private:
    /// Each is made when first needed, and then kept, since the inspector's mirrors may still be reading it.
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
