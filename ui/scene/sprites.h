#pragma once

#include <QRectF>
#include <QString>
#include <functional>

class QPainter;

namespace headrace::ui {

// Calls `draw`, which paints within `area` and whose result depends only on `key`, the theme and the area's
// size. On a widget it is drawn once for each zoom and copied from then on, which is what keeps a large graph
// smooth. Anywhere else, such as in an SVG file, it is drawn as it is.
void draw_sprite(QPainter& painter, const QString& key, const QRectF& area,
                 const std::function<void(QPainter&)>& draw);

}  // namespace headrace::ui
