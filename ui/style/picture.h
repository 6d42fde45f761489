#pragma once

#include <QImage>
#include <functional>

class QPainter;

namespace headrace::ui {

// A view as it can be saved: it paints itself, background included, from (0, 0) to `size`. It refers to the
// view, so use it at once. Where there is nothing to show, the size is empty.
struct Picture {
  QSizeF size;
  std::function<void(QPainter&)> paint;
};

// Renders at that scale, or a smaller one to stay within 16,384 pixels a side and 64 million in all.
QImage render(const Picture& picture, double scale);

// The contents of a file.
QByteArray to_png(const Picture& picture);
QByteArray to_svg(const Picture& picture);

}  // namespace headrace::ui
