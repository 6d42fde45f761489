#pragma once

#include <QImage>

#include "ui/style/picture.h"

namespace headrace::ui {

// Renders at `scale` pixels for each unit, or fewer if the image would exceed 16,384 pixels a side or 64
// million in all.
QImage render(const Picture& picture, double scale);

// The contents of a file.
QByteArray to_png(const Picture& picture);
QByteArray to_svg(const Picture& picture);

}  // namespace headrace::ui
