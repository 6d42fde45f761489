
#include <QCache>
#include <QPainter>
#include <cmath>

#include "ui/scene/drawing.h"
#include "ui/style/theme.h"

namespace headrace::ui::drawing {

void draw_sprite(QPainter& painter, const QString& key, const QRectF& area,
                 const std::function<void(QPainter&)>& draw) {
  if (painter.device()->devType() != QInternal::Widget) return draw(painter);
  constexpr qsizetype kKeptBytes = 48 << 20;
  static QCache<QString, QImage> sprites(kKeptBytes);

  const double ratio = painter.device()->devicePixelRatio();
  const double scale = painter.worldTransform().m11() * ratio;
  const QSize pixels(std::ceil(area.width() * scale), std::ceil(area.height() * scale));
  const QString whole_key = QString::asprintf("%d %d %a %a %d ", pixels.width(), pixels.height(), scale,
                                              ratio, static_cast<int>(theme().dark)) +
                            key;
  QImage sprite;
  if (const QImage* kept = sprites.object(whole_key)) {
    sprite = *kept;
  } else {
    sprite = QImage(pixels, QImage::Format_ARGB32_Premultiplied);
    sprite.fill(Qt::transparent);
    QPainter inner(&sprite);
    inner.setRenderHints(painter.renderHints());
    inner.scale(scale, scale);
    inner.translate(-area.topLeft());
    draw(inner);
    inner.end();
    sprite.setDevicePixelRatio(ratio);
    sprites.insert(whole_key, new QImage(sprite), sprite.sizeInBytes());
  }
  // The sprite is drawn on whole pixels, or it would blur.
  const QPointF corner = QPointF((painter.worldTransform().map(area.topLeft()) * ratio).toPoint()) / ratio;
  painter.setWorldMatrixEnabled(false);
  painter.drawImage(corner, sprite);
  painter.setWorldMatrixEnabled(true);
}

}  // namespace headrace::ui::drawing
