#pragma once

#include "ui/charts/chart.h"

namespace headrace::ui {

// How much memory each node holds, stacked, under the run's peak, its budget and its resident size.
class MemoryChart : public Chart {
  Q_OBJECT

 public:
  // It has the same scale as the chart of `other`, if that is given.
  MemoryChart(const TrackContext& context, QString title, const ShownRun* other = nullptr);

  QString tooltip_at(QPointF point) override;
  QStringList legend() const;
  QPointF position_of(double seconds, double bytes) const;

 protected:
  void fetch() override;
  void plot_data(QPainter& painter) override;
  QStringList figures_at(double seconds) const override;
  QStringList figures_over(TimeRange range) const override;
  QStringList figures() const override;

 private:
  struct Level {
    QString name;
    int64_t bytes = 0;
    QColor colour;
    Qt::PenStyle style = Qt::SolidLine;
  };

  std::vector<Level> levels() const;
  QRectF bands() const;
  void paint_bands(QPainter& painter) const;
  // Returns where their legend ends.
  double paint_levels(QPainter& painter) const;
  void paint_names(QPainter& painter, double x) const;

  const ShownRun* other_;
  double top_ = 1;  // bytes
};

}  // namespace headrace::ui
