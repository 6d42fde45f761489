#include "app/cli/console.h"

#include <algorithm>
#include <cmath>

#include "core/text.h"

namespace headrace::cli {
namespace {

constexpr int kBarCells = 16;

std::string rate_of(const Report& report) {
  const double rate = report.seconds > 0 ? static_cast<double>(report.elements) / report.seconds : 0;
  return rate < 100 ? fmt::format("{:.1f}/s", rate) : format_count(std::llround(rate)) + "/s";
}

std::string waiting_of(const Report& report) {
  return format_percent(report.seconds > 0 ? report.consumer_wait_seconds / report.seconds : 0);
}

}  // namespace

std::string format_progress(const Report& report) {
  std::string line;
  if (report.planned_elements > 0) {
    const double done =
        std::min(1.0, static_cast<double>(report.elements) / static_cast<double>(*report.planned_elements));
    for (int cell = 0; cell < kBarCells; ++cell)
      line += cell < static_cast<int>(done * kBarCells) ? "█" : "░";
    line += fmt::format(" {:>4}  ", format_percent(done));
  }
  return line + fmt::format("epoch {}/{}  {}  {}  waits {}  {}", report.epoch, report.planned_epochs,
                            count_of(report.elements, "element"), rate_of(report), waiting_of(report),
                            format_bytes(report.bytes));
}

std::string format_summary(const Report& report) {
  std::vector<std::vector<std::string>> rows{
      {"node", "type", "elements", "self time", "each", "busy", "calls", "peak memory", "skipped"}};
  for (const NodeReport& node : report.nodes) {
    if (node.info.id.empty()) continue;
    rows.push_back(
        {node.info.id, node.info.type, format_count(node.elements), format_seconds(node.self_seconds),
         node.elements > 0 ? format_seconds(node.self_seconds / static_cast<double>(node.elements)) : "-",
         format_percent(node.busy_share), std::to_string(node.parallelism), format_bytes(node.peak_bytes),
         format_count(node.skipped)});
  }
  if (report.skipped.empty()) {
    for (auto& row : rows) row.pop_back();
  }
  std::string text = format_table(rows, 2) + '\n';
  for (const auto& [name, count] : report.counters)
    text += fmt::format("{}: {}\n", name, format_count(count));
  for (const auto& [decoder, count] : report.decoders)
    text += fmt::format("{} decoded as {}.\n", count_of(count, "image"), decoder);
  text += fmt::format("{} in {} ({}), over {}. ", count_of(report.elements, "element"),
                      format_seconds(report.seconds), rate_of(report), count_of(report.epoch, "epoch"));
  if (report.elements > 0)
    text += fmt::format("The first element took {}. ", format_seconds(report.first_element_seconds));
  text += fmt::format("Memory peaked at {}.\n", format_bytes(report.peak_bytes));
  if (!report.gpu.empty()) {
    text += fmt::format("On the {}, it took {}, and {} of pinned memory.\n", report.gpu,
                        format_bytes(report.peak_device_bytes), format_bytes(report.peak_pinned_bytes));
  }
  for (const NodeReport& node : report.nodes) {
    std::vector<std::string> settings;
    settings.reserve(node.tuned.size());
    for (const auto& [setting, value] : node.tuned)
      settings.push_back(fmt::format("{} {}", setting, format_count(value)));
    if (!settings.empty())
      text += fmt::format("{} was tuned to {}.\n", node.info.id, join(settings, " and "));
  }
  if (!report.nodes.back().info.id.empty() && report.bottleneck != report.nodes.back().info.id) {
    text +=
        fmt::format("{} waited for input {} of the time.\n", report.nodes.back().info.id, waiting_of(report));
  }
  for (const std::string& sentence : {report.verdict, report.hint})
    text += sentence.empty() ? "" : sentence + '\n';
  return printable(text);
}

}  // namespace headrace::cli
