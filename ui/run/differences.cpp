#include "ui/run/differences.h"

#include <QStringList>
#include <algorithm>
#include <cmath>
#include <optional>

#include "core/text.h"
#include "ui/jobs/report_figures.h"
#include "ui/jobs/runner.h"
#include "ui/style/text.h"
#include "ui/style/theme.h"

namespace headrace::ui {
namespace {

using Reading = std::optional<double>;
using Verdict = Difference::Verdict;

constexpr double kAlike = 0.03;
constexpr const char* kWithinNoise = "within the noise";

enum class Unit { Rate, Seconds, Bytes, Share, Count };
enum class Better { Higher, Lower, Neither };

QString text_of(double value, Unit unit) {
  switch (unit) {
    case Unit::Rate:
      return format_rate(value) + "/s";
    case Unit::Seconds:
      return seconds_text(value);
    case Unit::Bytes:
      return bytes_text(value);
    case Unit::Share:
      return percent(value);
    case Unit::Count:
      break;
  }
  return qstring(format_count(std::llround(value)));
}

bool alike(double before, double after, Unit unit) {
  const double gap = std::abs(after - before);
  if (unit == Unit::Count) return gap == 0;
  return gap <= (unit == Unit::Share ? 0.02 : kAlike * std::max(before, after));
}

QString change_of(double before, double after, Unit unit) {
  if (alike(before, after, unit)) return "same";
  const double ratio = std::max(before, after) / std::min(before, after);
  if (unit == Unit::Rate && std::isfinite(ratio))
    return QString::number(ratio, 'f',
                           ratio < 2     ? 2
                           : ratio < 100 ? 1
                                         : 0) +
           (after > before ? "× faster" : "× slower");
  if (unit == Unit::Share)
    return QString::number(std::abs(std::round(after * 100) - std::round(before * 100))) +
           (after > before ? " points more" : " points less");
  return text_of(std::abs(after - before), unit) + (after > before        ? " more"
                                                    : unit == Unit::Count ? " fewer"
                                                                          : " less");
}

Difference differ(const QString& figure, Reading before, Reading after, Unit unit, Better better) {
  Difference difference{figure, before ? text_of(*before, unit) : "", after ? text_of(*after, unit) : ""};
  if (!before || !after) return difference;
  difference.change = change_of(*before, *after, unit);
  if (better != Better::Neither && !alike(*before, *after, unit))
    difference.verdict = (*after > *before) == (better == Better::Higher) ? Verdict::Better : Verdict::Worse;
  return difference;
}

Reading if_known(double value) { return value > 0 ? Reading(value) : std::nullopt; }

const NodeReport* counterpart(const NodeReport& node, const Report& other) {
  if (node.info.is_consumer) return &other.nodes.back();
  const auto found = std::ranges::find_if(other.nodes, [&](const NodeReport& candidate) {
    return !candidate.info.is_consumer && candidate.info.id == node.info.id;
  });
  return found == other.nodes.end() ? nullptr : &*found;
}

NodeDifferences compare_nodes(const NodeReport* before, const NodeReport* after) {
  NodeDifferences differences{(after ? after : before)->info};
  const auto add = [&](const char* name, Unit unit, Better better, Reading (*read)(const NodeReport&)) {
    const Reading first = before ? read(*before) : std::nullopt;
    const Reading second = after ? read(*after) : std::nullopt;
    if (first.value_or(0) > 0 || second.value_or(0) > 0)
      differences.figures.push_back(differ(name, first, second, unit, better));
  };
  add("Each", Unit::Seconds, Better::Neither, [](const NodeReport& node) {
    return node.elements > 0 ? Reading(node.self_seconds / node.elements) : std::nullopt;
  });
  add("Busy", Unit::Share, Better::Neither, [](const NodeReport& node) { return Reading(node.busy_share); });
  add("Starved", Unit::Share, Better::Neither,
      [](const NodeReport& node) { return has_flow(node) ? Reading(node.starved_share) : std::nullopt; });
  if ((before && before->parallelism > 1) || (after && after->parallelism > 1))
    add("Calls at once", Unit::Count, Better::Neither,
        [](const NodeReport& node) { return Reading(node.parallelism); });
  add("Peak memory", Unit::Bytes, Better::Lower,
      [](const NodeReport& node) { return Reading(node.peak_bytes); });
  return differences;
}

QString bottleneck_of(const Report& report) {
  return input_keeps_up(report) ? "none" : qstring(report.bottleneck);
}

double steps_per_second(const Report& report) {
  return report.seconds > 0 ? report.elements / report.seconds : 0;
}

double batch_size_of(const Report& report) {
  return samples_per_element(report, static_cast<int>(report.nodes.size()) - 1);
}

QString headline_of(const Difference& rate, const Difference& time, const Noise& noise) {
  if (rate.change == "same") return "This run is as fast as the baseline.";
  if (rate.change == kWithinNoise)
    return noise.is_same_file ? "The file has not changed, and the difference is within the noise."
                              : "The difference is within the noise, of " + percent(noise.share) + ".";
  if (!rate.change.isEmpty())
    return "This run is " + rate.change + " than the baseline" +
           (noise.is_same_file ? ", with the same file: a cache has filled, or the machine was busy." : ".");
  if (time.change == "same" || time.change.isEmpty()) return "This run took as long as the baseline.";
  return "This run took " + time.change + " than the baseline.";
}

QString listed(const QStringList& names) {
  constexpr int kMost = 4;
  return names.mid(0, kMost).join(", ") +
         (names.size() > kMost ? QString(" and %1 more").arg(names.size() - kMost) : "");
}

}  // namespace

double least_noise(const Report& one, const Report& other) {
  constexpr double kJitterSeconds = 0.03;
  return std::min(0.25, 0.05 + kJitterSeconds / std::max(1e-6, std::min(one.seconds, other.seconds)));
}

// Larger batches come more slowly, though the data may flow faster, so it is samples that are compared.
Difference rate_difference(const Report& baseline, const Report& run, const Noise& noise) {
  const Reading before = if_known(steps_per_second(baseline) * batch_size_of(baseline));
  const Reading after = if_known(steps_per_second(run) * batch_size_of(run));
  Difference rate = differ("Samples", before, after, Unit::Rate, Better::Higher);
  if (rate.verdict != Verdict::Neither &&
      std::abs(*after - *before) <= noise.share * std::max(*before, *after)) {
    rate.change = kWithinNoise;
    rate.verdict = Verdict::Neither;
  }
  return rate;
}

QColor colour_of(Verdict verdict) {
  return verdict == Verdict::Better  ? theme().good
         : verdict == Verdict::Worse ? theme().warning
                                     : theme().muted;
}

Comparison compare_runs(const Report& baseline, const Report& run, const Noise& noise) {
  Comparison comparison;
  if (baseline.nodes.empty() || run.nodes.empty()) return comparison;
  const auto add = [&](const char* name, Unit unit, Better better, auto read) {
    Difference difference = differ(name, read(baseline), read(run), unit, better);
    if (!difference.before.isEmpty() || !difference.after.isEmpty()) comparison.figures.push_back(difference);
    return difference;
  };
  const Difference rate = rate_difference(baseline, run, noise);
  if (!rate.before.isEmpty() || !rate.after.isEmpty()) comparison.figures.push_back(rate);
  if (batch_size_of(baseline) > 1 || batch_size_of(run) > 1)
    add("Steps", Unit::Rate, Better::Neither,
        [](const Report& report) { return if_known(steps_per_second(report)); });
  const Difference time =
      add("Time", Unit::Seconds,
          baseline.elements == run.elements && rate.change != kWithinNoise ? Better::Lower : Better::Neither,
          [](const Report& report) { return if_known(report.seconds); });
  add("Elements", Unit::Count, Better::Neither,
      [](const Report& report) { return if_known(report.elements); });
  add("First element", Unit::Seconds, Better::Lower,
      [](const Report& report) { return if_known(report.first_element_seconds); });
  const Difference waits = add("Consumer waits", Unit::Share, Better::Lower,
                               [](const Report& report) { return Reading(waiting_share(report)); });
  const Difference memory = add("Peak memory", Unit::Bytes, Better::Lower,
                                [](const Report& report) { return Reading(report.peak_bytes); });
  add("Resident", Unit::Bytes, Better::Neither,
      [](const Report& report) { return if_known(report.peak_resident_bytes); });
  const bool moved = bottleneck_of(baseline) != bottleneck_of(run);
  comparison.figures.push_back({"Bottleneck", bottleneck_of(baseline), bottleneck_of(run),
                                !moved                         ? "same"
                                : bottleneck_of(run) == "none" ? "gone"
                                                               : "moved"});

  QStringList added;
  QStringList removed;
  for (const NodeReport& node : run.nodes) {
    comparison.nodes.push_back(compare_nodes(counterpart(node, baseline), &node));
    if (!counterpart(node, baseline)) added << name_of(node.info);
  }
  for (const NodeReport& node : baseline.nodes) {
    if (counterpart(node, run)) continue;
    comparison.nodes.push_back(compare_nodes(&node, nullptr));
    removed << name_of(node.info);
  }

  QStringList sentences;
  if (waits.change != "same")
    sentences << "The consumer waits " + waits.after + " of the time, not " + waits.before + ".";
  if (memory.change != "same") sentences << "Peak memory is " + memory.change + ".";
  if (!added.empty()) sentences << "Added: " + listed(added) + ".";
  if (!removed.empty()) sentences << "Removed: " + listed(removed) + ".";
  comparison.headline = headline_of(rate, time, noise);
  comparison.details = sentences.join(' ');
  return comparison;
}

}  // namespace headrace::ui
