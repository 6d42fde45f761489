#pragma once

#include <QGraphicsView>

#include "ui/samples/histogram.h"

class QChart;

namespace headrace::ui {

// Named values get horizontal bars, so that their names fit. Ranges get vertical bars along an axis.
class HistogramView : public QGraphicsView {
  Q_OBJECT

 public:
  HistogramView();

  void show_histogram(Histogram histogram);
  const Histogram& histogram() const { return histogram_; }

 protected:
  void resizeEvent(QResizeEvent* event) override;

 private:
  void draw();

  Histogram histogram_;
  QChart* chart_ = nullptr;
};

}  // namespace headrace::ui
