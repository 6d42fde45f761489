#pragma once

#include <QGraphicsView>

#include "ui/samples/histogram.h"

class QChart;

namespace headrace::ui {

// Named values lie in rows, where their names fit; ranges stand side by side on an axis.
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
