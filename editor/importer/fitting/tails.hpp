#pragma once

#include <filesystem>
#include <span>

#include "runtime/model/model.hpp"

// Ready-made operators that turn a model's raw outputs into what a game uses. docs/guides/fitting.md describes them.
namespace tp::importer {

class Tail;

struct TailKind {
    const char* name;
    const char* description;
    /// The options that it takes besides `of`, separated by spaces.
    const char* options;
    void (*write)(Tail& tail);
};

std::span<const TailKind> tail_kinds();
/// A head is written as a tail is, but turns what a game has into one of the model's inputs.
std::span<const TailKind> head_kinds();

/// Appends tails such as "topk,k=5", in order. A tail's results take the place of the outputs that it reads. Files that
/// a tail names are relative to `folder`.
void append_tails(Model& model, const std::vector<std::string>& texts, const std::filesystem::path& folder);

void prepend_heads(Model& model, const std::vector<std::string>& texts);

}  // namespace tp::importer
