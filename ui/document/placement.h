#pragma once

#include <QPointF>
#include <QSizeF>
#include <map>
#include <string>
#include <vector>

#include "pipeline/edits.h"

namespace headrace::ui {

inline constexpr QSizeF kCardSize(196, 84);
// From one card to the next, leaving room for a signature over the wire between them.
inline constexpr double kColumnPitch = 300;
inline constexpr double kRowPitch = 108;

// Each card's top left corner.
using Placement = std::map<std::string, QPointF>;

// Places inputs to the left of their readers, and wraps long chains like lines of text. Loops are tolerated.
Placement arrange(const std::vector<std::string>& ids, const std::vector<Wire>& wires);

}  // namespace headrace::ui
