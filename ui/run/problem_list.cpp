#include "ui/run/problem_list.h"

#include <QFocusEvent>

#include "core/text.h"
#include "ui/jobs/checker.h"
#include "ui/jobs/runner.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {

ProblemList::ProblemList(const Checker& checker, const Runner& runner) : checker_(checker), runner_(runner) {
  setAccessibleName("Problems");
  setWordWrap(true);
  setIconSize({11, 11});
  setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  connect(&checker, &Checker::changed, this, &ProblemList::refresh);
  connect(&runner, &Runner::updated, this, [this] {
    if (runner_.report().skipped_count() != skipped_) refresh();
  });
  for (const auto signal : {&QListWidget::itemClicked, &QListWidget::itemActivated})
    connect(this, signal, this, [this](const QListWidgetItem* item) { choose(row(item)); });
  on_theme_change(this, [this] { refresh(); });
  refresh();
}

// Emits a copy, since going to the problem may refresh the list.
void ProblemList::choose(int row) {
  if (row < std::ssize(problems_)) emit chosen(Problem(problems_[row]));
}

void ProblemList::choose_next() {
  if (problems_.empty()) return;
  const int next = selectedItems().empty() ? 0 : (currentRow() + 1) % static_cast<int>(problems_.size());
  setCurrentRow(next);
  choose(next);
}

// Qt makes the first row current but does not select it, which would leave nothing to show what Enter does.
void ProblemList::focusInEvent(QFocusEvent* event) {
  QListWidget::focusInEvent(event);
  if (event->reason() != Qt::MouseFocusReason && !problems_.empty())
    setCurrentRow(std::max(0, currentRow()), QItemSelectionModel::ClearAndSelect);
}

void ProblemList::add(const Problem& problem, const QString& text, const QColor& colour) {
  problems_.push_back(problem);
  addItem(new QListWidgetItem(swatch(colour), text));
}

void ProblemList::refresh() {
  const QString selected = selectedItems().empty() ? QString() : selectedItems().front()->text();
  clear();
  problems_.clear();
  for (const Problem& problem : checker_.problems()) {
    const bool warning = problem.kind == ProblemKind::Warning;
    add(problem, (warning ? "warning · " : "") + sentence_of(problem),
        warning ? theme().warning : theme().error);
  }
  const Report& report = runner_.report();
  skipped_ = report.skipped_count();
  emit count_changed(problems_.size() + skipped_);

  for (const Problem& problem : report.skipped)
    add(problem, "skipped · " + sentence_of(problem), theme().warning);
  const int64_t unlisted = skipped_ - static_cast<int64_t>(report.skipped.size());
  if (unlisted > 0) addItem("… and " + qstring(format_count(unlisted)) + " more skipped");
  if (count() == 0) addItem("No problems.");
  if (problems_.size() < static_cast<size_t>(count())) item(count() - 1)->setFlags(Qt::NoItemFlags);
  if (const auto same = findItems(selected, Qt::MatchExactly); !same.empty()) setCurrentItem(same.front());
}

}  // namespace headrace::ui
