#include "ui/inspector/function_editor.h"

#include <QPainter>
#include <QRegularExpression>
#include <QSyntaxHighlighter>
#include <QTextBlock>
#include <algorithm>

#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr int kIndent = 4;
constexpr int kGutterWidth = 24;

class Highlighter : public QSyntaxHighlighter {
 public:
  using QSyntaxHighlighter::QSyntaxHighlighter;

 protected:
  void highlightBlock(const QString& text) override {
    static const QRegularExpression kToken(
        R"re((#.*)|("(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?))re"
        R"re(|\b(def|lambda|return|if|elif|else|for|in|while|break|continue|assert|pass|and|or|not|True|False|None)\b)re"
        R"re(|\b(\d+\.?\d*(?:e[+-]?\d+)?)|\b(\w++)(?=\())re");
    const QColor colours[] = {theme().muted, theme().string, theme().keyword, theme().number, theme().call};
    for (const QRegularExpressionMatch& token : kToken.globalMatch(text)) {
      setFormat(token.capturedStart(), token.capturedLength(), colours[token.lastCapturedIndex() - 1]);
    }
  }
};

int indent_of(const QString& line) {
  return static_cast<int>(std::ranges::find_if(line, [](QChar c) { return c != ' '; }) - line.begin());
}

}  // namespace

FunctionEditor::FunctionEditor() : gutter_(new QWidget(this)) {
  setFont(code_font());
  setTabStopDistance(kIndent * fontMetrics().horizontalAdvance(' '));
  setViewportMargins(kGutterWidth, 0, 0, 0);
  new Highlighter(document());
  gutter_->installEventFilter(this);
  connect(this, &QPlainTextEdit::updateRequest, gutter_, [this] { gutter_->update(); });
  connect(document()->documentLayout(), &QAbstractTextDocumentLayout::documentSizeChanged, this,
          &FunctionEditor::fit_height, Qt::QueuedConnection);
  fit_height();
}

void FunctionEditor::fit_height() {
  const int lines = std::clamp(static_cast<int>(document()->size().height()), 5, 24);
  setFixedHeight(lines * (fontMetrics().lineSpacing() + 1) + 14);
}

void FunctionEditor::mark_error(int line, int column) {
  const QTextBlock block = document()->findBlockByNumber(line - 1);
  error_line_ = block.isValid() ? line : 0;
  QList<QTextEdit::ExtraSelection> marks;
  if (block.isValid()) {
    QTextEdit::ExtraSelection whole_line{QTextCursor(block), {}};
    whole_line.cursor.movePosition(QTextCursor::EndOfBlock, QTextCursor::KeepAnchor);
    whole_line.format.setBackground(mix(theme().canvas, theme().error, 0.22));
    QTextEdit::ExtraSelection word{QTextCursor(block), {}};
    word.cursor.setPosition(block.position() + std::clamp(column - 1, 0, block.length() - 1));
    word.cursor.movePosition(QTextCursor::EndOfWord, QTextCursor::KeepAnchor);
    word.format.setUnderlineStyle(QTextCharFormat::WaveUnderline);
    word.format.setUnderlineColor(theme().error);
    marks = {whole_line, word};
  }
  setExtraSelections(marks);
  gutter_->update();
}

void FunctionEditor::break_line() {
  QTextCursor cursor = textCursor();
  const QString before = cursor.block().text().left(cursor.positionInBlock());
  const int indent = indent_of(before) + (before.trimmed().endsWith(':') ? kIndent : 0);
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
  const QTextCursor cursor = textCursor();
  const int column = cursor.positionInBlock();
  const bool within_indent =
      !cursor.hasSelection() && column >= kIndent && column <= indent_of(cursor.block().text());
  const int key = event->key();
  if (key == Qt::Key_Return || key == Qt::Key_Enter) return break_line();
  if (key == Qt::Key_Tab) return shift_lines(true);
  if (key == Qt::Key_Backtab || (key == Qt::Key_Backspace && within_indent)) return shift_lines(false);
  if (key == Qt::Key_Escape) {  // the way out, since Tab indents
    setTabChangesFocus(true);
    focusNextChild();
    return setTabChangesFocus(false);
  }
  QPlainTextEdit::keyPressEvent(event);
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
    painter.setPen(line == error_line_ ? theme().error : theme().wire);
    painter.drawText(QRectF(0, top, kGutterWidth - 3, fontMetrics().height()),
                     Qt::AlignRight | Qt::AlignVCenter, QString::number(line));
  }
}

}  // namespace headrace::ui
