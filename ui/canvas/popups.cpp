#include "ui/canvas/popups.h"

#include <QCoreApplication>
#include <QLineEdit>
#include <QListWidget>
#include <QPlainTextEdit>
#include <QScreen>

#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

bool is_enter(const QKeyEvent& event) {
  return event.key() == Qt::Key_Return || event.key() == Qt::Key_Enter;
}

QString text_in(const QLineEdit& editor) { return editor.text(); }
QString text_in(const QPlainTextEdit& editor) { return editor.toPlainText(); }

// An editor that lies on the canvas until it is left.
template <typename Editor>
class InPlaceEditor : public Editor {
 public:
  InPlaceEditor(QWidget* parent, const QRect& rect, const QString& text,
                std::function<void(const QString&)> finished)
      : Editor(text, parent), finished_(std::move(finished)) {
    this->setAttribute(Qt::WA_DeleteOnClose);
    this->setGeometry(rect);
    this->move(std::max(4, std::min(rect.x(), parent->width() - rect.width() - 4)),
               std::max(4, std::min(rect.y(), parent->height() - rect.height() - 4)));
    this->show();
    this->setFocus();
  }

 protected:
  void keyPressEvent(QKeyEvent* event) override {
    if (event->key() == Qt::Key_Escape) finished_ = nullptr;
    if (event->key() == Qt::Key_Escape || (is_enter(*event) && !(event->modifiers() & Qt::ShiftModifier))) {
      this->close();
    } else {
      Editor::keyPressEvent(event);
    }
  }

  void focusOutEvent(QFocusEvent* event) override {
    Editor::focusOutEvent(event);
    if (event->reason() != Qt::PopupFocusReason && event->reason() != Qt::ActiveWindowFocusReason)
      this->close();
  }

  void closeEvent(QCloseEvent* /*event*/) override {
    const auto finished = std::exchange(finished_, nullptr);
    if (this->hasFocus()) this->parentWidget()->setFocus();
    if (finished) finished(text_in(*this).trimmed());
  }

 private:
  std::function<void(const QString&)> finished_;
};

}  // namespace

void show_as_popup(QWidget& widget, QSize size, QPoint global_point) {
  const QRect screen = widget.parentWidget()->screen()->availableGeometry();
  widget.setWindowFlag(Qt::Popup);
  widget.setAttribute(Qt::WA_DeleteOnClose);
  widget.setAttribute(Qt::WA_StyledBackground);
  widget.setProperty("role", "popup");
  widget.resize(size);
  widget.move(std::min(global_point.x(), screen.right() - size.width()),
              std::min(global_point.y(), screen.bottom() - size.height()));
  widget.show();
}

void offer_choices(QWidget* parent, QPoint global_point, const QString& prompt, const QStringList& entries,
                   const std::function<void(int index)>& chosen) {
  auto* popup = new QFrame(parent);
  popup->setFrameShape(QFrame::StyledPanel);
  auto* list = new QListWidget;
  auto* search = new SearchBox(list);
  search->setPlaceholderText(prompt);
  search->setAccessibleName(prompt);
  list->setAccessibleName(prompt);
  list->setFocusPolicy(Qt::NoFocus);
  list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  list->addItems(entries);
  list->setCurrentRow(0);
  make_column(popup, {QMargins(8, 8, 8, 6)}, {search, list});

  QObject::connect(search, &QLineEdit::textChanged, list, [list](const QString& typed) {
    const QString words = typed.trimmed();
    for (int row = 0; row < list->count(); ++row)
      list->setRowHidden(row, !list->item(row)->text().contains(words, Qt::CaseInsensitive));
    list->setCurrentItem(nullptr);
    for (const Qt::MatchFlag match : {Qt::MatchFixedString, Qt::MatchStartsWith, Qt::MatchContains}) {
      if (!list->currentItem()) list->setCurrentItem(list->findItems(words, match).value(0));
    }
  });
  const auto choose = [popup, list, chosen] {
    if (!list->currentItem()) return;
    popup->close();
    chosen(list->currentRow());
  };
  QObject::connect(search, &QLineEdit::returnPressed, popup, choose);
  QObject::connect(list, &QListWidget::itemClicked, popup, choose);
  const int rows = std::min<int>(entries.size(), 10);
  show_as_popup(*popup, {280, 62 + rows * (list->fontMetrics().height() + 8)}, global_point);
  search->setFocus();
}

QWidget* open_note_editor(QWidget* parent, const QRect& rect, const QString& text,
                          std::function<void(const QString& text)> finished) {
  auto* editor = new InPlaceEditor<QPlainTextEdit>(parent, rect, text, std::move(finished));
  editor->setAccessibleName("Note");
  editor->setPlaceholderText("Write a note. Enter ends it, and Shift+Enter starts a line.");
  editor->setFont(text_font(12));
  editor->moveCursor(QTextCursor::End);
  return editor;
}

QWidget* open_name_editor(QWidget* parent, const QRect& rect, const QString& text,
                          std::function<void(const QString& text)> finished) {
  auto* editor = new InPlaceEditor<QLineEdit>(parent, rect, text, std::move(finished));
  editor->setAccessibleName("New name");
  editor->setFont(text_font(13, true));
  editor->selectAll();
  return editor;
}

}  // namespace headrace::ui
