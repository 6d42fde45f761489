#pragma once

#include "ui/scene/scene.h"

class QPainter;

namespace headrace::ui {

// Paints as much detail as can be read at that zoom.
void paint_card(QPainter& painter, const Card& card, bool selected, double zoom);

QColor problem_colour(const Card& card);

}  // namespace headrace::ui
