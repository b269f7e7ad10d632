#pragma once

#include <filesystem>
#include <tensorpass.hpp>

#include "editor/app/streaming/clip.hpp"
#include "editor/inspector/results/overlay.hpp"
#include "editor/toolkit/files/input_files.hpp"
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
    /// A file's values, or its picture as toolkit::read_picture_file() gives it. For a clip, it is the last
    /// frame that was read.
    Array file;
    bool file_is_picture = false;
    std::string file_name;
    /// Whether the input has changed since it was last given to the instance.
    bool changed = true;
    /// The sound or folder that the file is, if it is one, and for a sound the samples from one step to the next.
    std::shared_ptr<const Clip> clip;
    int64_t hop = 0;
    /// What the user should know about how the file was read.
    std::string note;

    bool streams() const { return source == Source::File && clip; }
    /// The samples that a run sees of a sound.
    int64_t window() const { return shape[clip->axis]; }
};

/// The sources of all of a model's inputs. Each change either succeeds, or throws and leaves the input as it was.
class Inputs {
public:
    /// The model and its handles must outlive this.
    Inputs(const demo::Gl& gl, const Model& model, const tensorpass::Model& loaded, tensorpass::Instance& instance);

    /// Loads an array, a picture, a sound or a folder of frames.
    void load(Input& input, const std::filesystem::path& path);
    /// Loads files and numbers from arguments such as "NAME=FILE", as `tensorpass run` does.
    void load(const std::vector<std::string>& arguments);
    /// Cuts an input's sound by the rate, window and hop of `pace`, or by those that suit the model where it has none.
    void set_pace(Input& input, const inspector::View& pace) { load_sound(input, input.clip->path, pace, input.clip); }
    /// Returns the view that the model stores for an input that takes a sound, or a plain waveform.
    inspector::View stored_pace(const Input& input) const;
    /// Resamples the sounds if an input such as `sr` has been given another rate.
    void follow_rate();
    static void set_numbers(Input& input, std::string_view text);
    static void set_shape(Input& input, std::string_view text);
    /// Gives the first input these tokens, and gives masks, positions and caches the values that go with them. Returns
    /// false, and changes nothing, if the tokens do not fit.
    bool set_tokens(const std::vector<int32_t>& tokens);
    /// Copies the choices that were made for an earlier import of the model, where they still fit.
    void inherit(const Inputs& earlier);

    /// Gives the instance the inputs that have changed, each clip's part for `step`, and the scene at `seconds`.
    void feed();
    /// Gives a state input its first shape, and zeros.
    void reset_state(const Input& input);

    bool streams() const;
    /// The number of runs that the shortest clip lasts.
    int64_t steps() const;
    /// Returns the first input that a sound feeds, or null.
    Input* sound();
    const Input* sound() const;

    /// Returns the picture that an input was last fed from a file, or null.
    std::shared_ptr<const inspector::Backdrop> backdrop(const std::string& name);

    std::vector<Input> all;
    int64_t step = 0;
    float seconds = 2;

private:
    /// An input's textures. Each is made when it is first needed and then kept, since the inspector's mirrors may still
    /// be reading it.
    struct Textures {
        std::unique_ptr<demo::Target> scene;
        std::unique_ptr<toolkit::Texture> file;
        std::shared_ptr<const inspector::Backdrop> backdrop;
    };

    void bind(const Input& input, GLuint texture, int64_t width, int64_t height);
    void feed(Input& input);
    void read_file(Input& input, const toolkit::GivenInput& given, bool sets_size) const;
    void load(Input& input, const toolkit::GivenInput& given);
    /// The file is read unless `known` holds it at the right rate.
    void load_sound(Input& input, const std::filesystem::path& path, const inspector::View& pace,
                    const std::shared_ptr<const Clip>& known = nullptr);
    Input* rate_input();

    const demo::Gl& gl_;
    const Model& model_;
    const tensorpass::Model& loaded_;
    tensorpass::Instance& instance_;
    std::optional<demo::Scene> scene_;
    std::vector<Textures> textures_;
};

}  // namespace tp::editor
