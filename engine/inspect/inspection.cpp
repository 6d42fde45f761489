#include "inspect/inspection.h"

#include <tbb/parallel_sort.h>

#include <algorithm>
#include <numeric>

#include "core/text.h"
#include "io/location.h"
#include "pipeline/upstream.h"

namespace headrace::inspect {
namespace {

constexpr int64_t kImbalance = 10;
constexpr size_t kMostNamed = 5;

// Both sides' samples are numbered in one row.
class Grouper {
 public:
  explicit Grouper(std::vector<Census>& sides) : own_(sides.front().hashes.size()) {
    for (Census& side : sides) {
      if (!side.likenesses.empty()) likenesses_.resize(hashes_.size());
      likenesses_.insert(likenesses_.end(), side.likenesses.begin(), side.likenesses.end());
      hashes_.insert(hashes_.end(), side.hashes.begin(), side.hashes.end());
      side.hashes = {};
      side.likenesses = {};
    }
    roots_.resize(hashes_.size());
    std::iota(roots_.begin(), roots_.end(), 0);
  }

  // The groups of more than one, in order, by their first.
  std::map<uint32_t, std::vector<uint32_t>> groups() {
    std::vector<std::pair<uint64_t, uint32_t>> sorted;
    sorted.reserve(hashes_.size());
    for (uint32_t number = 0; number < hashes_.size(); ++number) {
      if (hashes_[number] != 0) sorted.emplace_back(hashes_[number], number);
    }
    tbb::parallel_sort(sorted);
    for (size_t at = 1; at < sorted.size(); ++at) {
      if (sorted[at].first != sorted[at - 1].first) continue;
      join(sorted[at - 1].second, sorted[at].second);
      if (sorted[at].second < likenesses_.size()) likenesses_[sorted[at].second] = {};
    }
    sorted = {};
    find_alike(likenesses_, [this](size_t one, size_t other) { join(one, other); });
    std::map<uint32_t, std::vector<uint32_t>> groups;
    for (uint32_t number = 0; number < roots_.size(); ++number) {
      if (const uint32_t root = root_of(number); root != number)
        groups.try_emplace(root, 1, root).first->second.push_back(number);
    }
    return groups;
  }

  Group group_of(std::span<const uint32_t> numbers) const {
    Group group;
    for (const uint32_t number : numbers) {
      group.samples.push_back(number < own_ ? SampleId{0, number}
                                            : SampleId{1, static_cast<int64_t>(number - own_)});
      group.is_exact = group.is_exact && hashes_[number] == hashes_[numbers.front()];
    }
    return group;
  }

  size_t own() const { return own_; }

 private:
  uint32_t root_of(size_t number) {
    while (roots_[number] != number) number = roots_[number] = roots_[roots_[number]];
    return static_cast<uint32_t>(number);
  }

  void join(size_t one, size_t other) {
    const uint32_t first = root_of(one);
    const uint32_t second = root_of(other);
    roots_[std::max(first, second)] = std::min(first, second);
  }

  size_t own_;
  std::vector<uint64_t> hashes_;
  std::vector<Likeness> likenesses_;
  std::vector<uint32_t> roots_;
};

std::string listed(std::vector<std::string> names) {
  const size_t count = names.size();
  names.resize(std::min(count, kMostNamed));
  return join(names, ", ") +
         (count > kMostNamed
              ? fmt::format(" and {} more", format_count(static_cast<int64_t>(count - kMostNamed)))
              : "");
}

std::vector<SampleId> on_side(int side, std::span<const int64_t> positions) {
  std::vector<SampleId> samples;
  for (const int64_t position : positions) samples.push_back({side, position});
  return samples;
}

// A bare number would read as a count.
std::string title_of(const std::string& class_name) {
  return class_name.find_first_not_of("-0123456789") == std::string::npos ? "class " + class_name
                                                                          : class_name;
}

class Finder {
 public:
  explicit Finder(Inspection& inspection) : inspection_(inspection), own_(inspection.sides.front()) {}

  void find() {
    for (int side = 0; side < std::ssize(inspection_.sides); ++side) broken(side);
    shared();
    duplicates(true);
    duplicates(false);
    missing_classes();
    rare_classes();
    for (const auto& [field, gaps] : own_.gaps)
      flaw(fmt::format("{} is empty or NaN in {}.", field, count_of(gaps.count, "sample")), 0, gaps);
    if (own_.tiny.count * kImbalance < own_.count)
      flaw(fmt::format("{} under {} pixels wide or high.",
                       count_of(own_.tiny.count, "image is", "images are"), kTinySide),
           0, own_.tiny);
  }

 private:
  void flaw(std::string text, int side, const Positions& positions) {
    if (positions.count > 0)
      inspection_.findings.push_back(
          {std::move(text), on_side(side, positions.listed), on_side(side, positions.listed)});
  }

  void broken(int side) {
    const Census& census = inspection_.sides[side];
    flaw(fmt::format("{} of {} cannot be read.", count_of(census.broken.count, "sample"), census.node), side,
         census.broken);
    if (census.skipped_examples.empty()) return;
    inspection_.findings.push_back(
        {fmt::format("on_error: skip drops {} before {}. {}", count_of(census.skipped, "sample"), census.node,
                     census.skipped_examples.front().message)});
  }

  // The other side is usually the validation set, which should stay as it is.
  void shared() {
    Finding finding;
    int64_t others = 0;
    for (const Group& group : inspection_.shared) {
      finding.add(group);
      for (const SampleId sample : group.samples)
        sample.side == 0 ? finding.to_exclude.push_back(sample) : void(++others);
    }
    if (others == 0) return;
    finding.text = fmt::format("{} of {} also in {}, the same or nearly.", count_of(others, "sample"),
                               inspection_.sides[1].node + (others == 1 ? " is" : " are"), own_.node);
    inspection_.findings.push_back(std::move(finding));
  }

  void duplicates(bool exact) {
    Finding finding;
    int64_t groups = 0;
    int64_t conflicts = 0;
    for (const Group& group : inspection_.duplicates) {
      if (group.is_exact != exact) continue;
      ++groups;
      finding.add(group);
      const auto class_of = [&](SampleId sample) { return own_.classes[sample.position]; };
      const bool disagrees =
          std::ranges::adjacent_find(group.samples, std::not_equal_to(), class_of) != group.samples.end();
      conflicts += static_cast<int64_t>(disagrees);
      // Keeping one of those could keep the wrong label.
      finding.to_exclude.insert(finding.to_exclude.end(), group.samples.begin() + (disagrees ? 0 : 1),
                                group.samples.end());
    }
    if (groups == 0) return;
    finding.text = fmt::format(
        "{}, in {}.",
        count_of(std::ssize(finding.samples) - groups, exact ? "exact duplicate" : "near duplicate"),
        count_of(groups, "group"));
    if (conflicts > 0)
      finding.text += fmt::format(" In {}, the labels differ.",
                                  groups == 1 ? "it" : format_count(conflicts) + " of them");
    inspection_.findings.push_back(std::move(finding));
  }

  void missing_classes() {
    if (inspection_.sides.size() < 2 || own_.label.empty() || inspection_.sides[1].label.empty()) return;
    for (const int side : {0, 1}) {
      const Census& has = inspection_.sides[side];
      const Census& lacks = inspection_.sides[1 - side];
      std::set<std::string_view> present;
      for (size_t index = 0; index < lacks.class_names.size(); ++index) {
        if (lacks.class_counts[index] > 0) present.insert(lacks.class_names[index]);
      }
      const auto is_missing = [&](size_t index) {
        return has.class_counts[index] > 0 && !present.contains(has.class_names[index]);
      };
      add_classes(side, is_missing, [&](int64_t count, const std::string& names) {
        return fmt::format(
            "{} lacks {} of the {} in {}: {}.", lacks.node, format_count(count),
            count_of(std::ranges::count_if(has.class_counts, [](int64_t each) { return each > 0; }), "class",
                     "classes"),
            has.node, names);
      });
    }
  }

  void rare_classes() {
    if (own_.class_counts.empty()) return;
    const auto largest = std::ranges::max_element(own_.class_counts);
    add_classes(
        0, [&](size_t index) { return own_.class_counts[index] * kImbalance <= *largest; },
        [&](int64_t count, const std::string& names) {
          return fmt::format(
              "{} a tenth of {} ({}) or less: {}.", count_of(count, "class has", "classes have"),
              title_of(own_.class_names[largest - own_.class_counts.begin()]), format_count(*largest), names);
        });
  }

  void add_classes(int side, const std::function<bool(size_t)>& is_chosen,
                   const std::function<std::string(int64_t, const std::string&)>& sentence) {
    const Census& census = inspection_.sides[side];
    std::vector<size_t> chosen;
    for (size_t index = 0; index < census.class_names.size(); ++index) {
      if (is_chosen(index)) chosen.push_back(index);
    }
    if (chosen.empty()) return;
    std::ranges::stable_sort(chosen, {}, [&](size_t index) { return census.class_counts[index]; });
    Finding finding;
    std::vector<std::string> names;
    for (const size_t index : chosen) {
      names.push_back(fmt::format("{} ({})", title_of(census.class_names[index]),
                                  format_count(census.class_counts[index])));
      for (const int64_t position : census.class_members[index]) finding.samples.push_back({side, position});
    }
    finding.text = sentence(std::ssize(chosen), listed(std::move(names)));
    inspection_.findings.push_back(std::move(finding));
  }

  Inspection& inspection_;
  const Census& own_;
};

}  // namespace

std::string Inspection::origin_of(SampleId sample) const {
  return without_credentials(sides[sample.side].origins.name(sample.position));
}

void Finding::add(const Group& group) {
  for (size_t member = 1; member < group.samples.size(); ++member) copies.push_back(samples.size() + member);
  samples.insert(samples.end(), group.samples.begin(), group.samples.end());
}

Inspection inspect(const InspectionRequest& request, CensusProgress& progress, const std::stop_token& stop) {
  std::vector<const NodeSetup*> nodes{request.node};
  if (request.against != nullptr) nodes.push_back(request.against);
  if (request.against != nullptr && samples_of(*request.against).id == samples_of(*request.node).id)
    fail("both have the samples of {}, so they share everything. Give each a split or a source of its own.",
         samples_of(*request.node).id);
  int64_t expected = 0;
  for (const NodeSetup* node : nodes)
    expected = add_counts(expected, samples_of(*node).facts.count.value_or(kEndless));
  progress.expected = expected == kEndless ? 0 : expected;

  Inspection inspection;
  for (const NodeSetup* node : nodes)
    inspection.sides.push_back(take_census(*node, request.seed, request.label, progress, stop));
  Grouper grouper(inspection.sides);
  for (const auto& [first, numbers] : grouper.groups()) {
    const std::span own(numbers.begin(), std::ranges::lower_bound(numbers, grouper.own()));
    if (own.size() > 1) inspection.duplicates.push_back(grouper.group_of(own));
    if (!own.empty() && own.size() < numbers.size()) inspection.shared.push_back(grouper.group_of(numbers));
  }
  Finder(inspection).find();
  return inspection;
}

const NodeSetup& place_to_exclude(const NodeSetup& node) {
  const NodeSetup* place = &samples_of(node);
  while (place->is(NodeRole::Map)) place = &samples_of(*place->inputs.front());
  return *place;
}

std::string entry_for(const NodeSetup& node, const std::string& origin) {
  const std::string own_folder = node.parameters.directory() / "";
  std::string entry =
      origin.substr(!own_folder.empty() && origin.starts_with(own_folder) ? own_folder.size() : 0);
  if (!entry.starts_with('/') && !entry.starts_with("..") && !is_remote(entry)) return entry;
  // Elsewhere, the data's own folder is enough to tell it by, if there is only one.
  std::vector<std::string> folders;
  for (const NodeSetup* each : upstream_of(node))
    folders.insert(folders.end(), each->facts.source.path_prefixes.begin(),
                   each->facts.source.path_prefixes.end());
  if (folders.size() != 1 || folders.front().size() < 2 || !entry.starts_with(folders.front())) return entry;
  return entry.substr(folders.front().rfind('/', folders.front().size() - 2) + 1);
}

}  // namespace headrace::inspect
