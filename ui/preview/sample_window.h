#pragma once

#include <QDialog>

#include "ui/samples/samples.h"

class QCheckBox;
class QLabel;

namespace headrace::ui {

class FigureStrip;
class SampleText;

// One sample, large: all its figures and all its fields. ← and → go to its neighbours.
class SampleWindow : public QDialog {
  Q_OBJECT

 public:
  explicit SampleWindow(QWidget* parent);

  // The window keeps showing the same index among the new samples.
  void show_samples(const QString& node, SamplesPtr samples);
  void set_stale(bool stale);
  void go_to(int index);

 private:
  SamplesPtr samples_;
  int index_ = 0;
  bool stale_ = false;
  FigureStrip* figures_;
  SampleText* fields_;
  QLabel* heading_;
  QCheckBox* overlays_;
};

}  // namespace headrace::ui
