#pragma once

#include <QWidget>

#include "ui/document/background.h"

class QLabel;
class QListWidget;
class QTimer;

namespace headrace::ui {

class Design;
struct Samples;

// The first elements that the selected node gives. It computes nothing while it is out of sight.
class Preview : public QWidget {
  Q_OBJECT

 public:
  explicit Preview(const Design& design);

 protected:
  void showEvent(QShowEvent* event) override;
  void hideEvent(QHideEvent* event) override;

 private:
  void refresh();
  void show_samples(const std::string& id, const Samples& samples);

  const Design& design_;
  QLabel* caption_;
  QListWidget* list_;
  QTimer* pause_;
  Background background_;
};

}  // namespace headrace::ui
