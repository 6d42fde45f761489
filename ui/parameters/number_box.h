#pragma once

#include <QAbstractSpinBox>

#include "pipeline/descriptor.h"

class QSlider;

namespace headrace::ui {

// A spin box for an Integer or a Number. Unlike Qt's own it can also be empty, or hold a word such as `auto`
// or a `${variable}`.
class NumberBox : public QAbstractSpinBox {
  Q_OBJECT

 public:
  explicit NumberBox(const ParameterSpec& spec);

  QLineEdit* editor() const { return lineEdit(); }
  // For sizes, counts of calls and times, a slider over their usual values; else null. The caller places it.
  QSlider* make_slider();
  void stepBy(int steps) override;

 signals:
  // Emitted when the user types, steps or slides.
  void edited(const QString& text);

 protected:
  StepEnabled stepEnabled() const override;
  void keyPressEvent(QKeyEvent* event) override;
  void wheelEvent(QWheelEvent* event) override;

 private:
  std::optional<double> number() const;  // the default, while the box is empty
  void enter(double number);

  ParameterSpec spec_;
};

// Keeps the wheel scrolling the page, and not changing the control that passes under the pointer.
void ignore_wheel(QWidget& control);

}  // namespace headrace::ui
