#include "ui/charts/plot.h"

#include <QAreaSeries>
#include <QChart>
#include <QGraphicsLayout>
#include <QGraphicsScene>
#include <QLegend>
#include <QLineSeries>
#include <QPainter>
#include <QValueAxis>
#include <cmath>

#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr double kPixelsPerInterval = 19;
constexpr double kMaxIntervals = 8;

Scale rounded(double highest, double height, double base, const QStringList& suffixes) {
  int power = 0;
  while (power + 1 < suffixes.size() && highest >= std::pow(base, power + 1)) ++power;
  const double unit = std::pow(base, power);
  const double least =
      highest / unit / std::clamp(std::floor(height / kPixelsPerInterval), 2.0, kMaxIntervals);
  const double decade = std::pow(10, std::floor(std::log10(least)));
  double step = decade * 10;
  for (const double factor : {5.0, 4.0, 2.0, 1.0}) {
    if (decade * factor >= least) step = decade * factor;
  }
  const int intervals = static_cast<int>(std::ceil(highest / unit / step));
  return {intervals * step * unit, intervals, unit, suffixes[power]};
}

}  // namespace

Scale Scale::of_bytes(double highest, double height) {
  return rounded(std::max(highest, 8.0), height, 1024, {" B", " KiB", " MiB", " GiB", " TiB"});
}

Scale Scale::of_counts(double highest, double height, const QString& suffix) {
  return rounded(std::max(highest, 1e-3), height, 1000, {suffix, "k" + suffix, "M" + suffix, "G" + suffix});
}

Scale Scale::of_shares(double height) { return {1, height < 4 * kPixelsPerInterval ? 2 : 4, 0.01, "%%"}; }

void style_chart(QChart& chart) {
  chart.setBackgroundVisible(false);
  chart.setMargins({});
  chart.layout()->setContentsMargins(0, 0, 0, 0);
  chart.legend()->hide();
  for (QAbstractAxis* axis : chart.axes()) {
    axis->setLabelsFont(text_font(10));
    axis->setLabelsColor(theme().muted);
    axis->setTruncateLabels(false);
    axis->setLinePenColor(theme().wire);
    axis->setGridLineColor(theme().line);
  }
}

struct Plot::Parts {
  struct Series {
    QLineSeries* line = nullptr;
    QAreaSeries* area = nullptr;  // under the line, for that style
    QList<QPointF> points;
  };

  Parts() {
    scene.setItemIndexMethod(QGraphicsScene::NoIndex);
    scene.addItem(chart);
    chart->setMinimumSize(1, 1);
    chart->addAxis(time, Qt::AlignBottom);
    chart->addAxis(values, Qt::AlignLeft);
    time->setRange(0, 1);
    time->setVisible(false);  // the page's ruler labels it
  }

  void make_series(const std::vector<Curve>& curves) {
    const auto suits = [](const Series& each, const Curve& curve) {
      return (each.area != nullptr) == (curve.style == Curve::Style::Area);
    };
    if (std::ranges::equal(series, curves, suits)) return;
    chart->removeAllSeries();
    series.clear();
    for (const Curve& curve : curves) {
      Series& made = series.emplace_back(Series{new QLineSeries});
      if (curve.style == Curve::Style::Area) {
        made.area = new QAreaSeries(made.line);
        made.line->setParent(made.area);
      }
      QAbstractSeries* whole = made.area ? static_cast<QAbstractSeries*>(made.area) : made.line;
      chart->addSeries(whole);
      whole->attachAxis(time);
      whole->attachAxis(values);
      if (made.area) made.area->setPen(QPen(Qt::NoPen));  // an outline costs ten times the fill
    }
  }

  // This sets margins, because QChart::setPlotArea moves the series and may leave the axis behind.
  void place(const QSizeF& size, const QRectF& box) {
    chart->resize(size);
    QGraphicsLayout& layout = *chart->layout();
    layout.activate();
    for (int round = 0; round < 2 && chart->plotArea() != box; ++round) {
      const QRectF now = chart->plotArea();
      double left = 0, top = 0, right = 0, bottom = 0;
      layout.getContentsMargins(&left, &top, &right, &bottom);
      // Where the old margins leave no room, the chart does not lay itself out at all.
      if (round == 0 && std::exchange(placed_in, size) != size) {
        layout.setContentsMargins(0, 0, 0, 0);
      } else {
        layout.setContentsMargins(std::max(0.0, left + box.left() - now.left()),
                                  std::max(0.0, top + box.top() - now.top()),
                                  std::max(0.0, right + now.right() - box.right()),
                                  std::max(0.0, bottom + now.bottom() - box.bottom()));
      }
      layout.activate();
    }
  }

  QGraphicsScene scene;
  QChart* chart = new QChart;
  QValueAxis* time = new QValueAxis;
  QValueAxis* values = new QValueAxis;
  std::vector<Series> series;
  Scale scale{.top = 0};
  QSizeF placed_in;
  std::optional<bool> dark;
};

Plot::Plot() = default;
Plot::~Plot() = default;

void Plot::set(const QSizeF& size, const QRectF& box, const Scale& scale, const std::vector<Curve>& curves) {
  if (!parts_) parts_ = std::make_unique<Parts>();
  Parts& parts = *parts_;
  is_drawn_ = false;
  if (std::exchange(parts.dark, theme().dark) != theme().dark) style_chart(*parts.chart);
  parts.make_series(curves);
  if (std::exchange(parts.scale, scale) != scale) {
    parts.values->setLabelFormat("%g" + scale.suffix);
    parts.values->setTickCount(scale.intervals + 1);
  }
  parts.time->setRange(0, 1);
  parts.values->setRange(0, scale.top / scale.unit);
  parts.place(size, box);

  for (size_t index = 0; index < curves.size(); ++index) {
    const Curve& curve = curves[index];
    Parts::Series& series = parts.series[index];
    if (series.area) {
      series.area->setColor(curve.colour);
    } else {
      // Uses a hairline, which is many times quicker to draw than any other line.
      series.line->setPen(QPen(curve.colour, 1, static_cast<Qt::PenStyle>(curve.style)));
    }
    QList<QPointF> points = curve.points;
    for (QPointF& point : points) point.setY(std::clamp(point.y(), 0.0, scale.top) / scale.unit);
    if (std::exchange(series.points, points) != points) series.line->replace(points);
  }
}

void Plot::paint(QPainter& painter) {
  if (!parts_) return;
  const QRectF whole(QPointF(), parts_->chart->size());
  if (painter.device()->devType() != QInternal::Widget) return parts_->scene.render(&painter, whole, whole);
  const double ratio = painter.device()->devicePixelRatio();
  const QSize pixels = (whole.size() * ratio).toSize();
  if (!std::exchange(is_drawn_, true) || drawn_.size() != pixels) {
    if (drawn_.size() != pixels) drawn_ = QImage(pixels, QImage::Format_ARGB32_Premultiplied);
    drawn_.setDevicePixelRatio(ratio);
    drawn_.fill(Qt::transparent);
    QPainter inner(&drawn_);
    parts_->scene.render(&inner, whole, whole);
  }
  painter.drawImage(0, 0, drawn_);
}

}  // namespace headrace::ui
