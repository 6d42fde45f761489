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

constexpr double kLeastMemoryHeight = 46;
constexpr double kLeastChartHeight = 31;
constexpr double kChartGrowth = 2.4;  // by when the lanes are at their tallest
constexpr double kLeastScrollingHeight = 90;
constexpr int kLeastPictureWidth = 900;
constexpr int kLeastPictureHeight = 300;

}  // namespace

TrackPage::TrackPage(Design& design, const std::vector<const ShownRun*>& runs)
    : axis_(new TimeAxis(runs)), selection_(new TimeSelection(runs)) {
  axis_->setParent(this);
  selection_->setParent(this);
  const auto context = [&](const ShownRun* run) { return TrackContext{design, *run, *axis_, *selection_}; };
  const auto add_chart = [this](Track* track, const ShownRun* run, ChartKind kind) {
    const double least = kind == ChartKind::Memory ? kLeastMemoryHeight : kLeastChartHeight;
    slots_.push_back({track, run, least, least * kChartGrowth, kind});
  };
  const bool comparing = runs.size() > 1;
  const ShownRun* first = runs.front();
  if (!comparing)
    slots_.push_back({new Overview(context(first)), first, Overview::kHeight, Overview::kHeight});
  slots_.push_back({new Ruler(context(first)), first, Ruler::kHeight, Ruler::kHeight});
  const size_t rulers = slots_.size();
  for (const ShownRun* run : runs) {
    timelines_.push_back(new TimelineView(context(run), !comparing     ? ""
                                                        : run == first ? "Baseline"
                                                                       : "This run"));
    slots_.push_back({timelines_.back(), run});
    const ShownRun* other = !comparing ? nullptr : run == first ? runs.back() : first;
    add_chart(new MemoryChart(context(run), "Memory", other), run, ChartKind::Memory);
    connect(run, &ShownRun::updated, this, &TrackPage::lay_out);
  }
  if (comparing) {
    figures_ = new ComparisonFigures(design, *first, *runs.back());
  } else {
    add_chart(new ThroughputChart(context(first)), first, ChartKind::Throughput);
    add_chart(new QueueChart(context(first)), first, ChartKind::Queues);
  }
  for (const Slot& slot : slots_) slot.track->setParent(this);
  for (size_t ruler = 0; ruler < rulers; ++ruler) slots_[ruler].track->setFocusProxy(timelines_.front());
  setFocusProxy(timelines_.front());
  details_ = new SelectionDetails(design, *selection_);
  details_->setParent(this);
  if (figures_) figures_->setParent(this);

  // Not in the middle of a drag, which it would pull the tracks from under.
  connect(selection_, &TimeSelection::changed, this, [this] {
    if (selection_->dragging() || details_open_ == !selection_->empty()) return;
    details_open_ = !details_open_;
    if (details_->isAncestorOf(focusWidget())) setFocus();
    lay_out();
    // They may have opened under the pointer, between the halves of a double click.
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
    if (const auto* timeline = qobject_cast<TimelineView*>(slot.track)) {
      const TimelineView::Heights heights = timeline->heights();
      slot.least = heights.least;
      slot.most = heights.most;
    } else if (!slot.run->profile() || (slot.chart && hidden_charts_.contains(*slot.chart))) {
      continue;
    }
    // Until there is another run, the baseline is shown once.
    const ShownRun* first = slots_.front().run;
    if (slot.run == first || slot.run->profile() != first->profile()) wanted.push_back(slot);
  }
  return wanted;
}

// Each track gets its least, and all grow together from there; the charts go on growing once the lanes have
// stopped. Short of room, the lanes scroll, and then the charts go.
std::vector<std::pair<Track*, int>> TrackPage::share_out(int height) const {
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
    return is_timeline(slot) ? std::min(slot.least, kLeastScrollingHeight) : slot.least;
  };
  // A comparison is about its timelines, and has its charts both or neither.
  if (figures_ && sum(&Slot::least) > height)
    std::erase_if(wanted, [](const Slot& slot) { return !!slot.chart; });
  while (has_chart() && sum(squeezed) > height) wanted.pop_back();

  const bool beyond_most = height > sum(&Slot::most);
  const auto stretch = [&](const Slot& slot) {
    if (height < sum(&Slot::least)) return is_timeline(slot) ? slot.least : 0;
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
  return side() ? std::min(page_width / 2, std::clamp(page_width / 3, 400, 440)) : 0;
}

void TrackPage::lay_out() {
  if (!isVisible()) return;
  const int tracks_width = width() - side_width(width());
  const auto heights = share_out(height());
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
  if (side()) QPainter(this).fillRect(side()->x() - 1, 0, 1, height(), theme().line);
}

Picture TrackPage::picture(QSize size) {
  if (!slots_.front().run->profile()) return {};
  double least = 0;
  for (const Slot& slot : wanted_slots()) least += slot.least;
  size = size.expandedTo(
      {kLeastPictureWidth, std::max(kLeastPictureHeight, static_cast<int>(std::ceil(least)))});
  return {size, [width = size.width(), heights = share_out(size.height())](QPainter& painter) {
            painter.save();
            for (const auto& [track, height] : heights) {
              track->paint_at(painter, {width, height});
              painter.translate(0, height);
            }
            painter.restore();
          }};
}

}  // namespace headrace::ui
