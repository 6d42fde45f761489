#include "ui/data/trail_window.h"

#include <QLabel>
#include <QScrollArea>

#include "core/text.h"
#include "inspect/sample_trail.h"
#include "ui/document/branches.h"
#include "ui/document/outputs.h"
#include "ui/preview/sample_views.h"
#include "ui/style/layout.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr int kCardWidth = 250;

TrailWindow::Stop stop_of(const inspect::Sighting& sighting, const NodeSetup& node) {
  TrailWindow::Stop stop{qstring(sighting.node)};
  if (!sighting.position) {
    stop.where = sighting.was_given_up ? "not found in the time allowed" : "dropped here";
    return stop;
  }
  stop.where =
      qstring(sighting.row < 0
                  ? "element " + format_count(*sighting.position + 1)
                  : fmt::format("batch {}, row {}", format_count(*sighting.position + 1), sighting.row + 1));
  if (sighting.element.failed()) {
    stop.where = "fails here";
    stop.sample.cells = {{.field = "error", .whole = message_of(*sighting.element.error)}};
    return stop;
  }
  Element element = element_of(sighting.element, 0);
  FieldHints hints = hints_of(node);
  if (sighting.row >= 0)
    element = row_of(element, sighting.row, std::ssize(sighting.element.origins.samples(0)));
  hints.batch_axes = std::max(0, hints.batch_axes - 1);
  stop.sample = samples_from({&element, 1}, hints, 2 * kCardWidth).front();
  return stop;
}

// Where chains part, as at a split, it takes the one that the sample goes furthest down.
std::vector<TrailWindow::Stop> trail_of(Viewpoint view, const std::string& origin,
                                        const std::stop_token& stop) {
  const std::vector<Wire> wires = wires_of(view.document, *view.catalogue);
  std::vector<std::string> ends{output_of(view.document, *view.catalogue)};
  for (const std::string& end : ends_of(view.document, *view.catalogue)) {
    if (end != ends.front()) ends.push_back(end);
  }
  std::erase_if(ends, [&](const std::string& end) { return !upstream_of(end, wires).contains(view.node); });
  ends.push_back(view.node);
  std::vector<TrailWindow::Stop> longest;
  for (const std::string& end : ends) {
    if (&end == &ends.back() && !longest.empty()) break;
    view.node = end;
    try {
      const CheckedPipeline checked = check_up_to(view, stop);
      const auto trail = inspect::follow_sample(*checked.find(checked.output)->setup, origin, checked.seed,
                                                view.epoch, stop);
      const bool arrives = !trail.empty() && trail.back().position;
      if (!arrives && trail.size() <= longest.size()) continue;
      longest.clear();
      for (const inspect::Sighting& sighting : trail)
        longest.push_back(stop_of(sighting, *checked.find(sighting.node)->setup));
      if (arrives) break;
    } catch (const Error&) {
      if (&end == &ends.back()) throw;
    }
  }
  return longest;
}

}  // namespace

TrailWindow::TrailWindow(Viewpoint view, const QString& origin, QWidget* parent)
    : QDialog(parent, Qt::Tool), status_(make_paragraph("Following it…", "muted")) {
  setAttribute(Qt::WA_DeleteOnClose);
  setWindowTitle("One sample, node by node");
  auto* row = new QWidget;
  cards_ = make_row(row, {QMargins(), 14}, {spacer(1)});
  auto* scroll = new QScrollArea;
  scroll->setWidgetResizable(true);
  scroll->setWidget(row);
  QLabel* heading = make_paragraph(origin, "strong");
  heading->setTextInteractionFlags(Qt::TextSelectableByMouse);
  make_column(this, {}, {heading, status_, {scroll, 1}});
  resize(parent->window()->width() - 80, 520);

  task_.start([this, view = std::move(view), origin](const std::stop_token& stop,
                                                     const BackgroundTask::Reply& reply) {
    std::vector<Stop> stops;
    const Failure failure = failure_of([&] { stops = trail_of(view, origin.toStdString(), stop); });
    reply([this, stops, failure] { show_stops(stops, failure.text); });
  });
}

void TrailWindow::show_stops(std::vector<Stop> stops, const QString& failure) {
  stops_ = std::move(stops);
  status_->setText(!failure.isEmpty() ? failure : "It was not found.");
  status_->setVisible(stops_.empty());
  for (const Stop& stop : stops_) {
    auto* figures = new FigureStrip;
    figures->figures = stop.sample.figures;
    figures->setFixedHeight(stop.sample.figures.empty() ? 0 : kCardWidth);
    auto* fields = new SampleText;
    fields->show_samples({&stop.sample, 1}, true);
    auto* card = new QWidget;
    card->setFixedWidth(kCardWidth);
    make_column(card, {QMargins(), 3},
                {make_label((&stop == stops_.data() ? "" : "→ ") + stop.node, "heading"),
                 make_label(stop.where, stop.sample.cells.empty() ? "warning" : "muted"),
                 figures,
                 {fields, 1}});
    cards_->insertWidget(cards_->count() - 1, card);
  }
}

}  // namespace headrace::ui
