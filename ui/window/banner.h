#pragma once

#include <QWidget>

class QHBoxLayout;
class QLabel;
class QPushButton;

namespace headrace::ui {

class Checker;
class Design;
class Runner;

// A tinted strip across the canvas, with a headline and the details under it.
class Banner : public QWidget {
  Q_OBJECT

 public:
  Banner();

  void show_message(const QColor& tint, const QString& headline, const QString& details);
  QString text() const;
  QPushButton* add_button(const QString& text);

 protected:
  void paintEvent(QPaintEvent* event) override;

 private:
  QColor tint_;
  QLabel* headline_;
  QLabel* details_;
  QHBoxLayout* layout_;
};

// The one thing to know now: why the pipeline cannot run, or what limits it.
class VerdictBanner : public Banner {
  Q_OBJECT

 public:
  VerdictBanner(Design& design, const Checker& checker, const Runner& runner);

 private:
  void refresh();
  void show_verdict();

  const Design& design_;
  const Checker& checker_;
  const Runner& runner_;
  QPushButton* allow_network_;
  bool edited_since_run_ = false;
};

// The selected node's note, or else the pipeline's first.
class NoteBanner : public Banner {
  Q_OBJECT

 public:
  explicit NoteBanner(const Design& design);

 private:
  void refresh();

  const Design& design_;
  bool dismissed_ = false;
};

}  // namespace headrace::ui
