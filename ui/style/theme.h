#pragma once

#include <QColor>
#include <QFont>
#include <functional>
#include <vector>

#include "pipeline/descriptor.h"

class QIcon;
class QObject;

namespace headrace::ui {

// Every colour that is not a node's.
struct Theme {
  QColor canvas, field, panel, card, line, wire;
  QColor text, muted, on_colour;
  QColor accent, good, warning, error;
  QColor keyword, call, number, string;
  bool dark = true;
};

enum class ThemeChoice { System, Light, Dark };

// It can change at any time, after which every widget is painted again: read it when painting.
const Theme& theme();
// Styles the whole application, as the user last chose.
void apply_theme();
ThemeChoice theme_choice();
void choose_theme(ThemeChoice choice);
// Calls `refresh` after each change of theme while `owner` lives, so that stored colours can follow.
void on_theme_change(QObject* owner, std::function<void()> refresh);

// A family's nodes are shades of one hue, so that they look related and can still be told apart.
inline constexpr int kShadesPerFamily = 4;
QColor family_colour(NodeFamily family, int shade = 0);
// Keeps each requested colour that is easy to tell from those before it, and replaces the others.
std::vector<QColor> distinct_colours(std::vector<QColor> requests);
QColor translucent(QColor colour, double opacity);
QColor mix(const QColor& base, const QColor& tint, double share);
QIcon swatch(const QColor& colour);

QFont text_font(int pixels, bool bold = false);
QFont code_font();

}  // namespace headrace::ui
