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
//   #: module: tokenise_text   (optional: its Python nodes use tokenise_text.py, which lies beside it)
struct Example {
  QString name;  // the file's, without its extension
  QString heading;
  QString title;
  int order = 0;
  std::string folder_variable;
  QString module;
  std::string text;
};

// In the menu's order.
std::vector<Example> load_examples();

// Returns the example's text, ready to open. An untitled document has no folder, so the example's Python
// module is copied into the user's application data and named by its absolute path.
std::string unpack(const Example& example);

}  // namespace headrace::ui
