#include "ui/jobs/checker.h"

#include <QTimer>
#include <algorithm>

#include "ui/document/design.h"

namespace headrace::ui {

Checker::Checker(const Design& design) : design_(design), pause_(new QTimer(this)) {
  pause_->setSingleShot(true);
  connect(pause_, &QTimer::timeout, this, &Checker::check_now);
  connect(&design, &Design::replaced, this, [this] {
    checked_ = {};
    missing_values_.clear();
    set_run_problem({});
  });
  connect(&design, &Design::meaning_changed, this, [this] {
    background_.abandon();
    up_to_date_ = false;
    run_problem_.reset();
    constexpr int kPauseAfterEditMs = 150;
    pause_->start(checked_.nodes.empty() ? 0
                                         : kPauseAfterEditMs);  // a file that has just opened need not wait
  });
}

void Checker::check_now() {
  pause_->stop();
  up_to_date_ = false;
  CheckOptions options = design_.check_options();
  options.editing = true;
  background_.start([this, document = design_.document(), &catalogue = design_.catalogue(), options](
                        const std::stop_token& stop, const BackgroundTask::Reply& reply) {
    CheckedPipeline checked;
    // An empty canvas is where everyone starts, not a mistake.
    const bool blank = document.node_ids().empty() && document.path().empty();
    if (!blank) checked = check_document(document, catalogue, options, stop);
    for (CheckedNode& node : checked.nodes) node.setup.reset();  // may hold a million file names
    reply([this, checked = std::move(checked)] {
      checked_ = checked;
      const auto is_missing = [this](const Problem& problem) { return design_.is_missing_value(problem); };
      missing_values_.clear();
      std::ranges::copy_if(checked_.problems, std::back_inserter(missing_values_), is_missing);
      std::erase_if(checked_.problems, is_missing);
      up_to_date_ = true;
      emit changed();
    });
  });
}

std::vector<Problem> Checker::problems() const {
  std::vector<Problem> problems = checked_.problems;
  if (run_problem_) {
    std::erase_if(problems, [this](const Problem& problem) {
      return problem.node == run_problem_->node && problem.message == run_problem_->message;
    });
    problems.insert(problems.begin(), *run_problem_);
  }
  std::stable_partition(problems.begin(), problems.end(),
                        [](const Problem& problem) { return problem.kind != ProblemKind::Warning; });
  return problems;
}

const NodeFacts* Checker::facts_of(std::string_view id) const {
  const CheckedNode* node = checked_.find(id);
  return node ? &node->facts : nullptr;
}

SignaturePtr Checker::input_signature(const std::string& id) const {
  const Value* input = design_.document().parameter(id, "input");
  const NodeFacts* facts = input ? facts_of(input->text) : nullptr;
  return facts ? facts->signature : nullptr;
}

void Checker::set_run_problem(std::optional<Problem> problem) {
  run_problem_ = std::move(problem);
  emit changed();
}

}  // namespace headrace::ui
