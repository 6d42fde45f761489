#pragma once

#include <QIcon>

#include "ui/style/theme.h"

class QPainter;

// The line drawings of resources/icons.svg. A node's is named after its type.
namespace headrace::ui {

// An unknown name gets a blank page.
void paint_icon(QPainter& painter, const QRectF& square, const QString& name, const QColor& colour);
// Paints the icon on a rounded tile of that colour, as on a node's card.
void paint_tile(QPainter& painter, const QRectF& square, const QString& name, const QColor& colour);

// These icons change colour with the theme.
QIcon icon(const QString& name, QColor Theme::*ink = &Theme::text);
QIcon node_icon(const QString& name, NodeFamily family);

}  // namespace headrace::ui
