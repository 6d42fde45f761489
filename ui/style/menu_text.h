#pragma once

#include <QString>

namespace headrace::ui {

// Escapes ampersands, which a menu would take as marking a shortcut key.
inline QString menu_text(QString text) { return text.replace("&", "&&"); }

// Undoes menu_text(), and removes the marks of shortcut keys.
inline QString plain_text(QString menu_text) {
  return menu_text.replace("&&", "\n").remove('&').replace('\n', '&');
}

}  // namespace headrace::ui
