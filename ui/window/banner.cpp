#include "ui/window/banner.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <algorithm>

#include "core/text.h"
#include "io/witness.h"
#include "ui/document/checker.h"
#include "ui/document/design.h"
#include "ui/run/runner.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

// The whole of a longer text is in the inspector or the problems list.
QString shortened(const QString& text) {
  constexpr int kLongest = 520;
  const QString line = text.simplified();
  return line.size() > kLongest ? line.left(kLongest) + "…" : line;
}

}  // namespace

Banner::Banner()
    : headline_(make_paragraph({}, "strong")), details_(make_paragraph({})), layout_(new QHBoxLayout(this)) {
  auto* words = new QVBoxLayout;
  words->setSpacing(2);
  words->addWidget(headline_);
  words->addWidget(details_);
  layout_->setContentsMargins(16, 7, 10, 7);
  layout_->addLayout(words, 1);
  layout_->addStrut(2 * fontMetrics().height() + 2);  // the canvas holds still as messages come and go
  details_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  details_->setFocusPolicy(Qt::NoFocus);
}

void Banner::show_message(const QColor& tint, const QString& headline, const QString& details) {
  headline_->setText(shortened(headline));
  headline_->setVisible(!headline.isEmpty());
  details_->setText(shortened(details));
  details_->setVisible(!details.isEmpty());
  if (std::exchange(tint_, tint) != tint) update();
}

QString Banner::text() const { return headline_->text() + "\n" + details_->text(); }

QPushButton* Banner::add_button(const QString& text) {
  auto* button = new QPushButton(text);
  button->setObjectName(text);
  layout_->addWidget(button);
  return button;
}

void Banner::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.fillRect(rect(), mix(theme().canvas, tint_, 0.14));
  painter.fillRect(0, 0, 4, height(), tint_);
}

VerdictBanner::VerdictBanner(Design& design, const Checker& checker, const Runner& runner)
    : design_(design), checker_(checker), runner_(runner), allow_network_(add_button("Allow network")) {
  connect(allow_network_, &QPushButton::clicked, &design, &Design::allow_network);
  connect(&checker, &Checker::changed, this, &VerdictBanner::refresh);
  connect(&runner, &Runner::updated, this, &VerdictBanner::refresh);
  connect(&runner, &Runner::state_changed, this, [this] {
    if (runner_.state() == Runner::State::Running) edited_since_run_ = false;
    refresh();
  });
  connect(&design, &Design::meaning_changed, this, [this] { edited_since_run_ = true; });
  refresh();
}

void VerdictBanner::refresh() {
  const std::vector<Problem> problems = checker_.problems();
  const auto remote = std::ranges::find_if(problems, needs_network);
  const bool asking = remote != problems.end() && !design_.network_allowed() && !runner_.busy();
  allow_network_->setVisible(asking);
  if (asking)
    return show_message(theme().accent, "This pipeline reads from the network.", sentence_of(*remote));
  if (runner_.busy()) return show_verdict();
  if (const std::optional<Problem>& problem = checker_.run_problem()) {
    const bool refused = runner_.state() == Runner::State::Refused;
    return show_message(theme().error, refused ? "The pipeline cannot run yet." : "The run failed.",
                        sentence_of(*problem));
  }
  const auto errors =
      std::ranges::count_if(problems, [](const Problem& each) { return each.kind != ProblemKind::Warning; });
  if (errors > 0) {
    show_message(theme().wire, qstring(count_of(errors, "thing")) + " to fix before it can run.",
                 sentence_of(problems.front()));
  } else if (runner_.profile() && !edited_since_run_) {
    show_verdict();
  } else if (design_.document().node_ids().empty()) {
    show_message(theme().wire, "A new pipeline.", "Once it runs, this line tells you which node limits it.");
  } else if (!problems.empty()) {
    show_message(theme().warning, "Ready to run, with " + qstring(count_of(problems.size(), "warning")) + ".",
                 sentence_of(problems.front()));
  } else {
    show_message(theme().wire, "Ready to run.",
                 runner_.profile()
                     ? "The figures shown are from before your last edit. Press Run (F5) to compare."
                     : "Press Run (F5) to see which node limits this pipeline.");
  }
}

void VerdictBanner::show_verdict() {
  const Report& report = runner_.report();
  if (report.verdict.empty()) {
    return show_message(
        theme().wire, runner_.busy() ? "Running…" : "The run is over.",
        runner_.busy() ? "Waiting for the first figures." : "Too little happened to tell what limits it.");
  }
  const bool keeps_up = !report.nodes.empty() && report.bottleneck == report.nodes.back().info.id;
  show_message(keeps_up ? theme().good : theme().warning, qstring(report.verdict), qstring(report.hint));
}

NoteBanner::NoteBanner(const Design& design) : design_(design) {
  connect(add_button("Hide"), &QPushButton::clicked, this, [this] {
    dismissed_ = true;
    refresh();
  });
  connect(&design, &Design::replaced, this, [this] { dismissed_ = false; });
  connect(&design, &Design::changed, this, &NoteBanner::refresh);
  connect(&design, &Design::selection_changed, this, &NoteBanner::refresh);
  hide();
}

void NoteBanner::refresh() {
  std::vector<std::string> ids = design_.document().node_ids();
  ids.insert(ids.begin(), design_.selected_node());
  for (const std::string& id : ids) {
    const Value* note = design_.document().parameter(id, "note");
    if (dismissed_ || !note || note->text.empty()) continue;
    show_message(theme().accent, {}, qstring(note->text));
    return show();
  }
  hide();
}

}  // namespace headrace::ui
