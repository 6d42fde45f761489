#pragma once

#include <QWidget>

#include "ui/document/examples.h"
#include "ui/window/command_search.h"
#include "ui/window/example_gallery.h"

namespace headrace::ui {

// The page that a window starts with when it was given no file.
class Welcome : public QWidget {
  Q_OBJECT

 public:
  struct Choices {
    std::vector<Command> starts;
    std::vector<Command> own_work;  // listed under their `place`
  };

  // `choices` is asked each time that the page comes into view.
  Welcome(const Catalogue& catalogue, std::function<Choices()> choices);

 signals:
  void dismissed();
  void example_chosen(const headrace::ui::Example& example);

 protected:
  void showEvent(QShowEvent* event) override;
  void keyPressEvent(QKeyEvent* event) override;

 private:
  void list_own_work(const std::vector<Command>& commands);
  void refresh();

  const Catalogue& catalogue_;
  std::function<Choices()> choices_;
  std::vector<Example> examples_;  // read when the page is first seen
  std::vector<std::function<void()>> acts_;
  QWidget* buttons_;
  QListWidget* own_work_;
  ExampleGallery* gallery_;
};

}  // namespace headrace::ui
