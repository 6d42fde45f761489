#pragma once

#include "ui/scene/scene.h"

namespace headrace::ui {

struct FreeNote;

inline constexpr int kCalloutFontPixels = 11;
inline constexpr double kCalloutLineHeight = 14;
inline constexpr double kCalloutIndent = 8;
inline constexpr double kStickyWidth = 276;

// Puts each card's problem and note above or below it, cut to as many lines as cover no other card.
void place_callouts(std::vector<Card>& cards, const Scene& scene, bool with_notes);

Sticky make_sticky(const FreeNote& note);

}  // namespace headrace::ui
