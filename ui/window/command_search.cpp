#include "ui/window/command_search.h"

#include <QHeaderView>
#include <QMenuBar>
#include <QTreeWidget>
#include <algorithm>

#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr int kMaxShown = 200;
constexpr int kNoMatch = -1;

void gather(QMenu& menu, const QString& place, std::vector<Command>& commands) {
  emit menu.aboutToShow();  // some are filled only then
  for (QAction* action : menu.actions()) {
    const QString title = plain_text(action->text());
    if (action->menu() != nullptr) {
      gather(*action->menu(), place + " › " + title, commands);
    } else if (!action->isSeparator() && action->isVisible() && !action->property("heading").toBool()) {
      commands.push_back({title + (action->isChecked() ? "  ✓" : ""), place,
                          action->shortcut().toString(QKeySequence::NativeText),
                          [action] { action->trigger(); }, action->isEnabled()});
    }
  }
}

// Lower is better: a word that begins the title, then one that begins a word of it, then one anywhere.
int distance_of(const Command& command, const QStringList& words) {
  int distance = command.enabled ? 0 : 100;
  for (const QString& word : words) {
    if (command.title.compare(word, Qt::CaseInsensitive) == 0) continue;
    if (command.title.startsWith(word, Qt::CaseInsensitive)) {
      distance += 1;
    } else if (command.title.contains(' ' + word, Qt::CaseInsensitive)) {
      distance += 2;
    } else if ((command.place + ' ' + command.title).contains(word, Qt::CaseInsensitive)) {
      distance += 4;
    } else {
      return kNoMatch;
    }
  }
  return distance;
}

}  // namespace

std::vector<Command> commands_in(const QMenuBar& menus) {
  std::vector<Command> commands;
  for (const QAction* action : menus.actions()) gather(*action->menu(), plain_text(action->text()), commands);
  return commands;
}

CommandSearch::CommandSearch(std::vector<Command> commands, QWidget* window)
    : QFrame(window, Qt::Popup),
      commands_(std::move(commands)),
      list_(new QTreeWidget),
      search_(new SearchBox(list_)) {
  setAttribute(Qt::WA_DeleteOnClose);
  search_->setPlaceholderText("Search commands, nodes and examples");
  search_->setAccessibleName("Search commands");
  list_->setAccessibleName("Commands");
  list_->setColumnCount(3);
  list_->setHeaderHidden(true);
  list_->setRootIsDecorated(false);
  list_->setFocusPolicy(Qt::NoFocus);
  list_->header()->setStretchLastSection(false);
  list_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
  list_->setColumnWidth(1, 160);
  list_->setColumnWidth(2, 110);

  make_column(this, {}, {search_, list_});
  connect(search_, &QLineEdit::textChanged, this, &CommandSearch::fill);
  connect(search_, &QLineEdit::returnPressed, this, &CommandSearch::choose);
  connect(list_, &QTreeWidget::itemClicked, this, &CommandSearch::choose);
  fill();

  resize(640, 400);
  move(window->mapToGlobal(QPoint((window->width() - width()) / 2, 56)));
  show();
  search_->setFocus();
}

void CommandSearch::fill() {
  const QStringList words = search_->text().split(' ', Qt::SkipEmptyParts);
  std::vector<std::pair<int, int>> matches;
  for (int index = 0; index < std::ssize(commands_); ++index) {
    const int distance = distance_of(commands_[index], words);
    if (distance != kNoMatch) matches.emplace_back(distance, index);
  }
  std::ranges::sort(matches);
  matches.resize(std::min<size_t>(matches.size(), kMaxShown));

  list_->clear();
  for (const auto& [distance, index] : matches) {
    const Command& command = commands_[index];
    auto* item = new QTreeWidgetItem(list_, {command.title, command.place, command.keys});
    item->setData(0, Qt::UserRole, index);
    item->setDisabled(!command.enabled);
    item->setForeground(1, theme().muted);
    item->setForeground(2, theme().muted);
    item->setTextAlignment(2, Qt::AlignRight | Qt::AlignVCenter);
  }
  if (matches.empty()) (new QTreeWidgetItem(list_, {"Nothing matches."}))->setDisabled(true);
  if (!list_->topLevelItem(0)->isDisabled()) list_->setCurrentItem(list_->topLevelItem(0));
}

void CommandSearch::choose() {
  const QTreeWidgetItem* item = list_->currentItem();
  if (item == nullptr || item->isDisabled()) return;
  const std::function<void()> act = commands_[item->data(0, Qt::UserRole).toInt()].act;
  close();
  act();
}

}  // namespace headrace::ui
