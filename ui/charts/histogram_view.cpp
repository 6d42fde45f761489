#include "ui/charts/histogram_view.h"

#include <QBarCategoryAxis>
#include <QBarSeries>
#include <QBarSet>
#include <QChart>
#include <QGraphicsScene>
#include <QHorizontalBarSeries>
#include <QToolTip>
#include <QValueAxis>
#include <algorithm>

#include "core/text.h"
#include "ui/charts/plot.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

// Qt Charts reads a label as HTML, and drops one that it has already.
QStringList labels_of(const std::vector<Histogram::Bar>& bars, int width) {
  QStringList labels;
  for (const Histogram::Bar& bar : bars) {
    QString label =
        QFontMetrics(text_font(10)).elidedText(bar.label.simplified(), Qt::ElideRight, width).toHtmlEscaped();
    while (label.isEmpty() || labels.contains(label)) label += QChar(0x200b);
    labels << label;
  }
  return labels;
}

}  // namespace

HistogramView::HistogramView() {
  setAccessibleName("Histogram");
  setScene(new QGraphicsScene(this));
  setFrameShape(NoFrame);
  setBackgroundRole(QPalette::Window);
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  on_theme_change(this, [this] { draw(); });
}

void HistogramView::show_histogram(Histogram histogram) {
  histogram_ = std::move(histogram);
  QStringList words{histogram_.summary};
  for (const Histogram::Bar& bar : histogram_.bars) words << bar.label + ": " + QString::number(bar.count);
  setAccessibleDescription(words.join("; "));
  draw();
}

void HistogramView::resizeEvent(QResizeEvent* /*event*/) { draw(); }

void HistogramView::draw() {
  delete std::exchange(chart_, nullptr);
  std::vector<Histogram::Bar> bars = histogram_.bars;
  if (bars.empty()) return;
  const bool in_rows = !histogram_.range;
  if (in_rows) std::ranges::reverse(bars);  // rows count from the bottom
  const double most = std::ranges::max(bars, {}, &Histogram::Bar::count).count;
  const Scale scale = Scale::of_counts(
      std::max(most, 4.0), std::min(in_rows ? width() / 4.0 : height() / 1.8, 19 * std::max(most, 4.0)));

  auto* set = new QBarSet({});
  for (const Histogram::Bar& bar : bars) set->append(bar.count / scale.unit);
  QAbstractBarSeries* series =
      in_rows ? static_cast<QAbstractBarSeries*>(new QHorizontalBarSeries) : new QBarSeries;
  series->append(set);
  series->setBarWidth(in_rows ? 0.75 : 1);
  chart_ = new QChart;
  chart_->addSeries(series);
  set->setColor(theme().accent);
  set->setBorderColor(theme().panel);
  connect(set, &QBarSet::hovered, this, [this, bars](bool entered, int index) {
    const QString text = bars[index].label + ": " + qstring(format_count(bars[index].count));
    QToolTip::showText(QCursor::pos(), entered ? plain_tooltip(text) : QString(), this);
  });

  auto* counts = new QValueAxis;
  chart_->addAxis(counts, in_rows ? Qt::AlignBottom : Qt::AlignLeft);
  series->attachAxis(counts);
  counts->setRange(0, scale.top / scale.unit);
  counts->setTickCount(scale.intervals + 1);
  counts->setLabelFormat("%g" + scale.suffix);
  if (in_rows) {
    auto* names = new QBarCategoryAxis;
    names->append(labels_of(bars, width() / 3));
    names->setGridLineVisible(false);
    chart_->addAxis(names, Qt::AlignLeft);
    series->attachAxis(names);
  } else {
    // Qt places bars at 0, 1, 2 and so on, so the range of their values needs an axis of its own.
    auto* values = new QValueAxis;
    values->setRange(histogram_.range->first, histogram_.range->second);
    values->setTickCount(std::clamp(width() / 90, 2, 7));
    values->setLabelFormat("%.4g");
    values->setGridLineVisible(false);
    chart_->addAxis(values, Qt::AlignBottom);
  }
  style_chart(*chart_);
  chart_->setMargins({0, 4, 10, 4});
  scene()->addItem(chart_);
  setSceneRect(viewport()->rect());
  chart_->resize(viewport()->size());
}

}  // namespace headrace::ui
