
#include "ui/style/picture.h"
#include <QBuffer>
#include <QPainter>
#include <QSvgGenerator>
#include <algorithm>
#include <cmath>

namespace headrace::ui {

QImage render(const Picture& picture, double scale) {
  const QSizeF size = picture.size;
  scale = std::min({scale, 16384 / std::max(size.width(), size.height()),
                    std::sqrt(64e6 / (size.width() * size.height()))});
  QImage image((size * scale).toSize().expandedTo({1, 1}), QImage::Format_ARGB32_Premultiplied);
  image.fill(Qt::transparent);
  QPainter painter(&image);
  painter.scale(scale, scale);
  picture.paint(painter);
  return image;
}

QByteArray to_png(const Picture& picture) {
  QBuffer buffer;
  render(picture, 2).save(&buffer, "PNG");
  return buffer.data();
}

QByteArray to_svg(const Picture& picture) {
  QBuffer buffer;
  QSvgGenerator svg;
  svg.setOutputDevice(&buffer);
  svg.setResolution(96);
  svg.setSize(picture.size.toSize());
  svg.setViewBox(QRectF({}, picture.size));
  svg.setTitle("Headrace");
  svg.setDescription("");
  QPainter painter(&svg);
  picture.paint(painter);
  painter.end();
  return buffer.data();
}

}  // namespace headrace::ui
