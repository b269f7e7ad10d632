#pragma once

#include <imgui.h>

#include "runtime/model/model.hpp"

namespace tp::editor {

/// The page of the import dialog that fits a model to a game. Each step is typed as its flag of `import` spells it.
class FittingPage {
public:
    FittingPage(Fitting fitting, ImFont* const& bold) : typed_(std::move(fitting)), bold_(bold) {}

    /// Draws the page, with choices from the inputs and outputs of `model`. Returns true if the user asks to apply it.
    bool draw(const Model& model);

    /// The steps that are not blank.
    Fitting fitting() const;

private:
    /// Draws a field for each text. Below them is a list of `offers`, from which to add one.
    static void draw_steps(const char* name, const char* tip, const char* hint, std::vector<std::string>& texts,
                           const std::vector<std::pair<std::string, std::string>>& offers);

    Fitting typed_;
    ImFont* const& bold_;
};

}  // namespace tp::editor
