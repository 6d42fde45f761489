#pragma once

#include <QSizeF>
#include <functional>

class QPainter;

namespace headrace::ui {

// A view as it can be saved: it paints itself, background included, from (0, 0) to `size`. It refers to the
// view, so use it at once. Where there is nothing to show, the size is empty.
struct Picture {
  QSizeF size;
  std::function<void(QPainter&)> paint;
};

}  // namespace headrace::ui
