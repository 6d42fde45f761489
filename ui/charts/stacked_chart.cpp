#include "ui/charts/stacked_chart.h"

#include <QAreaSeries>
#include <QChartView>
#include <QGraphicsLayout>
#include <QLineSeries>
#include <QValueAxis>
#include <cmath>

#include "ui/style/theme.h"
#include "ui/timeline/time_axis.h"

namespace headrace::ui {

// The chart's own axes are hidden: they would size the plot by their labels, and so out of line with the
// timeline.
class StackedChart::View : public QChartView {
 public:
  View(QChart* chart, const TimeAxis& axis, QWidget* parent) : QChartView(chart, parent), axis_(axis) {}

  Caption caption;
  QString top_label;

 protected:
  void drawBackground(QPainter* painter, const QRectF& rect) override {
    painter->fillRect(rect, theme().panel);
    if (top_label.isEmpty()) return;
    const QRectF plot = chart()->plotArea();
    painter->fillRect(QRectF(plot.left(), plot.top(), plot.width(), 1), theme().line);
    for (const double tick : axis_.ticks(plot)) {
      painter->fillRect(QRectF(std::round(axis_.x_of(tick, plot)), 0, 1, plot.bottom()), theme().line);
    }
  }

  void drawForeground(QPainter* painter, const QRectF& /*rect*/) override {
    painter->setFont(text_font(11, true));
    painter->setPen(theme().text);
    painter->drawText(14, 19, caption.title);
    painter->setFont(text_font(10));
    painter->setPen(theme().muted);
    for (int line = 0; line < caption.lines.size(); ++line)
      painter->drawText(14, 35 + 14 * line, caption.lines[line]);
    painter->drawText(chart()->plotArea().topLeft() + QPointF(4, -3), top_label);
  }

 private:
  const TimeAxis& axis_;
};

StackedChart::StackedChart(TimeAxis& axis)
    : axis_(axis),
      chart_(new QChart),
      view_(new View(chart_, axis, this)),
      x_axis_(new QValueAxis),
      y_axis_(new QValueAxis) {
  chart_->legend()->hide();
  chart_->setBackgroundVisible(false);
  chart_->setMargins({});
  chart_->layout()->setContentsMargins(0, 0, 0, 0);
  chart_->addAxis(x_axis_, Qt::AlignBottom);
  chart_->addAxis(y_axis_, Qt::AlignLeft);
  x_axis_->hide();
  y_axis_->hide();
  view_->setFrameShape(QFrame::NoFrame);
  view_->setFocusPolicy(Qt::NoFocus);
  view_->setAttribute(Qt::WA_TransparentForMouseEvents);
  view_->setViewportUpdateMode(QGraphicsView::FullViewportUpdate);
  setMinimumHeight(56);
  axis.steer_from(this);
}

void StackedChart::show_bands(const std::vector<double>& times, const std::vector<Band>& bands, double top,
                              const QString& top_label, Caption caption) {
  while (areas_.size() > bands.size()) {
    chart_->removeSeries(areas_.back());
    delete areas_.back();
    areas_.pop_back();
  }
  while (areas_.size() < bands.size()) {
    QAreaSeries* area = areas_.emplace_back(new QAreaSeries);
    area->setUpperSeries(new QLineSeries(area));
    chart_->addSeries(area);
    area->attachAxis(x_axis_);
    area->attachAxis(y_axis_);
    area->setPen(Qt::NoPen);  // an outline costs ten times the fill
  }
  // Emptied first, or each change of range would lay out the old points again.
  for (QAreaSeries* area : areas_) area->upperSeries()->replace(QList<QPointF>());
  x_axis_->setRange(axis_.from(), axis_.to());
  y_axis_->setRange(0, top);

  // Each area runs from zero to its running total, and the lower ones cover it, which leaves no seams.
  QList<QPointF> totals;
  for (const double time : times) totals.append({time, 0});
  for (size_t band = 0; band < bands.size(); ++band) {
    for (size_t i = 0; i < times.size(); ++i) totals[i].ry() += bands[band].values[i];
    QAreaSeries* area = areas_[bands.size() - 1 - band];
    area->setBrush(bands[band].colour);
    area->upperSeries()->replace(totals);
  }
  view_->caption = std::move(caption);
  view_->top_label = top_label;
  view_->viewport()->update();
}

QPointF StackedChart::position_of(double seconds, double value) const {
  return view_->mapFromScene(chart_->mapToScene(chart_->mapToPosition({seconds, value})));
}

void StackedChart::resizeEvent(QResizeEvent* /*event*/) {
  view_->setGeometry(rect());
  chart_->setPlotArea(TimeAxis::plot_area(rect()).adjusted(0, 15, 0, -6));
}

}  // namespace headrace::ui
