#include "ui/code_editor/function_editor.h"

#include <QPainter>
#include <QSyntaxHighlighter>
#include <QTextBlock>
#include <QToolTip>
#include <algorithm>

#include "ui/code_editor/completion_popup.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr int kIndent = 4;
constexpr int kGutterWidth = 24;
constexpr int kRoomForNote = 110;

class Highlighter : public QSyntaxHighlighter {
 public:
  using QSyntaxHighlighter::QSyntaxHighlighter;

 protected:
  // A block's state is the index in kOpenings of the string that runs on past its end.
  void highlightBlock(const QString& line) override {
    static const QStringList kOpenings{"", "\"\"\"", "'''", "f\"\"\"", "f'''"};
    const QString& carried = kOpenings[std::max(0, previousBlockState())];
    const CodeTokens code(carried + line);
    const auto paint = [&](const CodeTokens::Token& token, const QColor& colour) {
      const int start = std::max(0, token.begin - static_cast<int>(carried.size()));
      setFormat(start, token.end - static_cast<int>(carried.size()) - start, colour);
    };
    for (int index = 0; index < code.size(); ++index) {
      const CodeTokens::Token& token = code[index];
      if (token.is_string()) paint(token, theme().string);
      if (token.is_number()) paint(token, theme().number);
      if (token.is_keyword) paint(token, theme().keyword);
      if (token.is_name() && code[index + 1].word == u"(") paint(token, theme().call);
    }
    for (const CodeTokens::Token& comment : code.comments()) paint(comment, theme().muted);
    const CodeTokens::Token& last = code[code.size() - 1];
    const QString prefix = last.kind == CodeTokens::Kind::FormatText ? "f" : "";
    setCurrentBlockState(std::max(0, static_cast<int>(kOpenings.indexOf(prefix + last.missing_quote))));
  }
};

QColor colour_of(const Problem& problem) {
  return problem.kind == ProblemKind::Warning ? theme().warning : theme().error;
}

int indent_of(const QString& line) {
  return static_cast<int>(std::ranges::find_if(line, [](QChar c) { return c != ' '; }) - line.begin());
}

}  // namespace

FunctionEditor::FunctionEditor(Height height)
    : gutter_(new QWidget(this)), popup_(new CompletionPopup(this)) {
  setFont(code_font());
  setTabStopDistance(kIndent * fontMetrics().horizontalAdvance(' '));
  setViewportMargins(kGutterWidth, 0, 0, 0);
  on_theme_change(this, [this, highlighter = new Highlighter(document())] {
    const QSignalBlocker new_colours_are_no_edit(this);
    highlighter->rehighlight();
    gutter_->update();
    show_marks();
  });
  gutter_->installEventFilter(this);
  connect(this, &QPlainTextEdit::updateRequest, gutter_, [this] { gutter_->update(); });
  connect(this, &QPlainTextEdit::cursorPositionChanged, this, &FunctionEditor::show_marks);
  connect(popup_, &CompletionPopup::clicked, this, &FunctionEditor::accept_choice);
  connect(document(), &QTextDocument::contentsChange, this, [this] {
    if (!typing_) popup_->hide();  // the text was changed some other way, such as by Undo
  });
  if (height == Height::Free) return;
  connect(document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this,
          &FunctionEditor::fit_height, Qt::QueuedConnection);
  fit_height();
}

void FunctionEditor::fit_height() {
  const int lines = std::clamp(static_cast<int>(document()->size().height()), 5, 24);
  setFixedHeight(lines * (fontMetrics().lineSpacing() + 1) + 14);
}

void replace_text(QPlainTextEdit& editor, const QString& text) {
  const QString old = editor.toPlainText();
  editor.setPlainText(text);
  if (!editor.hasFocus()) return;
  QTextCursor cursor = editor.textCursor();
  cursor.setPosition(text.rend() - std::mismatch(text.rbegin(), text.rend(), old.rbegin(), old.rend()).first);
  editor.setTextCursor(cursor);
}

const CodeTokens& FunctionEditor::code() {
  if (QString text = toPlainText(); text != code_.text()) code_ = CodeTokens(std::move(text));
  return code_;
}

// Returns a null cursor for a place past the last line.
QTextCursor FunctionEditor::cursor_at(TextPosition place) const {
  const QTextBlock block = document()->findBlockByNumber(place.line - 1);
  if (!block.isValid()) return {};
  QTextCursor cursor(block);
  const std::string line = block.text().toStdString();
  const QString before = qstring(line.substr(0, fn::offset_of(line, {1, place.column})));
  cursor.setPosition(block.position() + static_cast<int>(before.size()));
  return cursor;
}

void FunctionEditor::go_to(TextPosition place) {
  if (const QTextCursor cursor = cursor_at(place); !cursor.isNull()) setTextCursor(cursor);
  setFocus();
}

void FunctionEditor::mark_problem(const Problem* problem) {
  error_span_ = problem ? cursor_at(problem->in_parameter) : QTextCursor();
  problem_ = error_span_.isNull() ? Problem() : *problem;
  if (!error_span_.isNull()) {
    // What is missing at the end of a line is marked on what stands before it.
    error_span_.movePosition(error_span_.atBlockEnd() ? QTextCursor::PreviousWord : QTextCursor::EndOfWord,
                             QTextCursor::KeepAnchor);
    if (!error_span_.hasSelection())
      error_span_.movePosition(QTextCursor::NextCharacter, QTextCursor::KeepAnchor);
  }
  show_marks();
  gutter_->update();
  viewport()->update();
}

void FunctionEditor::annotate(std::map<int, QString> notes) {
  notes_ = std::move(notes);
  viewport()->update();
}

void FunctionEditor::show_marks() {
  QList<QTextEdit::ExtraSelection> marks;
  if (error_span_.hasSelection()) {
    QTextCharFormat& format = marks.emplace_back(QTextEdit::ExtraSelection{error_span_, {}}).format;
    format.setBackground(mix(theme().canvas, colour_of(problem_), 0.25));
    format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
    format.setUnderlineColor(colour_of(problem_));
  }
  for (const int place : {textCursor().position() - 1, textCursor().position()}) {
    const int partner = hasFocus() ? code().at(place).partner : -1;
    if (partner < 0) continue;
    for (const int bracket : {place, code()[partner].begin}) {
      QTextEdit::ExtraSelection& mark =
          marks.emplace_back(QTextEdit::ExtraSelection{QTextCursor(document()), {}});
      mark.cursor.setPosition(bracket);
      mark.cursor.setPosition(bracket + 1, QTextCursor::KeepAnchor);
      mark.format.setBackground(mix(theme().canvas, theme().accent, 0.4));
    }
    break;
  }
  setExtraSelections(marks);
}

void FunctionEditor::break_line() {
  QTextCursor cursor = textCursor();
  const QString before = cursor.block().text().left(cursor.positionInBlock());
  const CodeTokens::Token& last = code()[code().index_before(cursor.position())];
  const bool opens_block = last.word == u":" && last.begin >= cursor.block().position();
  const int indent = indent_of(before) + (opens_block ? kIndent : 0);
  cursor.insertText('\n' + QString(indent, ' '));
  ensureCursorVisible();
}

void FunctionEditor::shift_lines(bool inwards) {
  QTextCursor cursor = textCursor();
  const int last =
      document()->findBlock(std::max(cursor.selectionStart(), cursor.selectionEnd() - 1)).blockNumber();
  cursor.beginEditBlock();
  for (QTextBlock block = document()->findBlock(cursor.selectionStart());
       block.isValid() && block.blockNumber() <= last; block = block.next()) {
    QTextCursor start(block);
    if (!inwards)
      start.movePosition(QTextCursor::Right, QTextCursor::KeepAnchor,
                         std::min(kIndent, indent_of(block.text())));
    start.insertText(QString(inwards ? kIndent : 0, ' '));
  }
  cursor.endEditBlock();
}

void FunctionEditor::keyPressEvent(QKeyEvent* event) {
  if (handle_popup_key(*event)) return;
  if (event->key() == Qt::Key_Space && event->modifiers() == Qt::ControlModifier) return update_popup(true);
  const int size_before = document()->characterCount();
  const int place_before = textCursor().position();
  const bool was_choosing = popup_->current() != nullptr;
  typing_ = true;
  edit_with(event);
  typing_ = false;

  const int place = textCursor().position();
  const bool changed = document()->characterCount() != size_before;
  const QChar last = document()->characterAt(place - 1);
  const bool typed = !event->text().isEmpty() && event->text().back() == last;
  if (typed || (changed && hasFocus())) {
    const CodeTokens::Token& token = code().at(place - 1);
    const bool starts_a_name =
        token.kind == CodeTokens::Kind::Name || token.word == u"." || token.is_string();
    update_popup(starts_a_name && (typed || was_choosing));
  } else if (place != place_before && popup_->isVisible()) {
    update_popup(false);
  }
}

bool FunctionEditor::handle_popup_key(const QKeyEvent& event) {
  const int key = event.key();
  if (key == Qt::Key_Escape && popup_->isVisible()) {
    popup_->hide();
    return true;
  }
  const Completion* choice = popup_->current();
  if (!choice) return false;
  if (key == Qt::Key_Up || key == Qt::Key_Down) {
    popup_->step(key == Qt::Key_Up ? -1 : 1);
    return true;
  }
  // Enter after a name that is already whole ends the line.
  const QString typed = toPlainText().mid(completed_from_, textCursor().position() - completed_from_);
  const bool enter = key == Qt::Key_Return || key == Qt::Key_Enter;
  if (key != Qt::Key_Tab && (!enter || typed == choice->name)) return false;
  accept_choice();
  return true;
}

void FunctionEditor::edit_with(QKeyEvent* event) {
  const QTextCursor cursor = textCursor();
  const int column = cursor.positionInBlock();
  const bool within_indent =
      !cursor.hasSelection() && column >= kIndent && column <= indent_of(cursor.block().text());
  const int key = event->key();
  if (key == Qt::Key_Return || key == Qt::Key_Enter) return break_line();
  if (key == Qt::Key_Tab) return shift_lines(true);
  if (key == Qt::Key_Backtab || (key == Qt::Key_Backspace && within_indent)) return shift_lines(false);
  if (key == Qt::Key_Escape) {  // Esc leaves the editor, since Tab indents
    setTabChangesFocus(true);
    focusNextChild();
    return setTabChangesFocus(false);
  }
  QPlainTextEdit::keyPressEvent(event);
}

void FunctionEditor::update_popup(bool offer_choices) {
  if (!external_names_) return;
  QTextCursor cursor = textCursor();
  const auto line_at = [this](const QTextCursor& place) {
    return cursorRect(place).translated(viewport()->mapToGlobal(QPoint()));
  };
  Completions found =
      offer_choices ? completions_at(code(), cursor.position(), *external_names_) : Completions();
  if (!found.choices.empty()) {
    cursor.setPosition(completed_from_ = found.start);
    popup_->show_choices(std::move(found.choices), line_at(cursor));
  } else if (const std::optional<CallHelp> call = call_at(code(), cursor.position())) {
    cursor.movePosition(QTextCursor::StartOfBlock);
    popup_->show_call(*call, line_at(cursor));
  } else {
    popup_->hide();
  }
}

void FunctionEditor::accept_choice() {
  QTextCursor cursor = textCursor();
  cursor.setPosition(completed_from_, QTextCursor::KeepAnchor);
  cursor.insertText(QString(popup_->current()->inserted));
  update_popup(false);
}

void FunctionEditor::mousePressEvent(QMouseEvent* event) {
  popup_->hide();
  QPlainTextEdit::mousePressEvent(event);
}

void FunctionEditor::focusOutEvent(QFocusEvent* event) {
  popup_->hide();
  QPlainTextEdit::focusOutEvent(event);
  show_marks();
}

bool FunctionEditor::viewportEvent(QEvent* event) {
  if (event->type() != QEvent::ToolTip) return QPlainTextEdit::viewportEvent(event);
  const auto* help = static_cast<QHelpEvent*>(event);
  const int line = cursorForPosition(help->pos()).blockNumber() + 1;
  const QString note = notes_.contains(line) ? notes_.at(line) : QString();
  QToolTip::showText(help->globalPos(),
                     plain_tooltip(line == error_line() ? qstring(problem_.message) : note), this);
  return true;
}

void FunctionEditor::paintEvent(QPaintEvent* event) {
  QPlainTextEdit::paintEvent(event);
  QPainter painter(viewport());
  painter.setFont(text_font(11));
  for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
    QTextCursor end(block);
    end.movePosition(QTextCursor::EndOfBlock);
    QRect room = cursorRect(end).translated(18, 0);
    if (room.top() > viewport()->height()) break;
    room.setRight(viewport()->width() - 4);
    const int line = block.blockNumber() + 1;
    const bool faulty = line == error_line();
    if (room.width() < kRoomForNote || (!faulty && !notes_.contains(line))) continue;
    painter.setPen(faulty ? colour_of(problem_) : theme().muted);
    const QString note = faulty ? qstring(problem_.message).simplified() : notes_.at(line);
    painter.drawText(room, Qt::AlignVCenter,
                     painter.fontMetrics().elidedText(note, Qt::ElideRight, room.width()));
  }
}

void FunctionEditor::resizeEvent(QResizeEvent* event) {
  QPlainTextEdit::resizeEvent(event);
  gutter_->setGeometry(contentsRect().left(), contentsRect().top(), kGutterWidth, contentsRect().height());
}

bool FunctionEditor::eventFilter(QObject* watched, QEvent* event) {
  if (watched != gutter_ || event->type() != QEvent::Paint)
    return QPlainTextEdit::eventFilter(watched, event);
  paint_gutter();
  return true;
}

void FunctionEditor::paint_gutter() {
  QPainter painter(gutter_);
  painter.setFont(text_font(10));
  for (QTextBlock block = firstVisibleBlock(); block.isValid(); block = block.next()) {
    const double top = blockBoundingGeometry(block).translated(contentOffset()).top();
    if (top > gutter_->height()) break;
    const int line = block.blockNumber() + 1;
    painter.setPen(line == error_line() ? colour_of(problem_) : theme().wire);
    painter.drawText(QRectF(0, top, kGutterWidth - 3, fontMetrics().height()),
                     Qt::AlignRight | Qt::AlignVCenter, QString::number(line));
  }
}

}  // namespace headrace::ui
