#include "ui/run/ranks_page.h"

#include <QLabel>
#include <QPainter>
#include <algorithm>

#include "recording/straggler.h"
#include "ui/document/design.h"
#include "ui/jobs/report_figures.h"
#include "ui/jobs/runner.h"
#include "ui/style/layout.h"
#include "ui/style/small_controls.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/timeline/rulers.h"
#include "ui/timeline/shown_run.h"
#include "ui/timeline/span_painter.h"
#include "ui/timeline/time_selection.h"

namespace headrace::ui {
namespace {

constexpr int kSearchMs = 500;
constexpr double kTallestLane = 34;
constexpr const char* kInvitation =
    "Watch a job that has several ranks, or choose Run ▸ Open the ranks' traces, to see them side by side.";

}  // namespace

struct RanksPage::Member {
  Member(Design& design, WatchedJob job)
      : job(std::move(job)), runner(design.catalogue()), run(design, runner) {}

  WatchedJob job;
  Runner runner;
  ShownRun run;
  bool is_of_this_job = true;
};

// Each rank's steps and waits. Time 0 is when the last rank began.
class RanksPage::Lanes : public Track {
 public:
  Lanes(const TrackContext& context, RanksPage& page) : Track(context), page_(page) {
    setAccessibleName("Each rank's steps");
  }

  QString tooltip_at(QPointF point) override {
    const Member* member = member_at(point);
    return member
               ? plain_tooltip(prose(member->runner.report().verdict) + "\nClick to see this rank's nodes.")
               : QString();
  }

  int straggler = -1;

 private:
  double lane_height() const { return std::min(kTallestLane, area().height() / std::ssize(page_.shown_)); }

  const Member* member_at(QPointF point) const {
    const auto lane = static_cast<size_t>(point.y() / lane_height());
    return lane < page_.shown_.size() ? page_.shown_[lane] : nullptr;
  }

  void click(QPointF point) override {
    if (const Member* member = member_at(point))
      emit page_.chosen(member->runner.busy() ? member->job : WatchedJob(), member->runner.shared_profile());
  }

  void paint(QPainter& painter) override {
    const auto began_at = [](const Member* member) { return member->runner.report().began_at; };
    const double zero = began_at(std::ranges::max(page_.shown_, {}, began_at));
    const double gap = lane_height() > 8 ? 2 : 0;
    for (int lane = 0; lane < std::ssize(page_.shown_); ++lane) {
      const Member& member = *page_.shown_[lane];
      const Report& report = member.runner.report();
      const QRectF row(0, lane * lane_height(), area().width(), lane_height());
      const double lead = zero - report.began_at;
      const int consumer = static_cast<int>(report.nodes.size()) - 1;
      painter.setFont(text_font(11, lane == straggler));
      painter.setPen(lane == straggler ? theme().warning : theme().text);
      if (lane_height() >= 12 || lane == straggler)
        painter.drawText(QRectF(kNamesLeft, row.center().y() - 8, plot().left() - kNamesLeft, 16),
                         Qt::AlignVCenter,
                         QString("rank %1 · waits %2").arg(report.rank).arg(percent(waiting_share(report))));
      painter.setFont(text_font(11));
      const Timeline timeline =
          member.runner.profile()->timeline(axis_.from() + lead, axis_.to() + lead, pixel_seconds());
      for (const std::vector<Span>& spans : timeline.lanes[consumer].rows) {
        for (const Span& span : spans) {
          const double left = x_of(span.begin - lead);
          spans_.paint_consumer(
              painter,
              {left, row.top() + gap, std::max(1.0, x_of(span.end - lead) - left), row.height() - 2 * gap},
              span, member.run.colour(consumer));
        }
      }
    }
  }

  RanksPage& page_;
  SpanPainter spans_;
};

RanksPage::RanksPage(Design& design, const Runner& runner)
    : design_(design), runner_(runner), verdict_(make_paragraph(kInvitation, "muted")) {
  setAccessibleName("Ranks");
  verdict_->setObjectName("straggler");
  verdict_->setContentsMargins(14, 6, 14, 4);
  layout_ = make_column(this, {QMargins(), 0}, {verdict_, spacer()});
  connect(&search_, &QTimer::timeout, this, &RanksPage::find_jobs);
  connect(&runner, &Runner::attached, this, [this](const PipelineCopy& pipeline) {
    if (pipeline.text != watched_.text ||
        std::ranges::none_of(members_, [](const auto& member) { return member->runner.busy(); }))
      clear();
    watched_ = pipeline;
  });
  connect(&runner, &Runner::updated, this, [this] {
    if (runner_.origin() == Runner::Origin::Here && runner_.busy() && !members_.empty()) clear();
    if (runner_.origin() != Runner::Origin::Watched || !runner_.busy() || runner_.report().ranks < 2)
      return search_.stop();
    if (search_.isActive()) return;
    search_.start(kSearchMs);
    find_jobs();
  });
}

RanksPage::~RanksPage() { delete tracks_; }

RanksPage::Member& RanksPage::add_member(const WatchedJob& job) {
  Member& member = *members_.emplace_back(std::make_unique<Member>(design_, job));
  connect(&member.runner, &Runner::attached, this, [this, &member](const PipelineCopy& pipeline) {
    member.is_of_this_job = pipeline.text == watched_.text;
    if (!member.is_of_this_job) member.runner.stop();
  });
  connect(&member.run, &ShownRun::updated, this, &RanksPage::refresh);
  return member;
}

void RanksPage::show_recordings(const std::vector<std::shared_ptr<const Profile>>& profiles) {
  clear();
  for (const auto& profile : profiles) add_member({}).runner.show(profile);
}

void RanksPage::find_jobs() {
  if (std::ssize(shown_) >= runner_.report().ranks) return;
  for (const WatchedJob& job : watched_jobs()) {
    const bool is_known = std::ranges::any_of(
        members_, [&](const auto& member) { return member->job.socket_path == job.socket_path; });
    if (!is_known && members_.size() < kMostRanks) add_member(job).runner.watch(job);
  }
}

void RanksPage::clear() {
  delete std::exchange(tracks_, nullptr);
  shown_.clear();
  members_.clear();
  show_note(*verdict_, kInvitation, "muted");
  emit count_changed(0);
}

void RanksPage::refresh() {
  std::map<int64_t, const Member*> by_rank;
  for (const auto& member : members_) {
    if (member->is_of_this_job && member->run.profile())
      by_rank.emplace(member->runner.report().rank, member.get());
  }
  std::vector<const Member*> shown;
  std::vector<const ShownRun*> runs;
  std::vector<const Report*> reports;
  for (const auto& [rank, member] : by_rank) {
    shown.push_back(member);
    runs.push_back(&member->run);
    reports.push_back(&member->runner.report());
  }
  if (std::exchange(shown_, shown) != shown) {
    if (tracks_) tracks_->hide();
    delete std::exchange(tracks_, nullptr);
    emit count_changed(static_cast<int>(shown.size()));
    if (shown.empty()) return;
    tracks_ = new QWidget;
    auto* axis = new TimeAxis(runs);
    auto* selection = new TimeSelection({runs.front()});
    const TrackContext context{design_, *runs.front(), *axis, *selection};
    auto* ruler = new Ruler(context);
    ruler->setFixedHeight(Ruler::kHeight);
    make_column(tracks_, {QMargins(), 0}, {ruler, {lanes_ = new Lanes(context, *this), 1}});
    axis->setParent(tracks_);
    selection->setParent(tracks_);
    axis->set_mode(shown.front()->runner.busy() ? TimeAxis::Mode::Live : TimeAxis::Mode::Whole);
    layout_->insertWidget(1, tracks_, 1);
  }
  if (shown.empty()) return;
  const Straggler straggler = find_straggler(reports);
  lanes_->straggler = straggler.place;
  lanes_->update();
  const int64_t missing = reports.front()->ranks - std::ssize(shown);
  show_note(*verdict_,
            prose(straggler.verdict) +
                (missing > 0
                     ? QString(" %1 of the %2 ranks are shown.").arg(shown.size()).arg(reports.front()->ranks)
                     : ""),
            straggler.place < 0 ? "strong" : "warning");
}

}  // namespace headrace::ui
