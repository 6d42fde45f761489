#pragma once

#include <QColor>
#include <QImage>
#include <QList>
#include <QPointF>
#include <memory>
#include <vector>

class QChart;
class QPainter;

namespace headrace::ui {

// A value axis from 0, which ends on a round number of its unit.
struct Scale {
  // Each has as many intervals as suit that height in pixels.
  static Scale of_bytes(double highest, double height);
  static Scale of_counts(double highest, double height, const QString& suffix = {});
  static Scale of_shares(double height);

  double top = 1;
  int intervals = 1;
  double unit = 1;  // of the labels
  QString suffix;

  bool operator==(const Scale&) const = default;
};

struct Curve {
  // Each has the value of the pen that draws it.
  enum class Style { Area = Qt::NoPen, Line = Qt::SolidLine, Dashed = Qt::DashLine, Dotted = Qt::DotLine };

  Style style = Style::Line;
  QColor colour;
  QList<QPointF> points;  // x is a share of the width, and y is on the scale
};

// A chart of Qt Charts that has no window of its own, so that a track can draw it on its time axis, on the
// screen or into a file.
class Plot {
 public:
  Plot();
  ~Plot();

  // The curves lie in `box`, later ones over earlier ones, and the labels to the left of it.
  void set(const QSizeF& size, const QRectF& box, const Scale& scale, const std::vector<Curve>& curves);
  void paint(QPainter& painter);

 private:
  struct Parts;

  std::unique_ptr<Parts> parts_;  // made when first needed, which keeps the window's start quick
  QImage drawn_;                  // so that the hover line moves without drawing the curves again
  bool is_drawn_ = false;
};

// Gives a chart and its axes the theme's look.
void style_chart(QChart& chart);

}  // namespace headrace::ui
