#include "ui/canvas/card_text.h"

#include "core/text.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

// The tuner's last word on the setting that the user left to it.
QString with_tuned_value(const QString& summary, const NodeReport& node) {
  for (const char* setting : {"num_parallel_calls", "buffer_size"}) {
    const auto tuned = node.tuned.find(setting);
    if (tuned == node.tuned.end()) continue;
    const QString value = "auto → " + qstring(format_count(tuned->second));
    if (summary.endsWith("auto")) return summary.chopped(4) + value;
    if (summary.endsWith("parallel")) return summary.chopped(8) + value;
  }
  return summary;
}

// Runs that were recorded without these have only a busy share.
bool has_flow(const NodeReport& node) { return node.starved_share + node.blocked_share > 0; }

QString state_of(const NodeReport& node) {
  if (node.busy_share >= std::max(node.starved_share, node.blocked_share))
    return "busy " + percent(node.busy_share);
  return node.starved_share > node.blocked_share ? "starved " + percent(node.starved_share)
                                                 : "blocked " + percent(node.blocked_share);
}

QStringList describe_figures(const NodeReport& node) {
  QStringList lines{qstring(count_of(node.elements, "element") + " in " + format_seconds(node.self_seconds) +
                            " of its own time; it held " + format_bytes(node.peak_bytes) + " at most")};
  if (has_flow(node)) {
    lines << QString("Busy %1, starved (waiting for its input) %2, blocked (waiting for its reader) %3")
                 .arg(percent(node.busy_share), percent(node.starved_share), percent(node.blocked_share));
  }
  if (node.mean_fill > 0) lines << "Its buffer was " + percent(node.mean_fill) + " full on average";
  for (const auto& [setting, value] : node.tuned)
    lines << qstring(setting + ": auto → " + format_count(value));
  if (node.skipped > 0) lines << qstring(format_count(node.skipped)) + " skipped: see Problems";
  return lines;
}

}  // namespace

CardText text_of(const Card& card) {
  CardText text{.summary = card.bypassed ? "bypassed" : card.summary,
                .amount = card.unchecked && card.problem.isEmpty() ? "fix its input first" : card.count};
  if (card.left_out) text.amount = "not run";
  if (card.estimated_bytes) text.memory = "≈ " + qstring(format_bytes(*card.estimated_bytes));
  if (!card.figures) return text;

  const NodeReport& node = *card.figures;
  text.summary_warns = node.skipped > 0;
  text.summary = text.summary_warns ? qstring(format_count(node.skipped)) + " skipped"
                                    : with_tuned_value(text.summary, node);
  text.amount =
      node.elements > 0 ? qstring(format_seconds(node.self_seconds / node.elements)) + " each" : "no output";
  text.state = state_of(node);
  if (card.live && node.buffer.capacity > 0) {
    text.buffer_fill = static_cast<double>(node.buffer.elements) / node.buffer.capacity;
    text.buffer = node.buffer.capacity < 100
                      ? QString("buffer %1/%2").arg(node.buffer.elements).arg(node.buffer.capacity)
                      : "buffer " + percent(text.buffer_fill);
  } else if (node.buffer.capacity > 0 || node.mean_fill > 0) {
    text.buffer_fill = node.mean_fill;
    text.buffer = "buffer " + percent(node.mean_fill);
  }
  constexpr int64_t kWorthATag = 1 << 20;
  if (card.estimated_bytes.value_or(node.peak_bytes) < kWorthATag) {
    text.memory.clear();
  } else if (!card.estimated_bytes) {
    text.memory = qstring(format_bytes(node.peak_bytes));
  }
  return text;
}

QString describe(const Card& card, const Scene& scene) {
  QStringList lines{qstring(card.id) + " (" + card.title + ")", card.bypassed ? "bypassed" : card.summary};
  if (!card.problem.isEmpty()) lines << (card.only_warning ? "Warning: " : "Error: ") + card.problem;
  QStringList inputs, readers;
  for (const Link& link : scene.links()) {
    if (link.wire.to == card.id)
      inputs << qstring(link.wire.from) + (link.socket.is_branch() ? " for each item" : "");
    if (link.wire.from == card.id) readers << qstring(link.wire.to);
  }
  if (!inputs.empty()) lines << "Reads " + inputs.join(", ");
  if (!readers.empty()) lines << "Read by " + readers.join(", ");
  if (!card.fields.empty()) lines << "Gives " + card.fields.join(", ");
  if (card.is_output) lines << "The pipeline's output";
  if (card.left_out) lines << "Not run, as the output does not read it";
  if (card.estimated_bytes)
    lines << "Estimated to hold " + qstring(format_bytes(*card.estimated_bytes)) + " at most";
  if (card.figures) {
    if (card.bottleneck) lines << (card.figures->info.is_consumer ? "Its input keeps up" : "The bottleneck");
    lines << describe_figures(*card.figures);
  }
  lines << card.note;
  lines.removeAll("");
  return lines.join('\n');
}

}  // namespace headrace::ui
