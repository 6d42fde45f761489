#pragma once

#include <QWidget>

#include "ui/window/command_search.h"

class QListWidget;

namespace headrace::ui {

// The page that a window starts with when it was given no file.
class Welcome : public QWidget {
  Q_OBJECT

 public:
  struct Choices {
    std::vector<Command> starts;
    // These two are listed under their `place`.
    std::vector<Command> own_work;
    std::vector<Command> examples;
  };

  // `choices` is asked each time that the page comes into view.
  explicit Welcome(std::function<Choices()> choices);

 signals:
  void dismissed();

 protected:
  void showEvent(QShowEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  QListWidget* make_list(const QString& name);
  void fill(QListWidget& list, const std::vector<Command>& commands);
  void refresh();

  std::function<Choices()> choices_;
  std::vector<std::function<void()>> acts_;
  QWidget* buttons_;
  QListWidget* own_work_;
  QListWidget* examples_;
};

}  // namespace headrace::ui
