#include <algorithm>
#include <numeric>

#include "core/json_writer.h"
#include "core/text.h"
#include "inspect/inspection.h"
#include "io/location.h"

namespace headrace::inspect {
namespace {

constexpr size_t kMostShown = 5;
constexpr size_t kMostClassesShown = 12;
constexpr auto kLines = JsonWriter::Layout::LinePerMember;

void write_census(JsonWriter& json, const Census& census) {
  json.members("node", census.node, "complete", census.is_complete, "count", census.count);
  census.label.empty() ? json.members("label", JsonWriter::Raw{"null"}) : json.members("label", census.label);
  json.members("classes", [&] {
    json.object([&] {
      for (size_t index = 0; index < census.class_names.size(); ++index)
        json.members(census.class_names[index], census.class_counts[index]);
    });
  });
  json.members("sizes", [&] {
    json.object([&] {
      for (const auto& [title, sizes] : census.sizes)
        json.members(title, json.nested("min", sizes.quantile(0), "median", sizes.quantile(0.5), "p99",
                                        sizes.quantile(0.99), "max", sizes.quantile(1)));
    });
  });
  json.members("gaps", [&] {
    json.object([&] {
      for (const auto& [field, gaps] : census.gaps) json.members(field, gaps.count);
    });
  });
  // A record that cannot be parsed is named only by its message, and so is one that was skipped.
  std::vector<std::string> broken;
  std::vector<std::string> reasons;
  for (const auto& [origin, reason] : census.reasons) {
    reasons.push_back(without_credentials(reason));
    broken.push_back(origin.empty() ? reasons.back() : without_credentials(origin));
  }
  for (const Problem& skipped : census.skipped_examples)
    broken.push_back(reasons.emplace_back(without_credentials(skipped.message)));
  json.members("broken_count", census.broken.count + census.skipped, "broken", broken, "reasons", reasons);
}

std::string classes_text(const Census& census) {
  std::vector<size_t> order(census.class_names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t index) { return census.class_counts[index]; });
  const auto total = static_cast<double>(std::reduce(census.class_counts.begin(), census.class_counts.end()));
  std::string text =
      fmt::format("\n{}, by {}:\n", count_of(std::ssize(order), "class", "classes"), census.label);
  for (size_t place = 0; place < order.size(); ++place) {
    const bool is_shown = place < kMostClassesShown / 2 || place + kMostClassesShown / 2 >= order.size();
    const int64_t count = census.class_counts[order[place]];
    if (is_shown)
      text += fmt::format("  {:>11} {:>5}  {}\n", format_count(count),
                          format_percent(static_cast<double>(count) / std::max(total, 1.0)),
                          census.class_names[order[place]]);
    if (!is_shown && place == kMostClassesShown / 2) text += "          ...\n";
  }
  return text;
}

}  // namespace

std::string to_json(const Inspection& inspection) {
  JsonWriter json(JsonWriter::Style::Readable);
  const auto groups = [&](const std::vector<Group>& all, bool only_near) {
    return [&, only_near] {
      json.array(
          [&] {
            for (const Group& group : all) {
              if (!only_near || !group.is_exact)
                json.list(group.samples, [&](SampleId sample) { json.value(inspection.origin_of(sample)); });
            }
          },
          kLines);
    };
  };
  json.object(
      [&] {
        json.members("version", 1);
        write_census(json, inspection.sides.front());
        json.members("duplicates", groups(inspection.duplicates, false), "near_duplicates",
                     groups(inspection.duplicates, true), "shared", groups(inspection.shared, false));
        if (inspection.sides.size() > 1)
          json.members("against",
                       [&] { json.object([&] { write_census(json, inspection.sides[1]); }, kLines); });
        json.members("findings", [&] {
          json.list(
              inspection.findings,
              [&](const Finding& finding) { json.value(without_credentials(finding.text)); }, kLines);
        });
      },
      kLines);
  json.end_line();
  return std::move(json.text);
}

std::string to_text(const Inspection& inspection) {
  std::string text;
  for (const Census& census : inspection.sides) {
    text += fmt::format("{} has {}{}.\n", census.node, count_of(census.count, "sample"),
                        census.is_complete ? "" : " so far");
    if (census.count > kMostCompared)
      text += fmt::format("Only the first {} were compared.\n", format_count(kMostCompared));
  }
  const Census& own = inspection.sides.front();
  if (!own.label.empty()) text += classes_text(own);
  if (!own.sizes.empty())
    text += fmt::format("\n  {:>11} {:>11} {:>11} {:>11}\n", "min", "median", "p99", "max");
  for (const auto& [title, sizes] : own.sizes) {
    text += ' ';
    for (const double share : {0.0, 0.5, 0.99, 1.0})
      text += fmt::format(" {:>11}", format_count(sizes.quantile(share)));
    text += "  " + title + '\n';
  }
  for (const Finding& finding : inspection.findings) {
    text += '\n' + finding.text + '\n';
    for (size_t place = 0; place < std::min(kMostShown + 1, finding.samples.size()); ++place) {
      const SampleId sample = finding.samples[place];
      const std::string reason = inspection.sides[sample.side].reason_for(sample.position);
      const std::string origin = inspection.origin_of(sample);
      text += (std::ranges::binary_search(finding.copies, place) ? "    = " : "  ") +
              (reason.empty()                             ? origin
               : reason.find(origin) != std::string::npos ? reason
                                                          : fmt::format("{}: {}", origin, reason)) +
              '\n';
    }
    if (finding.samples.size() > kMostShown + 1) text += "  ...\n";
  }
  return without_credentials(
      inspection.findings.empty() ? text + "\nNothing is broken, duplicated or missing.\n" : text);
}

}  // namespace headrace::inspect
