#pragma once

#include <QStringList>
#include <string_view>
#include <vector>

#include "core/error.h"

class QLabel;
class QWidget;

namespace headrace::ui {

inline QString qstring(std::string_view text) { return QString::fromUtf8(text.data(), text.size()); }
QStringList qstrings(const std::vector<std::string>& texts);

// Qt guesses whether a label or tooltip holds HTML. With these two, text is shown as it was written.
// `role` picks a look from the theme: title, heading, strong, muted or error.
QLabel* make_label(const QString& text, const char* role = "");
QLabel* make_paragraph(const QString& text, const char* role = "");
QString plain_tooltip(const QString& text);

// The engine's messages and help put code in back quotes, which a window shows as quotation marks.
QString prose(std::string_view text);

// "62%"
QString percent(double share);
// "0.25", "28.4", "1,420"
QString format_rate(double per_second);
// "1.5 MiB"
QString bytes_text(double bytes);
// "1.90 ms"
QString seconds_text(double seconds);
// "250 elements", "endless"
QString count_text(int64_t elements);
// The message, after the line of the function that it is about, if any.
QString message_of(const Problem& problem);
// The node's name, followed by message_of().
QString sentence_of(const Problem& problem);

void show_error(QWidget* parent, const QString& summary, const QString& reason);

// Escapes ampersands, which a menu would take as marking a shortcut key.
inline QString menu_text(QString text) { return text.replace("&", "&&"); }

// Undoes menu_text(), and removes the marks of shortcut keys.
inline QString plain_text(QString menu_text) {
  return menu_text.replace("&&", "\n").remove('&').replace('\n', '&');
}

}  // namespace headrace::ui
