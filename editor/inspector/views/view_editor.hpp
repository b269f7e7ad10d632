#pragma once

#include "../panels/workspace.hpp"

namespace tp::inspector {

/// These follow the order of View::Kind.
inline constexpr std::array<const char*, 9> kViewTitles{"Tensor", "Numbers", "Classes",  "Boxes",      "Points",
                                                        "Mask",   "Line",    "Waveform", "Spectrogram"};

/// The form in which the user corrects a tensor's view. Each change takes effect at once.
class ViewEditor {
public:
    explicit ViewEditor(Workspace& workspace) : workspace_(workspace) {}

    /// `answer` must have a reading. Returns true if the user has chosen another kind of view.
    bool draw(int tensor, const Meanings::Answer& answer);

    /// Why the last text that was typed was refused.
    std::string problem;

private:
    template <typename Take>
    void text_field(const char* name, const std::string& text, const char* hint, const char* tip, Take take);
    void draw_place(View& view, const Ports& ports, const std::string& name);
    void draw_options(View& view, const std::string& name);

    Workspace& workspace_;
    /// The text that is being typed in each field.
    std::map<std::string, std::string> drafts_;
};

}  // namespace tp::inspector
