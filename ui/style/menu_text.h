#pragma once

#include <QString>

namespace headrace::ui {

// A menu would take an ampersand for the mark of a key.
inline QString menu_text(QString text) { return text.replace("&", "&&"); }

// And back, without such marks.
inline QString plain_text(QString menu_text) {
  return menu_text.replace("&&", "\n").remove('&').replace('\n', '&');
}

}  // namespace headrace::ui
