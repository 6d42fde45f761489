#pragma once

#include <QStringList>
#include <functional>

class QPoint;
class QRect;
class QSize;
class QWidget;

// The small things that open over the canvas. Each deletes itself when it is done.
namespace headrace::ui {

// Shows the widget at that point, or as near to it as fits on the screen.
void show_as_popup(QWidget& widget, QSize size, QPoint global_point);

// Shows a list that is filtered as the user types. `chosen` gets an index into `entries`.
void offer_choices(QWidget* parent, QPoint global_point, const QString& prompt, const QStringList& entries,
                   const std::function<void(int index)>& chosen);

// Enter, or a click elsewhere, hands the text to `finished`; Esc does not. Closing the widget is like Enter.
QWidget* open_note_editor(QWidget* parent, const QRect& rect, const QString& text,
                          std::function<void(const QString& text)> finished);
// Like open_note_editor(), but for one line.
QWidget* open_name_editor(QWidget* parent, const QRect& rect, const QString& text,
                          std::function<void(const QString& text)> finished);

}  // namespace headrace::ui
