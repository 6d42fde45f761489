#include "ui/samples/figure.h"

#include <QPainter>
#include <array>

#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr double kMaskOpacity = 0.55;
constexpr double kWidthForBoxLabels = 200;

void paint_waveform(QPainter& painter, const QRectF& area, const Figure& figure) {
  painter.fillRect(area, theme().canvas);
  const auto slices = std::ssize(figure.envelope);
  const auto columns = static_cast<int64_t>(area.width());
  const double reach = area.height() / 2 - 1;
  for (int64_t column = 0; column < columns && slices > 0; ++column) {
    auto [low, high] = figure.envelope[column * slices / columns];
    for (int64_t slice = column * slices / columns; slice < (column + 1) * slices / columns; ++slice) {
      low = std::min(low, figure.envelope[slice].first);
      high = std::max(high, figure.envelope[slice].second);
    }
    painter.fillRect(
        QRectF(area.left() + column, area.center().y() - high * reach, 1, (high - low) * reach + 1),
        theme().accent);
  }
}

void paint_boxes(QPainter& painter, const QRectF& place, const Figure& figure) {
  const double scale = place.width() / figure.size.width();
  const bool large = place.width() >= kWidthForBoxLabels;
  painter.setFont(text_font(11));
  for (const Figure::Box& box : figure.boxes) {
    const QRectF rect(place.topLeft() + box.rect.topLeft() * scale, box.rect.size() * scale);
    painter.setPen(QPen(QColor(0, 0, 0, 150), large ? 4 : 3));  // so that it shows on any photo
    painter.drawRect(rect);
    painter.setPen(QPen(index_colour(box.colour), large ? 2 : 1.5));
    painter.drawRect(rect);
    if (!large || box.label.isEmpty()) continue;
    const QRectF tag(rect.topLeft(), QSizeF(painter.fontMetrics().horizontalAdvance(box.label) + 8, 15));
    painter.fillRect(tag, index_colour(box.colour));
    painter.setPen(Qt::black);
    painter.drawText(tag, Qt::AlignCenter, box.label);
  }
}

void paint_keypoints(QPainter& painter, const QRectF& place, const Figure& figure) {
  const double scale = place.width() / figure.size.width();
  const double radius = place.width() >= kWidthForBoxLabels ? 4 : 2.5;
  painter.setRenderHint(QPainter::Antialiasing);
  painter.setPen(QColor(0, 0, 0, 200));
  for (const Figure::Point& point : figure.keypoints) {
    painter.setBrush(index_colour(point.colour));
    painter.drawEllipse(place.topLeft() + point.place * scale, radius, radius);
  }
}

}  // namespace

QColor index_colour(int64_t index) {
  static constexpr std::array<QRgb, 12> kColours{0xffb000, 0x56b4e9, 0xf0f060, 0xe070c0, 0x20c8a0, 0xfe7030,
                                                 0x8c8cff, 0xb8f0e8, 0xc09060, 0xffc0d0, 0x90b830, 0xd0b0ff};
  return kColours[static_cast<uint64_t>(index - 1) % kColours.size()];
}

void paint_figure(QPainter& painter, const QRectF& area, const Figure& figure, bool overlays) {
  if (figure.kind == Figure::Kind::Waveform) return paint_waveform(painter, area, figure);
  QRectF place = area;
  if (figure.kind == Figure::Kind::Picture) {
    place.setSize(QSizeF(figure.size).scaled(area.size(), Qt::KeepAspectRatio));
    place.moveCenter(area.center());
  }
  const double pixels = place.width() * painter.device()->devicePixelRatioF();
  const QImage& image = pixels <= figure.thumbnail.width() ? figure.thumbnail : figure.image;
  painter.save();
  painter.setClipRect(area, Qt::IntersectClip);
  // Enlarged pixels stay square, so that they can be told apart.
  painter.setRenderHint(QPainter::SmoothPixmapTransform, pixels < 2 * image.width());
  painter.drawImage(place, image);
  if (overlays) {
    painter.setOpacity(kMaskOpacity);
    painter.drawImage(place, figure.mask);
    painter.setOpacity(1);
    painter.setBrush(Qt::NoBrush);
    paint_boxes(painter, place, figure);
    paint_keypoints(painter, place, figure);
  }
  painter.restore();
}

}  // namespace headrace::ui
