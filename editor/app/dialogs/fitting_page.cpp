#include "editor/app/dialogs/fitting_page.hpp"

#include <fmt/format.h>

#include "editor/app/dialogs/dialog.hpp"
#include "editor/importer/fitting/tails.hpp"

namespace tp::editor {

Fitting FittingPage::fitting() const {
    Fitting fitting = typed_;
    for (const auto list :
         {&Fitting::appended, &Fitting::constants, &Fitting::heads, &Fitting::tails, &Fitting::outputs})
        std::erase(fitting.*list, "");
    return fitting;
}

void FittingPage::draw_steps(const char* name, const char* tip, const char* hint, std::vector<std::string>& texts,
                             const std::vector<std::pair<std::string, std::string>>& offers) {
    ImGui::PushID(name);
    for (size_t i = 0; i < texts.size(); ++i) {
        ImGui::PushID(static_cast<int>(i));
        field_label(i == 0 ? name : "", tip);
        ui::input(name, texts[i], hint, -ui::button_width("Remove") - ImGui::GetStyle().ItemSpacing.x);
        ImGui::SameLine();
        if (ui::button("Remove")) texts.erase(texts.begin() + i);
        ImGui::PopID();
    }
    field_label(texts.empty() ? name : "", tip);
    std::vector<std::string> choices{"Add…"};
    for (const auto& offer : offers) choices.push_back(offer.first);
    int chosen = 0;
    if (ui::combo(fmt::format("add {}", name).c_str(), chosen, choices, ImGui::GetContentRegionAvail().x) && chosen > 0)
        texts.push_back(offers[chosen - 1].second);
    ImGui::PopID();
    ImGui::Spacing();
}

bool FittingPage::draw(const Model& model) {
    ui::heading("Fit to a game", bold_);
    ImGui::Separator();
    const auto ports = [&](const std::vector<TensorIndex>& tensors, const char* suffix) {
        std::vector<std::pair<std::string, std::string>> offers;
        offers.reserve(tensors.size() + 1);
        for (const TensorIndex index : tensors)
            offers.emplace_back(model.tensors[index].name, model.tensors[index].name + suffix);
        return offers;
    };
    const auto kinds = [](std::span<const importer::TailKind> all) {
        std::vector<std::pair<std::string, std::string>> offers;
        offers.reserve(all.size());
        for (const importer::TailKind& kind : all)
            offers.emplace_back(fmt::format("{}: {}", kind.name, kind.description), kind.name);
        return offers;
    };
    auto outputs = ports(model.main().outputs, "");
    outputs.emplace_back("An intermediate tensor, by name", "");

    draw_steps("Append", "Feeds outputs to the inputs of another model. Its path starts from this model's folder.",
               "head.onnx,output=input", typed_.appended, {{"Another model", ""}});
    draw_steps("Constants", "Fixes an input to numbers, or to a .npy file", "sr=16000", typed_.constants,
               ports(model.main().inputs, "="));
    draw_steps("Heads", "Turns what a game has into an input", "logmel", typed_.heads, kinds(importer::head_kinds()));
    draw_steps("Tails", "Turns an output into what a game uses", "topk,k=5", typed_.tails,
               kinds(importer::tail_kinds()));
    for (const importer::TailKind& kind : importer::tail_kinds()) {
        if (typed_.tails.empty() || *kind.options == 0 || !typed_.tails.back().starts_with(kind.name)) continue;
        field_label("");
        ui::paragraph(
            fmt::format("Options follow after commas, as in of=NAME. {} also has: {}", kind.name, kind.options),
            ui::kDim);
    }
    draw_steps("Outputs", "Keeps only these outputs, and drops whatever they do not need", "A tensor's name",
               typed_.outputs, outputs);
    field_label("Tokenizer", "A file to store in the asset. Its path starts from this model's folder.");
    ui::input("Tokenizer", typed_.tokenizer, "tokenizer.json", ImGui::GetContentRegionAvail().x);
    field_label("");
    return ui::button("Apply", "Shows the inputs and outputs that these steps give");
}

}  // namespace tp::editor
