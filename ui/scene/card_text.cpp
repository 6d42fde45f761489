#include "ui/scene/card_text.h"

#include <algorithm>

#include "core/text.h"
#include "function/syntax/lexer.h"
#include "function/syntax/names.h"
#include "function/syntax/parser.h"
#include "ui/jobs/report_figures.h"
#include "ui/jobs/runner.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

// Adds the autotuner's final value to the summary of an `auto` setting.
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

// The expression of the function's last `return`, or else the body of its lambda.
QString result_of(const std::string& function, const std::vector<fn::Statement>& module) {
  size_t begin = fn::offset_of(function, module.back().parts[0].definition->body.back().position);
  size_t end = begin;
  for (const fn::Token& token : fn::tokenize(function)) {
    if (token.is("return")) begin = std::max(begin, token.end);
    if (token.end > token.begin) end = token.end;
  }
  return qstring(function.substr(begin, end - begin)).simplified();
}

}  // namespace

QString steps_of(const std::string& function) {
  constexpr size_t kLongestParsed = 20'000;  // it is parsed again with each edit of the design
  if (function.size() > kLongestParsed) return {};
  std::vector<fn::Statement> module;
  try {
    module = fn::parse_module(function);
  } catch (const Error&) {
    return {};
  }
  QStringList calls;
  for (const std::string& call : fn::name_usage(module).calls) {
    if (call != "int" && !parse_dtype(call)) calls << qstring(call);  // a cast says little about the purpose
  }
  calls.removeDuplicates();
  if (!calls.empty()) return calls.join(" › ");
  const QString result = result_of(function, module);
  return result == "{**fields}" ? "changes nothing yet" : result;
}

QString prompt_for(const Card& card, const std::string& parameter) {
  const auto socket = std::ranges::find(card.sockets, parameter, &Socket::port);
  if (socket == card.sockets.end())
    return parameter == "path" || parameter == "pattern" ? "Choose its data, or drop it here"
                                                         : "Set its " + qstring(parameter);
  return socket->is_branch() ? "Wire a reader to " + qstring(parameter) : "Wire its input";
}

CardText text_of(const Card& card) {
  CardText text{.kind = card.title,
                .summary = card.bypassed           ? "bypassed"
                           : !card.steps.isEmpty() ? card.steps
                                                   : card.summary,
                .amount = card.unchecked && card.problem.isEmpty() && card.prompt.isEmpty()
                              ? "waits for its input"
                              : card.count};
  if (!card.prompt.isEmpty()) text.summary = card.prompt;
  if (!card.steps.isEmpty() && card.summary.startsWith("GPU")) text.kind = "GPU";
  if (card.left_out) text.amount = "not run";
  if (card.estimated_bytes) text.memory = "≈ " + bytes_text(*card.estimated_bytes);
  if (!card.figures) return text;

  const NodeReport& node = *card.figures;
  if (node.parallelism > 1 && !card.steps.isEmpty()) text.kind = qstring(count_of(node.parallelism, "call"));
  text.summary_warns = node.skipped > 0;
  text.summary = text.summary_warns ? qstring(format_count(node.skipped)) + " skipped"
                                    : with_tuned_value(text.summary, node);
  text.amount = node.elements > 0 ? seconds_text(node.self_seconds / node.elements) + " each" : "no output";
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
  constexpr int64_t kMinTaggedBytes = 1 << 20;
  text.memory = node.peak_bytes < kMinTaggedBytes ? "" : bytes_text(node.peak_bytes);
  return text;
}

QString describe(const Card& card, const Scene& scene) {
  QStringList lines{card.name + " (" + card.title + ")", card.prompt, card.steps,
                    card.bypassed ? "bypassed" : card.summary};
  if (card.is_frame()) lines << qstring(join(std::vector(card.members.begin(), card.members.end()), ", "));
  if (!card.problem.isEmpty()) lines << (card.only_warning ? "Warning: " : "Error: ") + card.problem;
  QStringList inputs, readers;
  for (const Link& link : scene.links()) {
    if (&scene.cards()[link.to] == &card)
      inputs << qstring(link.wire.from) + (link.socket.is_branch() ? " for each item" : "");
    if (&scene.cards()[link.from] == &card) readers << qstring(link.wire.to);
  }
  if (!inputs.empty()) lines << "Reads " + inputs.join(", ");
  if (!readers.empty()) lines << "Read by " + readers.join(", ");
  if (!card.fields.empty()) lines << "Gives " + card.fields.join(", ");
  if (card.is_output) lines << "The pipeline's output";
  if (card.left_out) lines << "Not run, as the output does not read it";
  if (card.estimated_bytes) lines << "Estimated to hold " + bytes_text(*card.estimated_bytes) + " at most";
  if (card.figures) {
    if (card.bottleneck) lines << (card.figures->info.is_consumer ? "Its input keeps up" : "The bottleneck");
    lines << describe_figures(*card.figures);
  }
  lines << card.note;
  lines.removeAll("");
  return lines.join('\n');
}

}  // namespace headrace::ui
