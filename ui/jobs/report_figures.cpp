#include "ui/jobs/report_figures.h"

#include <algorithm>
#include <cmath>

#include "ui/style/text.h"

namespace headrace::ui {

QString name_of(const NodeInfo& node) { return node.id.empty() ? "(output)" : qstring(node.id); }

double samples_per_element(const Report& report, int index) {
  double size = 1;
  for (const NodeReport* node = &report.nodes[index]; !node->info.inputs.empty();) {
    const NodeReport& input = report.nodes[node->info.inputs.front()];
    if (regroups(node->info.role) && node->elements > 0 && input.elements > 0)
      size *= static_cast<double>(input.elements) / node->elements;
    node = &input;
  }
  return size < 1.05 ? 1 : size;  // an unbatch lags a little behind the batch that it undoes
}

QStringList rate_texts(const Report& report, int node, double elements_per_second) {
  const double size = samples_per_element(report, node);
  const NodeInfo& info = report.nodes[node].info;
  const QString samples = format_rate(elements_per_second * size) + " samples/s";
  const bool steps = info.is_consumer && !info.id.empty();
  if (!steps && size == 1) return {samples};
  QStringList texts{format_rate(elements_per_second) + (steps ? " steps/s" : " batches/s")};
  return size == 1 ? texts : texts << samples;
}

// A source's call may hold both an opening and a read, so it is enough that one end is the same.
QString origins_of(const Report& report, int node, const Span& span) {
  constexpr double kSameMoment = 3e-4;
  for (const SlowCall& call : report.nodes[node].slowest) {
    const double gap = std::min(std::abs(call.begin - span.begin), std::abs(call.end - span.end));
    const double lengths = (span.end - span.begin) / (call.end - call.begin);
    if (span.kind != SpanKind::Wait && gap < kSameMoment && lengths > 0.5 && lengths < 1.2)
      return qstring(call.origins);
  }
  return {};
}

double waiting_share(const Report& report) {
  return report.seconds > 0 ? std::min(1.0, report.consumer_wait_seconds / report.seconds) : 0;
}

bool input_keeps_up(const Report& report) {
  return !report.nodes.empty() && report.bottleneck == report.nodes.back().info.id;
}

}  // namespace headrace::ui
