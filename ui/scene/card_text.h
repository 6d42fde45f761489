#pragma once

#include "ui/scene/scene.h"

namespace headrace::ui {

// What a card says under its name.
struct CardText {
  QString kind;     // beside the name: "Map", or after a run "2 calls"
  QString summary;  // "32 at a time", or what its function does
  bool summary_warns = false;
  QString amount;  // "250 elements", or after a run "1.90 ms each"
  QString state;   // "busy 97%", "starved 62%" or "blocked 80%": whichever it was most
  QString buffer;  // "buffer 3/4"
  double buffer_fill = 0;
  QString memory;  // "≈ 12 MiB", or after a run "12 MiB"
};

// During a run a buffer is shown as it is now; afterwards, as it was on average.
CardText text_of(const Card& card);

// The built-ins that a function calls, in their order; or its one expression, if it calls none.
QString steps_of(const std::string& function);
// The text that asks for a new node's missing parameter or wire.
QString prompt_for(const Card& card, const std::string& parameter);

// All that is known of a card and its wires, a fact to a line: for its tooltip and for screen readers.
QString describe(const Card& card, const Scene& scene);

}  // namespace headrace::ui
