#pragma once

#include "editor/app/run_controls.hpp"

namespace tp::editor {

/// Returns a player for the default loudspeaker, which it opens only to play.
std::shared_ptr<inspector::Player> make_player();

/// Returns the hooks that keep views and labels in the document, and that give the inputs' own pictures. `runs` is null
/// if the model cannot run. Both must outlive the hooks.
inspector::ResultHooks document_hooks(Document& document, Runs* runs);

}  // namespace tp::editor
