#include "ui/code_editor/completion_popup.h"

#include <QLabel>
#include <QListWidget>
#include <QPainter>
#include <QRegularExpression>
#include <QScreen>
#include <QStyledItemDelegate>
#include <algorithm>

#include "ui/style/layout.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr int kWidth = 330;
constexpr int kRowHeight = 20;
constexpr int kRowsShown = 7;
constexpr int kMargin = 4;

class ChoicePainter : public QStyledItemDelegate {
 public:
  using QStyledItemDelegate::QStyledItemDelegate;

  QSize sizeHint(const QStyleOptionViewItem& /*option*/, const QModelIndex& /*index*/) const override {
    return {0, kRowHeight};
  }

  void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
    if (option.state.testFlag(QStyle::State_Selected))
      painter->fillRect(option.rect, mix(theme().panel, theme().accent, 0.3));
    const QRect area = option.rect.adjusted(5, 0, -5, 0);
    painter->setFont(code_font());
    painter->setPen(theme().text);
    painter->drawText(area.adjusted(0, 0, -60, 0), Qt::AlignVCenter, index.data().toString());
    painter->setFont(text_font(11));
    painter->setPen(theme().muted);
    painter->drawText(area, Qt::AlignVCenter | Qt::AlignRight,
                      index.data(Qt::AccessibleDescriptionRole).toString());
  }
};

QString as_code(const QString& html) {
  return "<span style=\"font-family:'" + code_font().family() + "'\">" + html + "</span>";
}

}  // namespace

CompletionPopup::CompletionPopup(QWidget* editor)
    : QFrame(editor, Qt::ToolTip | Qt::WindowDoesNotAcceptFocus), list_(new QListWidget), help_(new QLabel) {
  setAttribute(Qt::WA_ShowWithoutActivating);
  list_->setAccessibleName("Completions");
  list_->setFocusPolicy(Qt::NoFocus);
  list_->setItemDelegate(new ChoicePainter(list_));
  list_->setUniformItemSizes(true);
  help_->setTextFormat(Qt::RichText);
  help_->setWordWrap(true);
  help_->setMargin(kMargin);
  help_->setFont(text_font(12));
  make_column(this, {QMargins() + kMargin, 0}, {list_, help_})->setSizeConstraint(QLayout::SetNoConstraint);
  connect(list_, &QListWidget::itemClicked, this, &CompletionPopup::clicked);
  connect(list_, &QListWidget::currentRowChanged, this, [this](int row) {
    if (row >= 0) show_help(choices_[row].signature.toHtmlEscaped(), choices_[row].help);
  });
}

void CompletionPopup::show_choices(std::vector<Completion> choices, const QRect& line) {
  list_->clear();
  choices_ = std::move(choices);
  line_ = line;
  for (const Completion& choice : choices_)
    (new QListWidgetItem(choice.name, list_))->setData(Qt::AccessibleDescriptionRole, choice.kind);
  list_->setFixedHeight(std::min(list_->count(), kRowsShown) * kRowHeight);
  list_->show();
  list_->setCurrentRow(0);
}

void CompletionPopup::show_call(const CallHelp& call, const QRect& line) {
  list_->clear();
  choices_.clear();
  line_ = line;
  list_->hide();
  QStringList parameters;
  for (const QString& parameter : call.parameters) {
    const QString html = parameter.toHtmlEscaped();
    const bool current = parameters.size() == call.current;
    parameters << (current ? "<b style=\"color:" + theme().accent.name() + "\"><u>" + html + "</u></b>"
                           : html);
  }
  show_help(call.name.toHtmlEscaped() + '(' + parameters.join(", ") + ')', call.help);
}

void CompletionPopup::show_help(const QString& signature_html, const QString& help) {
  static const QRegularExpression kQuoted("`([^`]*)`");
  const QString sentences = help.toHtmlEscaped().replace(kQuoted, as_code("\\1"));
  help_->setText(as_code(signature_html) +
                 (help.isEmpty() ? ""
                                 : "<div style=\"margin-top:4px; color:" + theme().muted.name() + "\">" +
                                       sentences + "</div>"));
  help_->setVisible(!signature_html.isEmpty());
  place();
}

// Choices hang below the line and a signature stands above it, where the screen has room.
void CompletionPopup::place() {
  const int height = 2 * kMargin + (choices_.empty() ? 0 : list_->maximumHeight()) +
                     (help_->isHidden() ? 0 : help_->heightForWidth(kWidth - 2 * kMargin));
  const QRect room = parentWidget()->screen()->availableGeometry();
  const int above = line_.top() - height - 2;
  const int below = line_.bottom() + 3;
  const bool goes_below = choices_.empty() ? above < room.top() : below + height <= room.bottom();
  setGeometry(std::max(room.left(), std::min(line_.left() - 9, room.right() - kWidth)),
              goes_below ? below : above, kWidth, height);
  show();
}

const Completion* CompletionPopup::current() const {
  return isVisible() && list_->currentRow() >= 0 ? &choices_[list_->currentRow()] : nullptr;
}

void CompletionPopup::step(int by) {
  list_->setCurrentRow((list_->currentRow() + by + list_->count()) % list_->count());
}

void CompletionPopup::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setPen(theme().wire);
  painter.setBrush(theme().panel);
  painter.drawRect(rect().adjusted(0, 0, -1, -1));
  // Without a rule, the signature would look like one more choice.
  if (list_->isVisible() && help_->isVisible()) painter.drawLine(0, help_->y(), width(), help_->y());
}

}  // namespace headrace::ui
