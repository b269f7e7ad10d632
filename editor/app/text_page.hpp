#pragma once

#include <functional>

#include "editor/app/document.hpp"
#include "editor/toolkit/running/generation.hpp"

namespace tp::editor {

/// The Run panel's page for models that take tokens. It shows a text's tokens and, for a decoder, the likeliest next
/// ones and a reply.
class TextPage {
public:
    /// `need` makes the fonts ready for a text.
    TextPage(const tensorpass::Context& context, const Document& document, std::function<void(std::string_view)> need);

    bool has_tokenizer() const { return tokenizer_.has_value(); }
    const std::vector<int32_t>& tokens() const { return tokens_; }
    /// Shows a problem below the text, until the text changes.
    void report(std::string problem) { problem_ = std::move(problem); }

    /// Does the pending work. Call it between frames.
    void update(float budget_ms);
    bool busy() const { return wish_ != Wish::Nothing || is_running_; }

    /// Returns true when the user has finished changing the text.
    bool draw();

private:
    enum class Wish : uint8_t { Nothing, Prediction, Reply };

    struct Candidate {
        int32_t token;
        float probability;
    };

    void tokenize();
    void start();
    void read_candidates();
    void draw_tokens() const;
    void draw_controls();
    /// Returns true if the user has added a candidate to the text.
    bool draw_candidates();
    std::string piece(int32_t token) const;

    const tensorpass::Context& context_;
    const Document& document_;
    std::function<void(std::string_view)> need_;
    std::optional<tensorpass::Tokenizer> tokenizer_;
    std::string problem_;
    std::string text_ = "Once upon a time";
    std::vector<int32_t> tokens_;

    bool is_decoder_ = false;
    inspector::Task<tensorpass::Model> loading_;
    std::optional<tensorpass::Generator> generator_;
    Wish wish_ = Wish::Nothing;
    bool is_running_ = false;
    bool predicts_ = false;
    bool chats_ = false;
    float temperature_ = 0;
    uint64_t replies_ = 0;
    std::vector<Candidate> candidates_;
    std::optional<std::string> reply_;
};

}  // namespace tp::editor
