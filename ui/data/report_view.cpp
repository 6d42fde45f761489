#include "ui/data/report_view.h"

#include <QComboBox>
#include <QHeaderView>
#include <QLabel>
#include <QListWidget>
#include <QProgressBar>
#include <QPushButton>
#include <QSplitter>
#include <QStackedWidget>
#include <QTabBar>
#include <QTreeWidget>
#include <algorithm>

#include "core/text.h"
#include "ui/charts/histogram_view.h"
#include "ui/document/branches.h"
#include "ui/document/outputs.h"
#include "ui/editing/commands.h"
#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

constexpr int kBarCells = 10;
constexpr int64_t kHistogramBars = 32;
constexpr const char* kInvitation =
    "Inspect reads every sample once, and finds broken files, duplicates, rare classes and gaps.";

Histogram histogram_of(const QString& title, const inspect::Distribution& sizes) {
  const int64_t low = sizes.quantile(0);
  const int64_t width = (sizes.quantile(1) - low) / kHistogramBars + 1;
  Histogram histogram{.title = title};
  for (const auto& [size, count] : sizes.counts()) {
    while (std::ssize(histogram.bars) <= (size - low) / width) {
      const int64_t first = low + std::ssize(histogram.bars) * width;
      histogram.bars.push_back(
          {qstring(format_count(first) + (width > 1 ? " to " + format_count(first + width - 1) : ""))});
    }
    histogram.bars.back().count += count;
  }
  if (histogram.bars.size() > 1) histogram.range = {low, low + std::ssize(histogram.bars) * width};
  histogram.summary =
      qstring(fmt::format("From {} to {}; the median is {}", format_count(low),
                          format_count(sizes.quantile(1)), format_count(sizes.quantile(0.5))));
  return histogram;
}

}  // namespace

ReportView::ReportView(Design& design)
    : DataView(design),
      against_(new QComboBox),
      start_(new QPushButton("Inspect")),
      bar_(new QProgressBar),
      summary_(make_paragraph(kInvitation)),
      findings_(new QListWidget),
      exclude_(new QPushButton),
      classes_(new QTreeWidget),
      measures_(new QComboBox),
      sizes_(new HistogramView),
      browser_(new SampleBrowser(design)) {
  against_->setObjectName("against");
  against_->setAccessibleName("Compare with");
  against_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
  start_->setObjectName("inspect");
  start_->setProperty("role", "primary");
  bar_->setAccessibleName("Progress");
  bar_->hide();
  make_row(controls_, {QMargins()}, {make_label("Compare with"), against_, start_, {bar_, 100}, spacer(1)});
  auto* parts = new QSplitter;
  parts->setHandleWidth(1);
  parts->addWidget(make_lists());
  parts->addWidget(browser_);
  parts->setStretchFactor(1, 1);
  parts->setSizes({360, 1000});
  make_column(this, {QMargins()}, {parts});
  setFocusProxy(start_);

  connect(start_, &QPushButton::clicked, this, &ReportView::start_or_stop);
  connect(against_, &QComboBox::activated, this, [this] { has_chosen_against_ = true; });
  connect(&tick_, &QTimer::timeout, this, &ReportView::show_progress);
  connect(findings_, &QListWidget::currentRowChanged, this, &ReportView::show_finding);
  connect(findings_, &QListWidget::clicked, this, [this] { show_finding(findings_->currentRow()); });
  connect(exclude_, &QPushButton::clicked, this, &ReportView::exclude_finding);
  connect(measures_, &QComboBox::activated, this, &ReportView::show_sizes);
  connect(classes_, &QTreeWidget::currentItemChanged, this, [this](const QTreeWidgetItem* item) {
    if (!item) return;
    std::vector<inspect::SampleId> samples;
    for (const int64_t position :
         result_->inspection.sides[0].class_members[item->data(0, Qt::UserRole).toInt()])
      samples.push_back({0, position});
    const bool is_all = std::ssize(samples) == item->data(1, Qt::DisplayRole).toLongLong();
    show_samples(std::move(samples), (is_all ? "All of " : "The first samples of ") + item->text(0));
  });
  connect(&design, &Design::replaced, this, [this] {
    task_.abandon();
    has_chosen_against_ = false;
    finish(nullptr, {});
  });
}

QWidget* ReportView::make_lists() {
  summary_->setObjectName("report summary");
  findings_->setObjectName("findings");
  findings_->setAccessibleName("Findings");
  findings_->setWordWrap(true);
  findings_->setSpacing(5);
  findings_->setStyleSheet("QListWidget::item { padding: 0; }");  // which wrapping would not allow for
  findings_->setIconSize({11, 11});
  findings_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
  exclude_->setObjectName("exclude finding");
  exclude_->hide();
  classes_->setObjectName("classes");
  classes_->setAccessibleName("Classes");
  classes_->setRootIsDecorated(false);
  classes_->setUniformRowHeights(true);
  classes_->setStyleSheet("QTreeWidget { padding: 0; }");
  classes_->header()->setStretchLastSection(false);
  measures_->setAccessibleName("Size to chart");
  sizes_->setMaximumHeight(320);

  QTabBar* tabs = make_tab_bar("report lists", "Part of the report");
  auto* pages = new QStackedWidget;
  const auto add_page = [&](const char* title, std::initializer_list<BoxItem> items) {
    auto* page = new QWidget;
    make_column(page, {QMargins()}, items);
    pages->addWidget(page);
    tabs->addTab(title);
  };
  add_page("Findings", {{findings_, 1}, exclude_});
  add_page("Classes", {classes_});
  add_page("Sizes", {measures_, {sizes_, 100}, spacer(1)});
  connect(tabs, &QTabBar::currentChanged, pages, &QStackedWidget::setCurrentIndex);
  auto* lists = new QWidget;
  make_column(lists, {QMargins(0, 6, 10, 8), 6}, {summary_, tabs, {pages, 1}});
  return lists;
}

// The last report stays, since it took a while to make, and its samples can still be shown.
void ReportView::refresh() {
  const QString before = against_->currentData().toString();
  const std::vector<Wire> wires = wires_of(design_.document(), design_.catalogue());
  against_->clear();
  against_->addItem("nothing", QString());
  for (const std::string& id : design_.document().node_ids()) {
    if (id != node_ && !upstream_of(node_, wires).contains(id) && !upstream_of(id, wires).contains(node_))
      against_->addItem(qstring(id), qstring(id));
  }
  int chosen = std::max(0, against_->findData(before));
  for (const std::string& end :
       has_chosen_against_ ? Selection() : ends_of(design_.document(), design_.catalogue()))
    chosen = std::max(chosen, against_->findData(qstring(end)));
  against_->setCurrentIndex(chosen);
  start_->setEnabled(!node_.empty());
  if (result_ && !progress_)
    show_note(*summary_,
              "The pipeline or the node has changed since this report. Inspect again to bring it up to date.",
              "warning");
}

void ReportView::start_or_stop() {
  if (progress_) return static_cast<void>(enough_.request_stop());
  progress_ = std::make_shared<inspect::CensusProgress>();
  enough_ = {};
  start_->setText("Stop");
  bar_->show();
  show_progress();
  tick_.start(kProgressMs);
  std::vector<Viewpoint> views{{design_, node_}};
  if (const QString other = against_->currentData().toString(); !other.isEmpty())
    views.emplace_back(design_, other.toStdString());
  task_.start([this, views, progress = progress_, enough = enough_](
                  const std::stop_token& stop, const BackgroundTask::Reply& reply) mutable {
    const std::stop_callback also_stop(stop, [&] { enough.request_stop(); });
    auto result = std::make_shared<Result>();
    const Failure failure = failure_of([&] {
      for (const Viewpoint& view : views)
        result->sides.push_back(std::make_shared<OpenNode>(view, inspect::samples_of, enough.get_token()));
      const OpenNode& own = *result->sides.front();
      result->inspection = inspect::inspect(
          {&own.viewed(), views.size() > 1 ? &result->sides[1]->viewed() : nullptr, own.checked.seed},
          *progress, enough.get_token());
    });
    if (result->inspection.sides.empty()) result.reset();
    reply(
        [this, result, failure = enough.stop_requested() ? Failure() : failure] { finish(result, failure); });
  });
}

void ReportView::show_progress() {
  const int64_t expected = progress_->expected;
  const int64_t read = progress_->samples;
  bar_->setRange(0, expected > 0 ? 1000 : 0);
  bar_->setValue(static_cast<int>(1000.0 * read / std::max<int64_t>(expected, 1)));
  show_note(*summary_,
            qstring("Read " + count_of(read, "sample") +
                    (expected > 0 ? " of " + format_count(expected) : "") + "…"),
            "");
}

void ReportView::finish(std::shared_ptr<const Result> result, const Failure& failure) {
  tick_.stop();
  progress_.reset();
  bar_->hide();
  start_->setText("Inspect");
  findings_->clear();
  classes_->clear();
  measures_->clear();
  browser_->show_rows({});
  browser_->say({});
  result_ = std::move(result);
  show_note(*summary_, kInvitation, "");
  emit failed(failure);
  if (!result_) return;

  const inspect::Inspection& inspection = result_->inspection;
  QStringList sentences;
  for (const inspect::Census& side : inspection.sides) {
    const int64_t classes = std::ranges::count_if(side.class_counts, [](int64_t count) { return count > 0; });
    sentences << qstring(fmt::format("{} has {}{}{}.", side.node, count_of(side.count, "sample"),
                                     classes > 0 ? " in " + count_of(classes, "class", "classes") : "",
                                     side.is_complete ? "" : ", as far as it was read"));
  }
  if (inspection.findings.empty()) sentences << "Nothing is broken, duplicated or missing.";
  show_note(*summary_, sentences.join(' '), "");
  for (const inspect::Finding& finding : inspection.findings)
    findings_->addItem(new QListWidgetItem(swatch(theme().warning), qstring(finding.text)));
  findings_->setCurrentRow(0);
  list_classes();
  for (const auto& [title, sizes] : inspection.sides[0].sizes) measures_->addItem(qstring(title));
  show_sizes();
}

void ReportView::list_classes() {
  const std::vector<inspect::Census>& sides = result_->inspection.sides;
  const inspect::Census& own = sides.front();
  std::map<std::string_view, int64_t> others;
  for (size_t index = 0; index < sides.back().class_names.size(); ++index)
    others[sides.back().class_names[index]] = sides.back().class_counts[index];
  classes_->setColumnCount(sides.size() > 1 ? 4 : 3);
  classes_->setHeaderLabels(sides.size() > 1 ? QStringList{"Class", "Samples", "", "Other"}
                                             : QStringList{"Class", "Samples", ""});
  classes_->setSortingEnabled(false);
  const int64_t largest =
      own.class_counts.empty() ? 1 : std::max<int64_t>(1, std::ranges::max(own.class_counts));
  for (int index = 0; index < std::ssize(own.class_names); ++index) {
    auto* row = new QTreeWidgetItem(classes_, {qstring(own.class_names[index])});
    const int64_t eighths = (own.class_counts[index] * 8 * kBarCells + largest - 1) / largest;
    row->setData(0, Qt::UserRole, index);
    row->setData(1, Qt::DisplayRole, qlonglong{own.class_counts[index]});
    row->setText(2,
                 QString(eighths / 8, u'█') +
                     (eighths % 8 > 0 ? QString(QChar(static_cast<int>(0x2590 - eighths % 8))) : QString()));
    row->setForeground(2, theme().accent);
    row->setData(3, Qt::DisplayRole, qlonglong{others[own.class_names[index]]});
  }
  classes_->setSortingEnabled(true);
  classes_->sortByColumn(1, Qt::DescendingOrder);
  classes_->header()->setSectionResizeMode(QHeaderView::ResizeToContents);
  classes_->header()->setSectionResizeMode(0, QHeaderView::Stretch);
}

void ReportView::show_sizes() {
  const auto& all = result_->inspection.sides[0].sizes;
  const auto sizes = all.find(measures_->currentText().toStdString());
  sizes_->show_histogram(sizes == all.end() ? Histogram()
                                            : histogram_of(measures_->currentText(), sizes->second));
}

void ReportView::show_finding(int row) {
  exclude_->hide();
  if (row < 0) return;
  const inspect::Finding& finding = result_->inspection.findings[row];
  show_samples(finding.samples, qstring(count_of(std::ssize(finding.samples), "sample")));
  const int64_t count = std::ssize(finding.to_exclude);
  const bool keeps_some = count < std::ssize(finding.samples);
  exclude_->setText(
      qstring("Exclude " + (keeps_some ? format_count(count) + " of them" : count_of(count, "sample"))));
  exclude_->setToolTip(keeps_some ? "One of each group stays, unless their labels differ. Of shared samples, "
                                    "the other node's stay. The data is not touched."
                                  : "The data is not touched.");
  exclude_->setVisible(count > 0);
}

void ReportView::show_samples(std::vector<inspect::SampleId> samples, const QString& text) {
  const auto ids = std::make_shared<const std::vector<inspect::SampleId>>(std::move(samples));
  const auto make = [ids, result = result_](int64_t first, int64_t count, int longest_side,
                                            const std::stop_token& stop) {
    const auto wanted = std::span(*ids).subspan(first, count);
    std::vector<Sample> made(count);
    for (int side = 0; side < std::ssize(result->sides); ++side) {
      std::vector<int64_t> positions;
      for (const inspect::SampleId id : wanted) {
        if (id.side == side) positions.push_back(id.position);
      }
      std::vector<Sample> fetched = result->sides[side]->samples_at(positions, longest_side, stop);
      for (int64_t index = 0, next = 0; index < count; ++index) {
        if (wanted[index].side != side) continue;
        made[index] = std::move(fetched[next++]);
        const inspect::Census& census = result->inspection.sides[side];
        if (const std::string reason = census.reason_for(wanted[index].position); !reason.empty())
          made[index].failure = qstring(reason);
        if (result->sides.size() > 1) made[index].caption += " · " + qstring(census.node);
      }
    }
    return made;
  };
  browser_->show_rows({std::ssize(*ids), make, [ids, result = result_](int64_t row) {
                         return &result->sides[(*ids)[row].side]->node();
                       }});
  browser_->say(text);
}

void ReportView::exclude_finding() {
  const inspect::Finding& finding = result_->inspection.findings[findings_->currentRow()];
  Exclusions exclusions;
  for (const inspect::SampleId sample : finding.to_exclude)
    add_exclusion(exclusions, result_->sides[sample.side]->node(), result_->inspection.origin_of(sample));
  if (browser_->exclude(exclusions)) findings_->currentItem()->setIcon(swatch(theme().good));
}

}  // namespace headrace::ui
