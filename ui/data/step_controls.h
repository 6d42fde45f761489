#pragma once

#include <QScrollArea>

#include "ui/editing/recipe.h"

class QDoubleSpinBox;
class QGridLayout;
class QSlider;

namespace headrace::ui {

// A function's steps, with a slider for each of their numbers.
class StepControls : public QScrollArea {
  Q_OBJECT

 public:
  StepControls();

  // The sliders stay in place if the steps are the same, so one can be dragged meanwhile.
  void show_function(const std::string& function);

 signals:
  // `knob` names the slider, and is empty if a step was removed.
  void edited(const std::string& function, const std::string& knob);
  void released();

 private:
  struct Row {
    QSlider* slider;
    QDoubleSpinBox* box;
    double low;
    double tick;
  };

  void rebuild();
  void add_row(QGridLayout& grid, size_t step, size_t knob);

  std::string function_;
  std::vector<RecipeStep> steps_;
  std::vector<Row> rows_;
};

}  // namespace headrace::ui
