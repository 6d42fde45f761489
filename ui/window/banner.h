#pragma once

#include <QWidget>

#include "ui/style/theme.h"

class QHBoxLayout;
class QLabel;
class QPushButton;

namespace headrace::ui {

// A tinted strip across the canvas, with a headline and the details under it.
class Banner : public QWidget {
  Q_OBJECT

 public:
  using Tone = QColor Theme::*;

  Banner();

  void show_message(Tone tone, const QString& headline, const QString& details);
  QPushButton* add_button(const QString& text);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  Tone tone_ = &Theme::wire;
  QLabel* headline_;
  QLabel* details_;
  QHBoxLayout* layout_;
};

}  // namespace headrace::ui
