#include "ui/window/manual_window.h"

#include <QDesktopServices>
#include <QDirIterator>
#include <QLineEdit>
#include <QListWidget>
#include <QRegularExpression>
#include <QScreen>
#include <QTextBlock>
#include <QTextBrowser>
#include <QTextTable>
#include <algorithm>

#include "ui/style/layout.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr int kWidestPicture = 720;

// The examples, which the recipes link to, are built in as well.
QString resource_of(const QString& path) {
  return path.startsWith("resources/") ? ":/" + path.section('/', 1) : ":/manual/" + path;
}

QString text_of(const QString& path) {
  QFile file(resource_of(path));
  return file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
}

// Orders the pages as the README's table of contents does. A page that it leaves out follows the one that it
// is named after.
QStringList pages_in_order() {
  const QString contents = text_of("README.md");
  QStringList pages;
  for (QDirIterator file(":/manual/docs", {"*.md"}, QDir::Files, QDirIterator::Subdirectories);
       file.hasNext();)
    pages << file.next().section('/', 2);
  std::ranges::sort(pages, {}, [&contents](const QString& page) {
    const qsizetype own = contents.indexOf(page, contents.indexOf("## Manual"));
    return std::tuple(own >= 0 ? own : contents.lastIndexOf(page.section('-', 0, 0) + ".md"), own < 0, page);
  });
  return QStringList{"README.md"} + pages;
}

// The anchor that Markdown links use for a heading.
QString anchor_of(const QString& heading) {
  static const QRegularExpression kOther("[^\\w -]");
  return heading.toLower().remove(kOther).replace(' ', '-');
}

class PageView : public QTextBrowser {
 public:
  QVariant loadResource(int /*type*/, const QUrl& name) override {
    const QImage picture(resource_of(property("page").toUrl().resolved(name).path().mid(1)));
    QImage fitted = picture.convertToFormat(QImage::Format_RGB32)
                        .scaledToWidth(qRound(kWidestPicture * devicePixelRatio()), Qt::SmoothTransformation);
    fitted.setDevicePixelRatio(devicePixelRatio());
    return fitted;
  }
};

// Adds spacing, which Qt's Markdown reader leaves out.
void space_out(QTextDocument& page) {
  for (QTextFrame* frame : page.rootFrame()->childFrames()) {
    auto* table = qobject_cast<QTextTable*>(frame);
    if (!table) continue;
    QTextTableFormat format = table->format();
    format.setCellPadding(5);
    format.setBorderCollapse(true);
    format.setBorder(1);
    format.setBorderBrush(theme().line);
    format.setMargin(6);
    table->setFormat(format);
  }
  for (QTextBlock block = page.begin(); block.isValid(); block = block.next()) {
    QTextBlockFormat format = block.blockFormat();
    if (format.headingLevel() > 0) format.setTopMargin(18);
    if (format.hasProperty(QTextFormat::BlockCodeFence)) format.setBackground(theme().canvas);
    format.setNonBreakableLines(false);
    QTextCursor(block).setBlockFormat(format);
  }
}

}  // namespace

ManualWindow::ManualWindow(QWidget* parent)
    : QDialog(parent, Qt::Window), search_(new QLineEdit), pages_(new QListWidget), text_(new PageView) {
  setWindowTitle("Headrace manual");
  setAttribute(Qt::WA_DeleteOnClose);
  search_->setPlaceholderText("Search the manual");
  search_->setAccessibleName("Search the manual");
  search_->setFixedWidth(220);
  pages_->setAccessibleName("Pages");
  pages_->setFixedWidth(220);
  pages_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  text_->setAccessibleName("Page");
  text_->setOpenLinks(false);
  for (const QString& path : pages_in_order()) {
    auto* item = new QListWidgetItem(text_of(path).section('\n', 0, 0).mid(2).remove('`'), pages_);
    item->setData(Qt::UserRole, path);
    item->setSizeHint({0, 24});
  }

  auto* side = make_column(nullptr, {}, {search_, pages_});
  make_row(this, {}, {side, {text_, 1}});
  resize(QSize(1060, 780).boundedTo(screen()->availableSize() * 0.92));
  connect(pages_, &QListWidget::currentItemChanged, this, [this](const QListWidgetItem* item) {
    if (item) show_page(item->data(Qt::UserRole).toString());
  });
  connect(text_, &QTextBrowser::anchorClicked, this, &ManualWindow::follow_link);
  connect(search_, &QLineEdit::textChanged, this, &ManualWindow::search);
  connect(search_, &QLineEdit::returnPressed, this, [this] {
    if (!text_->find(search_->text())) search();
  });
  on_theme_change(this, [this] { show_page(QUrl(page_)); });
}

void ManualWindow::show_page(const QUrl& page) {
  page_ = QUrl("/").resolved(page);
  const QString path = page_.path().mid(1);
  text_->setProperty("page", page_);
  text_->setMarkdown(path.endsWith(".md") ? text_of(path) : "```\n" + text_of(path) + "```");
  space_out(*text_->document());
  const QSignalBlocker blocker(pages_);
  pages_->setCurrentIndex(
      pages_->model()->match(pages_->model()->index(0, 0), Qt::UserRole, path, 1, Qt::MatchExactly).value(0));
  for (QTextBlock block = text_->document()->begin(); block.isValid(); block = block.next()) {
    if (block.blockFormat().headingLevel() == 0 || anchor_of(block.text()) != page_.fragment()) continue;
    text_->moveCursor(QTextCursor::End);  // so that the heading comes to the top
    return text_->setTextCursor(QTextCursor(block));
  }
  text_->find(search_->text());
}

void ManualWindow::follow_link(const QUrl& link) {
  if (!link.isRelative()) return static_cast<void>(QDesktopServices::openUrl(link));
  const QUrl page = page_.resolved(link);
  if (!text_of(page.path().mid(1)).isEmpty()) show_page(page);
}

// Only the pages that hold the words are listed.
void ManualWindow::search() {
  QListWidgetItem* first = nullptr;
  for (int row = 0; row < pages_->count(); ++row) {
    QListWidgetItem* item = pages_->item(row);
    item->setHidden(
        !text_of(item->data(Qt::UserRole).toString()).contains(search_->text(), Qt::CaseInsensitive));
    if (!first && !item->isHidden()) first = item;
  }
  if (first && (!pages_->currentItem() || pages_->currentItem()->isHidden()))
    return pages_->setCurrentItem(first);
  text_->moveCursor(QTextCursor::Start);
  text_->find(search_->text());
}

}  // namespace headrace::ui
