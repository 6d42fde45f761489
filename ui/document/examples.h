#pragma once

#include <QString>
#include <string>
#include <vector>

namespace headrace::ui {

// A pipeline file in resources/examples. Its lines that start with `#:` describe it, and are not part of
// the opened document:
//
//   #: menu: Heading / Title
//   #: order: 20
//   #: folder: data            (optional: ask for a folder, and put it in this variable)
struct Example {
  QString name;  // the file's, without its extension
  QString heading;
  QString title;
  int order = 0;
  std::string folder_variable;
  std::string text;
};

// In the menu's order.
std::vector<Example> load_examples();

}  // namespace headrace::ui
