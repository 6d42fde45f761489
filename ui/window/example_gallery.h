#pragma once

#include <QListWidget>

namespace headrace {
class Catalogue;
}

namespace headrace::ui {

struct Example;

// Examples as pictures of their graphs, under their headings. An item's Qt::UserRole is its place among them.
class ExampleGallery : public QListWidget {
 public:
  ExampleGallery();

  void show_examples(const std::vector<Example>& examples, const Catalogue& catalogue);
};

}  // namespace headrace::ui
