#pragma once

#include <string_view>

#include "../probes/values.hpp"

// Says what a tensor's numbers mean. docs/guides/results.md describes the text form, which an asset keeps.
namespace tp::inspector {

/// The meaning of one number in a row of boxes or points. Scores stands for a score for each class.
enum class Field { Skip, X1, Y1, X2, Y2, CentreX, CentreY, Width, Height, X, Y, Score, Class, Scores };

struct View {
    enum class Kind { Tensor, Numbers, Classes, Boxes, Points, Mask, Line, Waveform, Spectrogram };
    enum class Activation { None, Softmax, Sigmoid };
    enum class Skeleton { None, Body, Hand };

    Kind kind = Kind::Tensor;
    /// The shape to see the tensor in, or none for its own. One extent may be -1.
    Extents shape;
    /// The picture input that boxes, points and masks lie on, or "" for the largest.
    std::string over;
    std::vector<Field> columns;
    /// The last two axes are swapped: each box is a column, or a spectrogram's time runs down.
    bool transposed = false;
    /// Coordinates run from 0 to 1, and are not the input's pixels.
    bool normalised = false;
    /// Each point is the peak of a plane of the tensor.
    bool heatmaps = false;
    Skeleton skeleton = Skeleton::None;
    /// The names of the outputs that hold each box's score, class and points. Classes uses `classes` too.
    std::string scores;
    std::string classes;
    std::string points;
    /// What turns raw scores into probabilities.
    Activation activation = Activation::None;
    /// Boxes and points that score less are hidden.
    double threshold = 0.25;
    /// A box is hidden if its intersection over union with a better one of its class is more than this.
    double overlap = 1;
    int top = 5;
    /// A sound's samples a second, and for an input that a sound is streamed through, the samples that each run sees
    /// and those from one run to the next. 0 means not chosen.
    int rate = 0;
    int window = 0;
    int hop = 0;

    bool lies_on_picture() const { return kind == Kind::Boxes || kind == Kind::Points || kind == Kind::Mask; }
    bool operator==(const View&) const = default;
};

/// These follow the order of their enumerations.
inline constexpr std::array<const char*, 9> kViewNames{"tensor", "numbers", "classes",  "boxes",      "points",
                                                       "mask",   "line",    "waveform", "spectrogram"};
inline constexpr std::array<const char*, 3> kActivationNames{"none", "softmax", "sigmoid"};
inline constexpr std::array<const char*, 3> kSkeletonNames{"none", "body", "hand"};

/// The key of the metadata entry that holds a tensor's view.
std::string view_key(std::string_view tensor);

/// Reads text such as "boxes,columns=x1:y1:x2:y2:score,threshold=0.5". This and the next two throw
/// std::invalid_argument, with a message for the user.
View parse_view(std::string_view text);
std::vector<Field> parse_columns(std::string_view text);
/// Reads text such as "468x3", "[-1, 3]" or "1×3×8×8".
Extents parse_view_shape(std::string_view text);

/// Leaves out the options that have their defaults.
std::string view_text(const View& view);
std::string columns_text(const std::vector<Field>& columns);

/// Returns the same elements in another shape, or as they are if `shape` is empty. Throws std::invalid_argument if it
/// does not fit.
Values reshaped(Values values, const Extents& shape);

}  // namespace tp::inspector
