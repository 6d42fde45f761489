#pragma once

#include <QWidget>
#include <vector>

class QAreaSeries;
class QChart;
class QValueAxis;

namespace headrace::ui {

class TimeAxis;

// Stacked areas over the shared time axis. It is the only user of Qt Charts.
class StackedChart : public QWidget {
  Q_OBJECT

 public:
  struct Band {
    QColor colour;
    std::vector<double> values;  // one for each time
  };
  // Beside the plot: a title, and lines under it.
  struct Caption {
    QString title;
    QStringList lines;
  };

  explicit StackedChart(TimeAxis& axis);

  // Bottom band first. `top` is the value at the top edge, and `top_label` is written there.
  void show_bands(const std::vector<double>& times, const std::vector<Band>& bands, double top,
                  const QString& top_label, Caption caption);
  int band_count() const { return static_cast<int>(areas_.size()); }
  // Where Qt Charts puts that point, in this widget.
  QPointF position_of(double seconds, double value) const;

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  class View;

  const TimeAxis& axis_;
  QChart* chart_;
  View* view_;
  QValueAxis* x_axis_;
  QValueAxis* y_axis_;
  std::vector<QAreaSeries*> areas_;  // in painting order: the top band first
};

}  // namespace headrace::ui
