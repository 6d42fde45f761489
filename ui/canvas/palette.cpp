#include "ui/canvas/palette.h"

#include <QCoreApplication>
#include <QLabel>
#include <QLineEdit>
#include <QListWidget>
#include <QMouseEvent>

#include "ui/canvas/popups.h"
#include "ui/editing/presets.h"
#include "ui/style/icons.h"
#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr int kNotMain = 100;

// Ranks the kinds of node that nearly every pipeline has first. All others rank after them.
int rank_among_main(const NodeDescriptor* descriptor) {
  static const QStringList kMain{"Dataset…", "Sharded files", "Interleave", "Map",
                                 "Batch",    "Cache",         "Prefetch"};
  const qsizetype rank = kMain.indexOf(qstring(descriptor->title));
  return rank < 0 ? kNotMain : static_cast<int>(rank);
}

// Returns 0 if it does not match at all.
int match_quality(const NodeDescriptor& descriptor, const QString& words) {
  const QString title = qstring(descriptor.title);
  if (title.compare(words, Qt::CaseInsensitive) == 0 ||
      (&descriptor != &sharded_files() && qstring(name_for(descriptor)) == words))
    return 4;
  if (title.startsWith(words, Qt::CaseInsensitive)) return 3;
  if ((title + " " + qstring(descriptor.type)).contains(words, Qt::CaseInsensitive)) return 2;
  const QString all = title + ' ' + qstring(descriptor.help);
  const auto is_there = [&all](const QString& word) { return all.contains(word, Qt::CaseInsensitive); };
  return std::ranges::all_of(words.split(' '), is_there) ? 1 : 0;
}

}  // namespace

Palette::Palette(const Catalogue& catalogue, const Filter& filter, QWidget* parent)
    : QWidget(parent),
      search_(new QLineEdit),
      list_(new QListWidget),
      no_match_(make_paragraph("No node is called that. To compute something, add a Map.", "muted")) {
  for (const auto* descriptors : {&catalogue.descriptors(), &preset_nodes()}) {
    for (const NodeDescriptor& descriptor : *descriptors) {
      if (!filter || filter(descriptor)) offered_.push_back(&descriptor);
    }
  }
  if (!parent) offered_.push_back(&any_dataset());  // a pop-up would only lead to another
  std::ranges::stable_sort(offered_, {}, [](const NodeDescriptor* each) {
    return std::pair(rank_among_main(each), each->family());
  });
  search_->setPlaceholderText("Search nodes");
  search_->setAccessibleName("Search nodes");
  list_->setAccessibleName("Nodes to add");
  list_->setIconSize({18, 18});
  list_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  list_->setVerticalScrollMode(QAbstractItemView::ScrollPerPixel);
  make_column(this, {QMargins(8, parent ? 8 : 0, 6, 4), 2}, {search_, no_match_, {list_, 1}});
  setMinimumWidth(130);

  search_->installEventFilter(this);
  list_->installEventFilter(this);
  list_->viewport()->installEventFilter(this);
  connect(search_, &QLineEdit::textChanged, this, &Palette::fill);
  fill();
}

Palette* Palette::pop_up(const Catalogue& catalogue, QWidget* parent, QPoint global_point,
                         const Filter& filter) {
  auto* palette = new Palette(catalogue, filter, parent);
  QLabel* help = make_paragraph({}, "help");
  help->setFixedHeight(4 * QFontMetrics(text_font(11)).lineSpacing() + 10);
  help->setAlignment(Qt::AlignTop);
  help->setContentsMargins(2, 6, 2, 0);
  palette->layout()->addWidget(help);
  connect(palette->list_, &QListWidget::currentItemChanged, help,
          [palette, help](const QListWidgetItem* item) {
            const NodeDescriptor* descriptor = palette->descriptor_of(item);
            help->setText(descriptor ? prose(descriptor->help) : QString());
          });
  palette->list_->setMouseTracking(true);
  connect(palette->list_, &QListWidget::itemEntered, palette, [palette](QListWidgetItem* item) {
    if (palette->descriptor_of(item)) palette->list_->setCurrentItem(item);
  });
  connect(palette, &Palette::chosen, palette, &QWidget::close);
  show_as_popup(*palette, {280, 400}, global_point);
  palette->focus_search();
  return palette;
}

void Palette::focus_search() {
  search_->setFocus();
  search_->selectAll();
}

void Palette::fill() {
  const QString words = search_->text().trimmed();
  list_->clear();
  QString group;
  int best = 0;
  for (int index = 0; index < std::ssize(offered_); ++index) {
    const NodeDescriptor& descriptor = *offered_[index];
    const int quality = match_quality(descriptor, words);
    if (quality == 0) continue;
    const QString own_group =
        rank_among_main(&descriptor) < kNotMain ? "Main" : qstring(name_of(descriptor.family()));
    if (std::exchange(group, own_group) != own_group) add_list_heading(*list_, group, 23);
    auto* item = new QListWidgetItem(node_icon(icon_of(descriptor), descriptor.family()),
                                     qstring(descriptor.title), list_);
    item->setData(Qt::UserRole, index);
    item->setToolTip(plain_tooltip(prose(descriptor.help)));
    item->setSizeHint({0, std::max(24, list_->fontMetrics().height() + 7)});
    if (!words.isEmpty() && quality > best) list_->setCurrentItem(item);
    best = std::max(best, quality);
  }
  no_match_->setVisible(best == 0);
}

const NodeDescriptor* Palette::descriptor_of(const QListWidgetItem* item) const {
  return item && item->data(Qt::UserRole).isValid() ? offered_[item->data(Qt::UserRole).toInt()] : nullptr;
}

void Palette::choose(const QListWidgetItem* item) {
  const NodeDescriptor* descriptor = descriptor_of(item);
  if (!descriptor) return;
  search_->clear();
  emit chosen(descriptor);
}

bool Palette::filter_key(QKeyEvent& event, bool in_search) {
  if (event.key() == Qt::Key_Return || event.key() == Qt::Key_Enter) {
    choose(list_->currentItem());
    return true;
  }
  if (!in_search || (event.key() != Qt::Key_Up && event.key() != Qt::Key_Down)) return false;
  QCoreApplication::sendEvent(list_, &event);
  return true;
}

bool Palette::filter_mouse(const QMouseEvent& event) {
  const QListWidgetItem* item = list_->itemAt(event.position().toPoint());
  const QPoint global_point = event.globalPosition().toPoint();
  if (event.type() == QEvent::MouseMove) {
    if (!held_) return false;
    list_->viewport()->setCursor(Qt::ClosedHandCursor);
    emit dragged(held_, global_point);
    return true;
  }
  if (event.button() != Qt::LeftButton) return false;
  if (event.type() == QEvent::MouseButtonPress) {
    held_ = descriptor_of(item);
    return false;
  }
  list_->viewport()->unsetCursor();
  const NodeDescriptor* held = std::exchange(held_, nullptr);
  if (event.type() == QEvent::MouseButtonDblClick || (isWindow() && held)) {
    choose(item);
    return true;
  }
  if (held) {
    list_->clearSelection();
    emit dropped(held, global_point);
  }
  return false;
}

bool Palette::eventFilter(QObject* watched, QEvent* event) {
  if (event->type() == QEvent::KeyPress)
    return filter_key(*static_cast<QKeyEvent*>(event), watched == search_);
  const auto* mouse = dynamic_cast<QMouseEvent*>(event);
  return mouse && watched == list_->viewport() && filter_mouse(*mouse);
}

}  // namespace headrace::ui
