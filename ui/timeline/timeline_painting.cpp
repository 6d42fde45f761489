#include <QPainter>
#include <QPainterPath>
#include <algorithm>

#include "ui/document/design.h"
#include "ui/style/icons.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"
#include "ui/timeline/shown_run.h"
#include "ui/timeline/time_selection.h"
#include "ui/timeline/timeline_view.h"

namespace headrace::ui {
namespace {

// Leaves a hairline before the next span, where there is room for one.
QRectF parted(const QRectF& rect, const Span& span) {
  return span.merged == 1 && rect.width() > 4 ? rect.adjusted(0, 0, -1, 0) : rect;
}

}  // namespace

void TimelineView::paint(QPainter& painter) {
  painter.save();
  const double divide = kLanesTop + layout_.scrolling_room;
  for (const bool fixed : {false, true}) {
    painter.setClipRect(fixed ? area().adjusted(0, divide, 0, 0)
                              : QRectF(0, kLanesTop, area().width(), layout_.scrolling_room));
    for (size_t lane = 0; lane < timeline_.lanes.size(); ++lane) {
      if (layout_.boxes[lane].fixed != fixed || !in_sight(lane)) continue;
      paint_name(painter, lane);
      state_of(lane).folded ? paint_load(painter, lane) : paint_lane(painter, lane);
    }
  }
  if (std::ranges::any_of(layout_.boxes, &LaneLayout::Box::fixed))
    painter.fillRect(QRectF(0, divide, area().width(), 1), theme().wire);
  painter.setClipRect(area().adjusted(0, kLanesTop, 0, 0));
  if (picked()) paint_journey(painter);
  if (const auto hit = pointer() ? span_at(*pointer()) : std::nullopt) {
    painter.setPen(theme().text);
    painter.drawRect(rect_of(hit->span, hit->place.lane, hit->place.row).adjusted(0, 0, -1, -1));
  }
  paint_tunings(painter, true);
  painter.restore();
  paint_epochs(painter);
  paint_tunings(painter, false);
}

void TimelineView::paint_epochs(QPainter& painter) {
  const Theme& colours = theme();
  for (const Span& epoch : timeline_.epochs) {
    const QRectF band = parted(stretch(epoch.begin, epoch.end, 1, kLanesTop - 3), epoch);
    const QColor fill = mix(colours.line, colours.wire, epoch.number % 2 == 0 ? 0.35 : 0);
    painter.fillRect(band, fill);
    span_painter_.label(painter, band, epoch, fill);
  }
  const bool lacks_threads = grouping_ == Grouping::ByThread && !by_thread();
  painter.setFont(text_font(lacks_threads ? 10 : 11, !lacks_threads));
  painter.setPen(lacks_threads ? colours.warning : colours.text);
  painter.drawText(QPointF(kNamesLeft, 12), lacks_threads ? "no threads recorded" : title_);
  painter.setFont(text_font(10));
  if (hidden_lanes() == 0 || lacks_threads) return;
  painter.setPen(colours.accent);
  painter.drawText(QRectF(0, 0, plot().left() - 6, kLanesTop), Qt::AlignRight | Qt::AlignVCenter,
                   QString("show %1 hidden").arg(hidden_lanes()));
}

void TimelineView::paint_name(QPainter& painter, size_t lane) const {
  const Theme& colours = theme();
  const QRectF whole = lane_rect(lane);
  QRectF name(kNamesLeft, whole.top(), plot().left() - kNamesLeft - 6, whole.height());
  if (lane % 2 == 1) painter.fillRect(whole, translucent(colours.wire, 0.06));
  const LaneState state = state_of(lane);
  const bool pointed_at = pointer() && pointer()->x() < plot().left() &&
                          lane_at(pointer()->y()) == static_cast<int>(lane) &&
                          !always_in_sight(timeline_.lanes[lane]);
  const auto paint_button = [&](LaneButton button, const char* icon, const QColor& colour) {
    if (const QRectF rect = button_rect(lane, button); !rect.isEmpty())
      paint_icon(painter, rect.adjusted(1, 1, -1, -1), icon, colour);
  };
  bool limits = false;
  if (const int index = timeline_.lanes[lane].node; index >= 0) {
    const NodeReport& node = run_.report().nodes[index];
    if (design_.selection().contains(node.info.id))
      painter.fillRect(whole, translucent(run_.colour(index), 0.14));
    painter.fillRect(QRectF(name.left(), whole.top() + 2, 3, whole.height() - 4), run_.colour(index));
    name.adjust(8, 0, 0, 0);
    if (timeline_.lanes[lane].gpu.empty()) {
      limits = run_.is_bottleneck(index);
      painter.setPen(limits ? colours.text : colours.muted);
      if (!pointed_at)
        painter.drawText(name, Qt::AlignVCenter | Qt::AlignRight | Qt::TextDontClip,
                         percent(node.busy_share));
    }
  }
  name.adjust(0, 0, -32, 0);
  paint_button(LaneButton::Fold, state.folded ? "folded" : "unfolded", colours.muted);
  if (pointed_at) {
    paint_button(LaneButton::Pin, "pin", state.pinned ? colours.accent : colours.muted);
    paint_button(LaneButton::Hide, "hide", colours.muted);
  } else if (state.pinned && !always_in_sight(timeline_.lanes[lane])) {
    name.adjust(0, 0, -12, 0);
    paint_icon(painter, {name.right() + 1, name.center().y() - 5, 10, 10}, "pin", colours.accent);
  }
  painter.setFont(text_font(11, limits));
  painter.setPen(colours.text);
  painter.drawText(name, Qt::AlignVCenter | Qt::TextDontClip | Qt::TextSingleLine,
                   painter.fontMetrics().elidedText(names_[lane], Qt::ElideMiddle, name.width()));
  painter.setFont(text_font(10));
}

void TimelineView::paint_lane(QPainter& painter, size_t lane) {
  const Lane& shown = timeline_.lanes[lane];
  const bool consumer = shown.node >= 0 && run_.report().nodes[shown.node].info.is_consumer;
  const double pixel = pixel_seconds();
  // The same as x_of(), but inlined, since a frame has tens of thousands of spans.
  const auto column = [left = plot().left(), width = plot().width(), from = axis_.from(),
                       pixel](double seconds) {
    return qRound(left + std::clamp((seconds - from) / pixel, 0.0, width));
  };
  int coloured_node = -1;
  QColor colour;
  for (size_t row = 0; row < shown.rows.size(); ++row) {
    const QRectF band = rect_of({}, lane, row);
    for (const Span& span : shown.rows[row]) {
      if (std::exchange(coloured_node, span.node) != span.node) colour = run_.colour(span.node);
      const int left = column(span.begin);
      const QRectF rect =
          parted(QRectF(left, band.top(), std::max(1, column(span.end) - left), band.height()), span);
      consumer ? span_painter_.paint_consumer(painter, rect, span, colour)
               : span_painter_.paint(painter, rect, span, colour, pixel);
    }
  }
}

// A folded lane shows what share of its rows was at work.
void TimelineView::paint_load(QPainter& painter, size_t lane) const {
  constexpr double kCellPixels = 2;
  const Lane& shown = timeline_.lanes[lane];
  const QRectF band = rect_of({}, lane, 0);
  const double cell_seconds = kCellPixels * pixel_seconds();
  std::vector<double> cells(std::max(1.0, plot().width() / kCellPixels));
  add_work(shown, axis_.from(), cell_seconds, cells);
  const QColor colour = shown.node < 0 ? theme().muted : run_.colour(shown.node);
  for (size_t cell = 0; cell < cells.size(); ++cell) {
    const double share = std::min(1.0, cells[cell] / cell_seconds / std::max<size_t>(1, shown.rows.size()));
    const double height = std::round(share * band.height());
    if (height > 0)
      painter.fillRect(
          QRectF(plot().left() + cell * kCellPixels, band.bottom() - height, kCellPixels, height), colour);
  }
}

std::optional<QRectF> TimelineView::rect_of(const Waypoint& waypoint) const {
  const JourneyStop& stop = waypoint.stop;
  if ((waypoint.place || !by_thread()) && !in_sight(waypoint.place ? waypoint.place->lane : stop.node))
    return std::nullopt;
  if (waypoint.place) return rect_of({stop.begin, stop.end}, waypoint.place->lane, waypoint.place->row);
  if (by_thread()) return std::nullopt;
  return stretch(stop.begin, stop.end, lane_rect(stop.node).top() + 1, lane_rect(stop.node).height() - 2);
}

// The rest fades, so that the element's own spans and arrows stand out.
void TimelineView::paint_journey(QPainter& painter) {
  const Theme& colours = theme();
  const auto in_view = [this](double begin, double end) {
    return end >= axis_.from() && begin <= axis_.to();
  };
  if (!waypoints_.empty())
    painter.fillRect(plot().adjusted(0, kLanesTop, 1, 0), translucent(colours.panel, 0.55));
  std::vector<std::pair<JourneyStop, QRectF>> stops;
  for (const Waypoint& waypoint : waypoints_) {
    const std::optional<QRectF> rect = rect_of(waypoint);
    if (!rect) continue;
    const JourneyStop& stop = stops.emplace_back(waypoint.stop, *rect).first;
    if (in_view(stop.begin, stop.end)) painter.fillRect(*rect, run_.colour(stop.node));
  }
  if (const Span& span = picked()->span;
      picked_place_ && in_sight(picked_place_->lane) && in_view(span.begin, span.end)) {
    const QRectF rect = rect_of(span, picked_place_->lane, picked_place_->row);
    span.kind == SpanKind::Wait
        ? span_painter_.paint_consumer(painter, rect, span, run_.colour(picked()->node))
        : span_painter_.paint(painter, rect, span, run_.colour(picked()->node), pixel_seconds());
    painter.setPen(QPen(colours.text, 2, Qt::SolidLine, Qt::SquareCap, Qt::MiterJoin));
    painter.drawRect(rect);
  }

  painter.setRenderHint(QPainter::Antialiasing);
  for (size_t index = 0; index < stops.size(); ++index) {
    const auto& [stop, rect] = stops[index];
    const QPointF exit(rect.right(), rect.center().y());
    if (index + 1 < stops.size() && in_view(stop.end, stops[index + 1].first.begin)) {
      const QRectF& next = stops[index + 1].second;
      paint_arrow(painter, exit, {next.left(), next.center().y()});
    }
    if (!in_view(stop.end, stop.end)) continue;
    QPainterPath dot;
    dot.addEllipse(exit, 2.5, 2.5);
    painter.fillPath(dot, colours.text);
  }
  painter.setRenderHint(QPainter::Antialiasing, false);
}

// Draws a flag for each change, with its new value if the next flag leaves room.
void TimelineView::paint_tunings(QPainter& painter, bool in_lanes) const {
  const Theme& colours = theme();
  const PickedTuning* chosen = selection_.tuning();
  std::map<double, double> free_until;  // for each height, going leftwards
  const std::vector<Tuning>& tunings = run_.report().tuning;
  for (auto tuning = tunings.rbegin(); tuning != tunings.rend(); ++tuning) {
    if (!shows_marker(*tuning)) continue;
    const QRectF marker = marker_of(*tuning);
    if (in_lanes != (!by_thread() && run_.node_named(tuning->node) >= 0)) continue;
    const bool is_chosen = chosen && chosen->run == &run_ && chosen->tuning.seconds == tuning->seconds;
    double& limit = free_until.try_emplace(marker.top(), area().right()).first->second;
    if (marker.left() > limit - 2 && !is_chosen) continue;
    const QColor colour = is_chosen ? colours.accent : colours.text;
    if (is_chosen) painter.fillRect(QRectF(x_of(tuning->seconds), 0, 1, area().height()), colour);

    const QString value = brief_label_of(*tuning);
    const QRectF tag(marker.right() + 0.5, marker.top(), painter.fontMetrics().horizontalAdvance(value) + 5,
                     11);
    if (in_lanes && tag.right() < limit) {
      painter.fillRect(tag, translucent(colours.panel, 0.85));
      painter.setPen(colour);
      painter.drawText(tag, Qt::AlignCenter | Qt::TextDontClip, value);
    }
    limit = marker.left();
    painter.setRenderHint(QPainter::Antialiasing);
    painter.setPen(colours.panel);
    painter.setBrush(colour);
    painter.drawPolygon(
        QPolygonF{marker.topLeft(), marker.topRight(), {marker.center().x(), marker.bottom()}});
    painter.setBrush(Qt::NoBrush);
    painter.setRenderHint(QPainter::Antialiasing, false);
  }
}

}  // namespace headrace::ui
