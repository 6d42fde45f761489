#pragma once

#include <QImage>

#include "ui/style/picture.h"

namespace headrace::ui {

// At `scale` pixels a unit, or fewer where that would pass 16,384 a side or 64 million in all.
QImage render(const Picture& picture, double scale);

// The contents of a file.
QByteArray to_png(const Picture& picture);
QByteArray to_svg(const Picture& picture);

}  // namespace headrace::ui
