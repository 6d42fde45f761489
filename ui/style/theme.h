#pragma once

#include <QColor>
#include <QFont>

#include "pipeline/descriptor.h"

class QIcon;

namespace headrace::ui {

// Every colour that is not a node's.
struct Theme {
  QColor canvas, panel, card, line, wire;
  QColor text, muted, on_colour;
  QColor accent, good, warning, error;
  QColor keyword, call, number, string;
};

const Theme& theme();
// Styles the whole application.
void apply_theme();

// A family's nodes are shades of one hue, so that they look related and can still be told apart.
inline constexpr int kShadesPerFamily = 4;
QColor family_colour(NodeFamily family, int shade = 0);
QColor mix(const QColor& base, const QColor& tint, double share);
QIcon swatch(const QColor& colour);

QFont text_font(int pixels, bool bold = false);
QFont code_font();

}  // namespace headrace::ui
