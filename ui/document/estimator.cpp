#include "ui/document/estimator.h"

#include <algorithm>

#include "advisor/memory_estimate.h"
#include "ui/document/checker.h"
#include "ui/document/design.h"

namespace headrace::ui {

Estimator::Estimator(const Design& design, const Checker& checker, std::function<void()> changed)
    : design_(design), checker_(checker), changed_(std::move(changed)) {
  pause_.setSingleShot(true);
  pause_.setInterval(700);
  connect(&pause_, &QTimer::timeout, this, &Estimator::start_if_due);
  connect(&checker, &Checker::changed, this, [this] { pause_.start(); });
  connect(&design, &Design::meaning_changed, this, [this] {
    forget();
    due_ = true;
  });
}

void Estimator::set_running(bool running) {
  if (std::exchange(running_, running) == running) return;
  if (!running) return pause_.start();
  forget();
  due_ = false;  // the run measures it
}

void Estimator::forget() {
  background_.abandon();
  if (!std::exchange(peaks_, {}).empty()) changed_();
}

void Estimator::start_if_due() {
  const auto is_warning = [](const Problem& problem) { return problem.kind == ProblemKind::Warning; };
  if (!due_ || running_ || !checker_.up_to_date() || !std::ranges::all_of(checker_.problems(), is_warning))
    return;
  due_ = false;
  background_.start(
      [this, document = design_.document(), &catalogue = design_.catalogue(),
       options = design_.check_options()](const std::stop_token& stop, const Background::Reply& reply) {
        std::map<std::string, int64_t> peaks;
        try {
          const CheckedPipeline checked = check_document(document, catalogue, options, stop);
          if (!checked.runnable()) return;
          for (const MemoryEstimate::Node& node : estimate_memory(checked, {}, stop).nodes)
            peaks[node.id] += node.peak_bytes;
        } catch (const Cancelled&) {
          return;
        }
        reply([this, peaks = std::move(peaks)] {
          peaks_ = peaks;
          changed_();
        });
      });
}

}  // namespace headrace::ui
