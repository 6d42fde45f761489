#pragma once

#include "ui/data/data_view.h"
#include "ui/data/sample_browser.h"

class QLineEdit;
class QSpinBox;

namespace headrace::ui {

// The batch that one rank of a job received at one step, made again from the pipeline alone.
class StepView : public DataView {
  Q_OBJECT

 public:
  explicit StepView(Design& design);

 private:
  void refresh() override;

  QSpinBox* step_;
  QSpinBox* rank_;
  QSpinBox* ranks_;
  QLineEdit* seed_;
  SampleBrowser* browser_;
  DetachedTask task_;
};

}  // namespace headrace::ui
