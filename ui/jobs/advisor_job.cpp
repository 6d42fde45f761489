#include "ui/jobs/advisor_job.h"

#include "ui/document/design.h"
#include "ui/document/spacing.h"
#include "ui/jobs/report_figures.h"
#include "ui/jobs/runner.h"
#include "ui/style/text.h"

namespace headrace::ui {

AdvisorJob::AdvisorJob(Design& design, const Runner& runner) : design_(design), runner_(runner) {
  connect(&runner, &Runner::state_changed, this, &AdvisorJob::follow_run);
  connect(&design, &Design::meaning_changed, this, [this] {
    if (!design_.being_saved()) prediction_.reset();
    forget();
  });
}

void AdvisorJob::follow_run() {
  const Runner::State state = runner_.state();
  if (state == Runner::State::Running) {
    if (runner_.origin() != Runner::Origin::Here) prediction_.reset();
    return forget();
  }
  if (state != Runner::State::Done && state != Runner::State::Stopped) return;
  const Report& report = runner_.report();
  const bool worth_it = automatic_ && runner_.current() && runner_.origin() == Runner::Origin::Here &&
                        report.elements > 0 && !input_keeps_up(report);
  if (worth_it || asked_) measure();
}

void AdvisorJob::forget() {
  background_.abandon();
  asked_ = measuring_ = false;
  advice_.reset();
  failure_.clear();
  emit changed();
}

void AdvisorJob::measure() {
  asked_ = runner_.busy();
  if (asked_) return;
  measuring_ = true;
  emit changed();
  background_.start(
      [this, document = design_.document(), &catalogue = design_.catalogue(),
       options = design_.check_options()](const std::stop_token& stop, const BackgroundTask::Reply& reply) {
        std::optional<Advice> advice;
        QString failure = "The pipeline cannot run here.";
        try {
          const CheckedPipeline checked = check_document(document, catalogue, options, stop);
          if (checked.runnable()) advice = advise(document, catalogue, checked, {}, stop);
        } catch (const Error& error) {
          failure = sentence_of(error.problem);
        } catch (const std::exception& error) {
          failure = error.what();
        }
        reply([this, advice = std::move(advice), failure] {
          measuring_ = false;
          advice_ = advice;
          failure_ = advice ? QString() : failure;
          emit changed();
        });
      });
}

void AdvisorJob::apply(size_t fix) {
  if (!advice_) return;
  const Report& before = runner_.report();
  const Prediction prediction{advice_->seconds / advice_->fixes[fix].seconds,
                              before.elements / before.seconds};
  const Document fixed = advice_->fixes[fix].document;
  design_.edit("apply the fix", [this, &fixed](Document& document) {
    // Nodes may have been moved since the measurement.
    Document result = fixed;
    if (const Value* layout = document.root().find("layout")) result.root().set("layout", *layout);
    document = std::move(result);
    follow_new_order(design_, document);
  });
  if (prediction.rate_before > 0 && runner_.origin() == Runner::Origin::Here) prediction_ = prediction;
}

}  // namespace headrace::ui
