#include "ui/window/verdict_banner.h"

#include <QAction>
#include <QMenu>
#include <QPushButton>
#include <algorithm>

#include "core/text.h"
#include "io/access_observer.h"
#include "ui/document/design.h"
#include "ui/document/outputs.h"
#include "ui/jobs/advisor_job.h"
#include "ui/jobs/checker.h"
#include "ui/jobs/report_figures.h"
#include "ui/jobs/runner.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

QString times(double ratio) {
  return QString::number(ratio, 'f', ratio < 1.5 ? 2 : ratio < 20 ? 1 : 0) + "×";
}

// "about 1.9× as fast, with 12 MiB more memory"
QString effect_of(const Advice& advice, const Fix& fix) {
  const int64_t more = fix.peak_bytes - advice.peak_bytes;
  QString speed = "about " + times(advice.seconds / fix.seconds) + " as fast";
  if (std::abs(more) < 1 << 20) return speed;
  return speed + ", with " + bytes_text(std::abs(more)) + (more > 0 ? " more" : " less") + " memory";
}

QString describe_fixes(const Advice& advice, size_t last) {
  const Fix& fix = advice.fixes[last];
  QString text = prose(advice.fixes.front().summary);
  text += last == 0
              ? " Predicted: "
              : " With " + qstring(count_of(static_cast<int64_t>(last), "more fix", "more fixes")) + ": ";
  text += effect_of(advice, fix) + ".";
  if (!fix.keeps_elements()) text += " It changes the elements: " + prose(fix.changes) + ".";
  return text;
}

}  // namespace

VerdictBanner::VerdictBanner(Design& design, const Checker& checker, const Runner& runner,
                             const AdvisorJob& advisor)
    : design_(design),
      checker_(checker),
      runner_(runner),
      advisor_(advisor),
      allow_network_(add_offer("Allow network", [&design] { design.allow_network(); })),
      allow_python_(add_offer("Allow Python", [&design] { design.allow_python(); })),
      compare_(add_offer("Compare", [this] { emit comparison_wanted(); })),
      find_fix_(add_offer("Find a fix", [this] { emit fix_wanted(); })),
      all_fixes_(add_offer("All fixes…",
                           [this] {
                             auto* menu = new QMenu(this);
                             menu->setAttribute(Qt::WA_DeleteOnClose);
                             list_fixes(*menu);
                             menu->popup(
                                 all_fixes_.button->mapToGlobal(all_fixes_.button->rect().bottomLeft()));
                           })),
      apply_(add_offer("Apply and run", [this] { emit fix_chosen(recommended_fix()); })) {
  for (const Offer* offer : {&allow_network_, &allow_python_, &apply_})
    offer->button->setProperty("role", "primary");
  find_fix_.button->setToolTip("Stops the run, measures for a few seconds, and says which edits would help.");
  apply_.button->setToolTip(
      "Pins this run as the baseline, makes the edit, and runs again. Ctrl+Z undoes it.");
  apply_.action->setShortcut({"Ctrl+Shift+A"});
  connect(&checker, &Checker::changed, this, &VerdictBanner::refresh);
  connect(&runner, &Runner::updated, this, &VerdictBanner::refresh);
  connect(&runner, &Runner::state_changed, this, &VerdictBanner::refresh);
  connect(&advisor, &AdvisorJob::changed, this, &VerdictBanner::refresh);
  refresh();
}

VerdictBanner::Offer VerdictBanner::add_offer(const QString& text, const std::function<void()>& act) {
  const Offer offer{new QAction(text, this), add_button(text)};
  connect(offer.action, &QAction::triggered, this, act);
  connect(offer.button, &QPushButton::clicked, offer.action, &QAction::trigger);
  return offer;
}

QList<QAction*> VerdictBanner::button_actions() const {
  return {find_fix_.action, apply_.action, all_fixes_.action, allow_network_.action, allow_python_.action};
}

void VerdictBanner::refresh() {
  const std::vector<const Offer*> offered = show_status();
  for (const Offer* offer : {&allow_network_, &allow_python_, &compare_, &find_fix_, &all_fixes_, &apply_}) {
    offer->action->setEnabled(std::ranges::count(offered, offer) > 0);
    offer->button->setVisible(offer->action->isEnabled());
  }
}

std::vector<const VerdictBanner::Offer*> VerdictBanner::show_status() {
  const std::optional<Problem>& run_problem = checker_.run_problem();
  if (runner_.busy() && !runner_.current()) {
    show_message(&Theme::wire, "Running the pipeline as it was before your last edit.",
                 "Stop it and run again for new figures.");
    return {};
  }
  if (runner_.busy() || (runner_.profile() && runner_.has_verdict() && !run_problem)) return show_verdict();

  const std::vector<Problem> problems = checker_.problems();
  const auto remote = std::ranges::find_if(problems, needs_network);
  if (remote != problems.end() && !design_.network_allowed()) {
    show_message(&Theme::accent, "This pipeline reads from the network.", sentence_of(*remote));
    return {&allow_network_};
  }
  const auto foreign = std::ranges::find_if(problems, needs_python);
  if (foreign != problems.end() && !design_.python_allowed()) {
    show_message(&Theme::accent, "This pipeline runs Python code, which can do anything that you can.",
                 sentence_of(*foreign));
    return {&allow_python_};
  }
  if (run_problem) {
    const bool refused = runner_.state() == Runner::State::Refused;
    const bool watched = runner_.origin() == Runner::Origin::Watched;
    show_message(&Theme::error,
                 refused   ? "The pipeline cannot run yet."
                 : watched ? "The job cannot be watched."
                           : "The run failed.",
                 sentence_of(*run_problem));
  } else {
    show_readiness();
  }
  return {};
}

void VerdictBanner::show_readiness() {
  const std::vector<Problem> problems = checker_.problems();
  const auto errors =
      std::ranges::count_if(problems, [](const Problem& each) { return each.kind != ProblemKind::Warning; });
  if (errors > 0) {
    show_message(&Theme::wire, qstring(count_of(errors, "thing")) + " to fix before it can run.",
                 sentence_of(problems.front()));
  } else if (!checker_.missing_values().empty()) {
    show_message(&Theme::wire, "Not ready to run yet.",
                 "The cards with a dashed outline say what they need.");
  } else if (design_.document().node_ids().empty()) {
    show_message(&Theme::wire, "A new pipeline.", "Once it runs, this line tells you which node limits it.");
  } else if (!problems.empty()) {
    show_message(&Theme::warning, "Ready to run, with " + qstring(count_of(problems.size(), "warning")) + ".",
                 sentence_of(problems.front()));
  } else {
    show_message(&Theme::wire, "Ready to run.",
                 !chains_to_choose_from(design_).empty() ? "There are several chains, so Run (F5) asks which."
                 : runner_.profile()
                     ? "The charts are from before your last edit. Press Run (F5) for new ones."
                     : "Press Run (F5) to see which node limits this pipeline.");
  }
}

std::vector<const VerdictBanner::Offer*> VerdictBanner::show_verdict() {
  const Report& report = runner_.report();
  const bool watching = runner_.busy() && runner_.origin() == Runner::Origin::Watched;
  if (report.verdict.empty()) {
    show_message(
        &Theme::wire,
        watching         ? "Watching…"
        : runner_.busy() ? "Running…"
                         : "The run is over.",
        runner_.busy() ? "Waiting for the first figures." : "Too little happened to tell what limits it.");
    return {};
  }

  std::vector<const Offer*> offers;
  QStringList details;
  if (const auto& prediction = advisor_.prediction(); prediction && report.elements > 0) {
    details << "Predicted " + times(prediction->speedup) + " as fast; measured " +
                   times(report.elements / report.seconds / prediction->rate_before) +
                   (runner_.busy() ? " so far." : ".");
    offers.push_back(&compare_);
  }
  const std::optional<Advice>& advice = advisor_.advice();
  if (advice && !advice->fixes.empty()) {
    details << describe_fixes(*advice, recommended_fix());
    offers.push_back(&apply_);
    if (advice->fixes.size() > 1) offers.push_back(&all_fixes_);
  } else if (advice) {
    details << "No edit was found that would help."
            << prose(advice->notes.empty() ? report.hint : advice->notes.front());
  } else if (advisor_.measuring()) {
    details << "Measuring what would help…";
  } else if (!advisor_.failure().isEmpty()) {
    details << "No fix could be looked for. " + advisor_.failure();
  } else {
    details << prose(report.hint);
    if (!input_keeps_up(report) && !watching) offers.push_back(&find_fix_);
  }
  if (advice && !advice->shards.empty()) details << prose(advice->shards) << "Export ▸ Shards does the same.";
  show_message(input_keeps_up(report) ? &Theme::good : &Theme::warning, prose(report.verdict),
               details.join(' '));
  return offers;
}

// Recommends all the fixes that keep the elements the same, or the first fix if there are none.
size_t VerdictBanner::recommended_fix() const {
  const std::optional<Advice>& advice = advisor_.advice();
  const Fix* last = advice ? advice->last_fix(false) : nullptr;
  return last != nullptr ? last - advice->fixes.data() : 0;
}

void VerdictBanner::list_fixes(QMenu& menu) {
  const std::optional<Advice>& advice = advisor_.advice();
  if (!advice) return;
  connect(&advisor_, &AdvisorJob::changed, &menu, &QMenu::close);
  menu.setToolTipsVisible(true);
  menu.addAction("Each is applied with those above it")->setEnabled(false);
  for (size_t index = 0; index < advice->fixes.size(); ++index) {
    const Fix& fix = advice->fixes[index];
    const QString summary =
        menu.fontMetrics().elidedText(prose(fix.summary).simplified(), Qt::ElideRight, 560);
    QAction* action = menu.addAction(menu_text(summary) + '\t' + times(advice->seconds / fix.seconds) +
                                     (fix.keeps_elements() ? "" : ", other elements"));
    action->setToolTip(plain_tooltip(
        prose(fix.summary) + "\nThen " + effect_of(*advice, fix) + "." +
        (fix.keeps_elements() ? "" : "\nIt changes the elements: " + prose(fix.changes) + ".")));
    connect(action, &QAction::triggered, this, [this, index] { emit fix_chosen(index); });
  }
}

}  // namespace headrace::ui
