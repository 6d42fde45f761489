#include "ui/jobs/estimator.h"

#include <algorithm>

#include "advisor/memory_estimate.h"
#include "ui/document/design.h"
#include "ui/jobs/checker.h"

namespace headrace::ui {

Estimator::Estimator(const Design& design, const Checker& checker) : design_(design), checker_(checker) {
  pause_.setSingleShot(true);
  pause_.setInterval(700);
  connect(&pause_, &QTimer::timeout, this, &Estimator::start_if_due);
  connect(&checker, &Checker::changed, this, [this] { pause_.start(); });
  connect(&design, &Design::meaning_changed, this, [this] {
    background_.abandon();
    due_ = true;
    if (!std::exchange(peaks_, {}).empty()) emit changed();
  });
}

void Estimator::set_paused(bool paused) {
  if (std::exchange(paused_, paused) == paused) return;
  paused ? background_.abandon() : pause_.start();
}

void Estimator::start_if_due() {
  if (!due_ || paused_ || !checker_.up_to_date() || !checker_.runnable()) return;
  background_.start(
      [this, document = design_.document(), &catalogue = design_.catalogue(),
       options = design_.check_options()](const std::stop_token& stop, const BackgroundTask::Reply& reply) {
        std::map<std::string, int64_t> peaks;
        const CheckedPipeline checked = check_document(document, catalogue, options, stop);
        if (!checked.runnable()) return;
        for (const MemoryEstimate::Node& node : estimate_memory(checked, {}, stop).nodes)
          peaks[node.id] += node.peak_bytes;
        reply([this, peaks = std::move(peaks)] {
          peaks_ = peaks;
          due_ = false;
          emit changed();
        });
      });
}

}  // namespace headrace::ui
