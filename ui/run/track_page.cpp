#include "ui/run/track_page.h"

#include <QApplication>
#include <QPainter>
#include <QTimer>
#include <algorithm>
#include <cmath>

#include "ui/charts/flow_charts.h"
#include "ui/charts/memory_chart.h"
#include "ui/run/comparison_figures.h"
#include "ui/run/selection_details.h"
#include "ui/style/theme.h"
#include "ui/timeline/rulers.h"
#include "ui/timeline/shown_run.h"
#include "ui/timeline/timeline_view.h"

namespace headrace::ui {
namespace {

constexpr double kMinMemoryHeight = 104;
constexpr double kMinChartHeight = 72;
constexpr double kChartGrowth = 1.7;  // by when the lanes are at their tallest
constexpr double kMinScrollingHeight = 130;
constexpr int kMinPictureWidth = 900;
constexpr int kMinPictureHeight = 300;

}  // namespace

TrackPage* TrackPage::of_timeline(const TrackContext& context) {
  auto* page = new TrackPage(context.axis, context.selection);
  page->add_rulers(context, true);
  page->add_timeline(context, {});
  for (const ChartKind kind : {ChartKind::Memory, ChartKind::Throughput, ChartKind::Queues})
    page->add_chart(context, kind);
  page->add_details(context.design);
  page->focus_on(page->timelines_.front());
  return page;
}

TrackPage* TrackPage::of_charts(const TrackContext& context, const std::vector<ChartKind>& kinds,
                                QWidget* side) {
  auto* page = new TrackPage(context.axis, context.selection);
  page->add_rulers(context, true);
  const size_t rulers = page->slots_.size();
  for (const ChartKind kind : kinds) page->add_chart(context, kind);
  page->figures_ = side;
  if (side) side->setParent(page);
  page->focus_on(page->slots_[rulers].track);
  return page;
}

TrackPage* TrackPage::of_comparison(Design& design, const ShownRun& baseline, const ShownRun& run,
                                    const RunHistory& history) {
  auto* page = new TrackPage(*new TimeAxis({&baseline, &run}), *new TimeSelection({&baseline, &run}));
  page->axis_->setParent(page);
  page->selection_->setParent(page);
  page->add_rulers({design, baseline, *page->axis_, *page->selection_}, false);
  for (const ShownRun* each : {&baseline, &run}) {
    const TrackContext context{design, *each, *page->axis_, *page->selection_};
    page->add_timeline(context, each == &baseline ? "Baseline" : "This run");
    page->add_chart(context, ChartKind::Memory, each == &baseline ? &run : &baseline);
  }
  page->add_details(design);
  page->figures_ = new ComparisonFigures(design, baseline, run, history);
  page->figures_->setParent(page);
  page->focus_on(page->timelines_.front());
  return page;
}

void TrackPage::add(const Slot& slot) {
  slots_.push_back(slot);
  slot.track->setParent(this);
  connect(slot.run, &ShownRun::updated, this, &TrackPage::lay_out, Qt::UniqueConnection);
}

void TrackPage::add_rulers(const TrackContext& context, bool with_overview) {
  if (with_overview) add({new Overview(context), &context.run, Overview::kHeight, Overview::kHeight});
  add({new Ruler(context), &context.run, Ruler::kHeight, Ruler::kHeight});
}

void TrackPage::add_timeline(const TrackContext& context, const QString& title) {
  add({timelines_.emplace_back(new TimelineView(context, title)), &context.run});
  connect(timelines_.back(), &TimelineView::heights_changed, this, &TrackPage::lay_out);
}

void TrackPage::add_chart(const TrackContext& context, ChartKind kind, const ShownRun* other) {
  Track* chart = kind == ChartKind::Memory       ? static_cast<Track*>(new MemoryChart(context, other))
                 : kind == ChartKind::Throughput ? static_cast<Track*>(new ThroughputChart(context))
                                                 : new QueueChart(context);
  const double least = kind == ChartKind::Memory ? kMinMemoryHeight : kMinChartHeight;
  add({chart, &context.run, least, least * kChartGrowth, kind});
}

// The rulers, which come before it, pass their focus on too.
void TrackPage::focus_on(Track* track) {
  setFocusProxy(track);
  for (auto slot = slots_.begin(); slot->track != track; ++slot) slot->track->setFocusProxy(track);
}

void TrackPage::add_details(Design& design) {
  details_ = new SelectionDetails(design, *selection_);
  details_->setParent(this);
  // Waits for a drag to end, since resizing would move the tracks under the pointer.
  connect(selection_, &TimeSelection::changed, this, [this] {
    if (selection_->dragging() || details_open_ == !selection_->empty()) return;
    details_open_ = !details_open_;
    if (details_->isAncestorOf(focusWidget())) setFocus();
    lay_out();
    // The details may have opened under the pointer, between the two clicks of a double click.
    details_->setAttribute(Qt::WA_TransparentForMouseEvents);
    QTimer::singleShot(QApplication::doubleClickInterval(), details_,
                       [this] { details_->setAttribute(Qt::WA_TransparentForMouseEvents, false); });
  });
}

void TrackPage::set_grouping(Grouping grouping) {
  for (TimelineView* timeline : timelines_) timeline->set_grouping(grouping);
  lay_out();
}

void TrackPage::show_chart(ChartKind kind, bool shown) {
  shown ? void(hidden_charts_.erase(kind)) : void(hidden_charts_.insert(kind));
  lay_out();
}

std::vector<TrackPage::Slot> TrackPage::wanted_slots() const {
  std::vector<Slot> wanted;
  for (Slot slot : slots_) {
    if (!slot.run->profile() || (slot.chart && hidden_charts_.contains(*slot.chart))) continue;
    if (const auto* timeline = qobject_cast<TimelineView*>(slot.track)) {
      const TimelineView::Heights heights = timeline->heights();
      slot.least = heights.least;
      slot.most = heights.most;
    }
    // Until there is another run, the baseline is shown once.
    const ShownRun* first = slots_.front().run;
    if (slot.run == first || slot.run->profile() != first->profile()) wanted.push_back(slot);
  }
  return wanted;
}

// Each track gets its minimum height, and then all grow together. The charts keep growing once the lanes are
// full size. When room is short, the lanes scroll, and then the charts are hidden.
std::vector<std::pair<Track*, int>> TrackPage::distribute_height(int height) const {
  std::vector<Slot> wanted = wanted_slots();
  const auto sum = [&wanted](auto figure) {
    double total = 0;
    for (const Slot& slot : wanted) total += std::invoke(figure, slot);
    return total;
  };
  const auto is_timeline = [](const Slot& slot) { return !slot.chart && slot.most > slot.least; };
  const auto has_chart = [&wanted] {
    return std::ranges::any_of(wanted, [](const Slot& slot) { return !!slot.chart; });
  };
  const auto squeezed = [&](const Slot& slot) {
    return is_timeline(slot) ? std::min(slot.least, kMinScrollingHeight) : slot.least;
  };
  // A comparison gives its timelines priority, and shows both of its charts or neither.
  if (timelines_.size() > 1 && sum(&Slot::least) > height)
    std::erase_if(wanted, [](const Slot& slot) { return !!slot.chart; });
  while (!timelines_.empty() && has_chart() && sum(squeezed) > height) wanted.pop_back();

  const bool beyond_most = height > sum(&Slot::most);
  const auto stretch = [&](const Slot& slot) {
    if (height < sum(&Slot::least))
      return is_timeline(slot) || (timelines_.empty() && slot.chart) ? slot.least : 0;
    return beyond_most && has_chart() && !slot.chart ? 0 : slot.most - slot.least;
  };
  const auto base = beyond_most ? &Slot::most : &Slot::least;
  const double factor = (height - sum(base)) / std::max(1.0, sum(stretch));
  std::vector<std::pair<Track*, int>> heights;
  double bottom = 0;
  for (const Slot& slot : wanted) {
    const double top = std::exchange(bottom, bottom + std::max(0.0, slot.*base + stretch(slot) * factor));
    heights.emplace_back(slot.track, std::lround(bottom) - std::lround(top));
  }
  return heights;
}

QWidget* TrackPage::side() const { return details_open_ ? details_ : figures_; }

int TrackPage::side_width(int page_width) const {
  return side() ? std::min(page_width / 2, timelines_.empty() ? 350 : std::clamp(page_width / 3, 400, 440))
                : 0;
}

void TrackPage::lay_out() {
  if (!isVisible()) return;
  const int tracks_width = width() - side_width(width());
  const auto heights = distribute_height(height());
  if (heights.empty()) update();
  int top = 0;
  for (const auto& [track, height] : heights)
    track->setGeometry(0, std::exchange(top, top + height), tracks_width, height);
  for (const Slot& slot : slots_)
    slot.track->setVisible(std::ranges::count(heights, slot.track, &std::pair<Track*, int>::first) > 0);
  for (QWidget* panel : {static_cast<QWidget*>(details_), figures_}) {
    if (!panel) continue;
    if (panel == side()) panel->setGeometry(tracks_width + 1, 0, width() - tracks_width - 1, height());
    panel->setVisible(panel == side());
  }
}

void TrackPage::resizeEvent(QResizeEvent* /*event*/) { lay_out(); }

void TrackPage::showEvent(QShowEvent* /*event*/) { lay_out(); }

void TrackPage::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
  if (details_open_) zoom_to_selection(*axis_, *selection_);
}

void TrackPage::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  if (side()) painter.fillRect(side()->x() - 1, 0, 1, height(), theme().line);
  const ShownRun& run = *slots_.front().run;
  if (run.profile()) return;
  painter.setPen(theme().muted);
  painter.drawText(rect().adjusted(0, 0, -side_width(width()), 0), Qt::AlignCenter,
                   run.live()           ? "Starting…"
                   : timelines_.empty() ? "Run the pipeline to see this charted over time."
                                        : "Run the pipeline to see what each node does, and when.");
}

Picture TrackPage::picture(QSize size) {
  if (!slots_.front().run->profile()) return {};
  double least = 0;
  for (const Slot& slot : wanted_slots()) least += slot.least;
  size = size.expandedTo({kMinPictureWidth, std::max(kMinPictureHeight, static_cast<int>(std::ceil(least)))});
  return {size, [width = size.width(), heights = distribute_height(size.height())](QPainter& painter) {
            painter.save();
            for (const auto& [track, height] : heights) {
              track->paint_at(painter, {width, height});
              painter.translate(0, height);
            }
            painter.restore();
          }};
}

}  // namespace headrace::ui
