#include "ui/data/browse_view.h"

#include <QComboBox>
#include <QElapsedTimer>
#include <numeric>

#include "core/text.h"
#include "ui/document/design.h"
#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr int kPauseAfterTypingMs = 250;

// Without `order`, a row's number is its position.
SampleRows rows_of(const std::shared_ptr<OpenNode>& open, int64_t count,
                   const std::shared_ptr<const std::vector<int64_t>>& order = {}) {
  const auto make = [open, order](int64_t first, int64_t size, int longest_side,
                                  const std::stop_token& stop) {
    std::vector<int64_t> positions(size);
    std::iota(positions.begin(), positions.end(), first);
    for (int64_t& position : positions) position = order ? (*order)[position] : position;
    return open->samples_at(positions, longest_side, stop);
  };
  return {count, make, [open](int64_t /*row*/) { return &open->node(); }};
}

QLineEdit* make_box(const char* name, const QString& hint, const QString& help) {
  auto* box = new QLineEdit;
  box->setObjectName(name);
  box->setAccessibleName(name);
  box->setPlaceholderText(hint);
  box->setToolTip(help);
  box->setClearButtonEnabled(true);
  return box;
}

}  // namespace

BrowseView::BrowseView(Design& design)
    : DataView(design),
      search_(make_box("search", "Search", "Part of a text, a class or a file's name")),
      filter_(make_box("filter", "Filter, such as label == 3",
                       "An expression over the fields, as in a filter node")),
      sort_(new QComboBox),
      descending_(make_tool_button("↓", "descending", "The largest first")),
      browser_(new SampleBrowser(design)) {
  sort_->setObjectName("sort");
  sort_->setAccessibleName("Sort by");
  sort_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  sort_->setMinimumContentsLength(12);
  descending_->setCheckable(true);
  make_row(controls_, {QMargins()}, {{search_, 2}, {filter_, 3}, sort_, descending_});
  make_column(this, {QMargins()}, {browser_});
  setFocusProxy(search_);

  pause_.setSingleShot(true);
  connect(&pause_, &QTimer::timeout, this, &BrowseView::ask);
  for (const QLineEdit* box : {search_, filter_})
    connect(box, &QLineEdit::textChanged, this, [this] { pause_.start(kPauseAfterTypingMs); });
  connect(sort_, &QComboBox::activated, this, &BrowseView::ask);
  connect(descending_, &QToolButton::clicked, this, &BrowseView::ask);
  connect(browser_, &SampleBrowser::field_clicked, this, [this](const QString& field) {
    descending_->setChecked(sort_->currentData().toString() == field && !descending_->isChecked());
    sort_->setCurrentIndex(std::max(0, sort_->findData(field)));
    ask();
  });
}

void BrowseView::refresh() {
  open_.reset();
  browser_->show_rows({});
  browser_->say(node_.empty() ? "Add a source to see its data here." : "Opening…");
  task_.abandon();
  if (node_.empty()) return;
  task_.start([this, view = Viewpoint(design_, node_)](const std::stop_token& stop,
                                                       const BackgroundTask::Reply& reply) {
    std::shared_ptr<OpenNode> open;
    const Failure failure =
        failure_of([&] { open = std::make_shared<OpenNode>(view, inspect::unbatched, stop); });
    reply([this, open, failure] {
      open_ = open;
      if (!open) {
        browser_->say({});
        return emit failed(failure);
      }
      offer_fields();
      ask();
    });
  });
}

void BrowseView::offer_fields() {
  const QString before = sort_->currentData().toString();
  sort_->clear();
  sort_->addItem("In its own order", QString());
  const SignaturePtr& fields = open_->node().facts.signature;
  for (const Field& field : fields ? *fields : Signature())
    sort_->addItem(qstring((field.type.shape.rank() > 0 ? "By size of " : "By ") + field.name),
                   qstring(field.name));
  sort_->setCurrentIndex(std::max(0, sort_->findData(before)));
}

void BrowseView::ask() {
  pause_.stop();
  if (!open_) return;
  const inspect::Query query{search_->text().trimmed().toStdString(), filter_->text().trimmed().toStdString(),
                             sort_->currentData().toString().toStdString(), descending_->isChecked()};
  const bool wants_all = query == inspect::Query();
  if (wants_all) browser_->show_rows(rows_of(open_, 0));
  task_.start([this, open = open_, query, wants_all](const std::stop_token& stop,
                                                     const BackgroundTask::Reply& reply) {
    QElapsedTimer since_told;
    const auto tell = [&](int64_t count) {
      if (since_told.isValid() && since_told.elapsed() < kProgressMs) return;
      since_told.start();
      reply([this, count, wants_all] {
        if (wants_all) browser_->model().set_count(count);
        browser_->say(qstring((wants_all ? "Counting… " : "Looking… ") + format_count(count)));
      });
    };
    const Failure failure = failure_of([&] {
      if (!wants_all)
        return reply([this, positions = open->table.select(query, tell, stop)] { show_matches(positions); });
      reply([this, count = open->table.count(tell, stop)] {
        browser_->model().set_count(count);
        describe(count, qstring(count_of(count, "sample")));
      });
    });
    if (!failure.text.isEmpty())
      reply([this, text = prose(failure.problem.message)] { browser_->say(text, "error"); });
  });
}

void BrowseView::show_matches(std::vector<int64_t> positions) {
  const int64_t count = std::ssize(positions);
  browser_->show_rows(
      rows_of(open_, count, std::make_shared<const std::vector<int64_t>>(std::move(positions))));
  const bool is_narrowed = !(search_->text() + filter_->text()).trimmed().isEmpty();
  describe(count, qstring(is_narrowed ? count_of(count, "match", "matches") : count_of(count, "sample")));
}

void BrowseView::describe(int64_t count, const QString& what) {
  const NodeSetup& node = open_->node();
  const int64_t whole = node.facts.count.value_or(0);
  const bool is_cut = count >= inspect::kMostRows || (whole > inspect::kMostRows && whole != kEndless);
  browser_->say(what + (is_cut ? qstring(", within the first " + format_count(inspect::kMostRows)) : "") +
                (node.id == node_ ? "" : qstring(", as " + node.id + " gives them")));
}

}  // namespace headrace::ui
