#pragma once

#include <QImage>
#include <QRectF>
#include <vector>

class QPainter;

namespace headrace::ui {

// One field, ready to be drawn at any size.
struct Figure {
  enum class Kind { Picture, Waveform, Spectrogram };
  struct Box {
    QRectF rect;  // in the pixels of `size`
    QString label;
    int colour = 1;  // in the index palette
  };

  struct Point {
    QPointF place;
    int colour = 1;
  };

  Kind kind = Kind::Picture;
  bool is_sheet = false;  // it shows several frames, so nothing is laid over it
  QString field;
  QString detail;  // "500 × 375", "2.10 s at 16,000 Hz"
  QSize size;      // of the data; `image` may be smaller
  QImage image;
  QImage thumbnail;
  QImage mask;  // to lay over the image
  std::vector<Box> boxes;
  std::vector<Point> keypoints;
  std::vector<std::pair<float, float>> envelope;  // a waveform's lowest and highest in each slice, within ±1

  bool has_overlays() const { return !mask.isNull() || !boxes.empty() || !keypoints.empty(); }
};

// The colour of a mask's index or a box's class, from 1. Neighbours differ in lightness as well as hue.
QColor index_colour(int64_t index);

// A picture keeps its proportions, and a sound fills the area.
void paint_figure(QPainter& painter, const QRectF& area, const Figure& figure, bool overlays);

}  // namespace headrace::ui
