#include "inspect/census.h"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cmath>

#include "inspect/field_hints.h"
#include "inspect/file_finder.h"
#include "pipeline/upstream.h"
#include "runtime/host/machine.h"
#include "runtime/streams/loading_stream.h"

namespace headrace::inspect {
namespace {

constexpr int64_t kSmallSizes = 1 << 16;
constexpr size_t kMembersListed = 1000;
// A task is one file or a slice of a table, and a round is what is measured side by side.
constexpr int64_t kRowsInATask = 2048;
constexpr size_t kBytesInATask = 256 << 10;
constexpr size_t kTasksForEachCore = 64;
constexpr size_t kBytesInARound = 64 << 20;

class CensusTaker {
 public:
  CensusTaker(const NodeSetup& node, const std::string& label, CensusProgress& progress)
      : node_(node),
        label_(label),
        progress_(progress),
        arena_(node.options->threads > 0 ? node.options->threads : default_threads(1)) {
    census.node = node.id;
  }

  void add(const Chunk& chunk) {
    if (chunk.failed()) return queue(chunk);
    if (chunk.signature != signature_ && (!signature_ || *signature_ != *chunk.signature)) adopt(chunk);
    const bool has_files = std::ranges::count_if(roles_->roles, [](auto role) {
                             return role == FieldRoles::Role::File || role == FieldRoles::Role::Path;
                           }) > 0;
    const auto by_size = static_cast<int64_t>(kBytesInATask * chunk.size / (chunk.byte_size() + 1));
    for (int64_t first = 0, rows = 0; first < chunk.size; first += rows) {
      const bool fetches = loader_.overlaps(chunk);
      rows = std::min(chunk.size - first, fetches     ? loader_.group()
                                          : has_files ? 1
                                                      : std::clamp<int64_t>(by_size, 1, kRowsInATask));
      const Chunk part = chunk.slice(first, rows);
      for (const Chunk& each : fetches ? loader_.load(part) : std::vector{part}) queue(each);
    }
  }

  void finish_round() {
    std::vector<Measures> measured(round_.size());
    const WorkContext work = current_work();
    arena_.execute([&] {
      tbb::parallel_for(
          tbb::blocked_range<size_t>(0, round_.size(), 1),
          [&](const auto& tasks) {
            const WorkScope scope(work);
            throw_if_cancelled();
            const Chunk& chunk = round_[tasks.begin()];
            measured[tasks.begin()] = chunk.failed()
                                          ? Measures{.hashes = {0}, .broken = {{0, chunk.error->message}}}
                                          : measure(chunk, *roles_);
          },
          tbb::simple_partitioner());
    });
    for (size_t task = 0; task < round_.size(); ++task) count(round_[task], measured[task]);
    round_.clear();
    round_bytes_ = 0;
  }

  Census census;

 private:
  void adopt(const Chunk& chunk) {
    finish_round();
    signature_ = chunk.signature;
    const bool lists_files = std::ranges::any_of(upstream_of(node_), [&](const NodeSetup* each) {
      return !each->facts.source.path_prefixes.empty() && each->facts.signature &&
             *each->facts.signature == *signature_;
    });
    roles_.emplace(chunk, label_, lists_files ? std::optional(node_.parameters.directory()) : std::nullopt);
    if (roles_->label < 0 || has_too_many_classes_ || !census.label.empty()) return;
    census.label = (*signature_)[roles_->label].name;
    const std::vector<std::string> names = class_names_of(node_, census.label);
    for (int64_t value = 0; value < std::ssize(names); ++value) {
      if (!names[value].empty()) by_number_[value] = new_class(names[value]);
    }
  }

  void queue(const Chunk& chunk) {
    round_.push_back(chunk);
    round_bytes_ += chunk.byte_size();
    if (round_.size() >= kTasksForEachCore * arena_.max_concurrency() || round_bytes_ >= kBytesInARound)
      finish_round();
  }

  void count(const Chunk& chunk, const Measures& found) {
    const int64_t first = census.count;
    census.count += chunk.size;
    progress_.samples += chunk.size;
    for (const auto& [title, sizes] : found.sizes) {
      Distribution& distribution = census.sizes[title];
      for (const int64_t size : sizes) distribution.add(size);
    }
    for (const auto& [field, rows] : found.gaps) {
      Positions& gaps = census.gaps[field];
      for (const int64_t row : rows) gaps.add(first + row);
    }
    for (const int64_t row : found.tiny) census.tiny.add(first + row);
    for (const auto& [row, reason] : found.broken) {
      census.broken.add(first + row);
      if (census.reasons.size() < kMostListed) census.reasons.emplace_back(chunk.origins.name(row), reason);
    }
    const bool is_compared = census.count <= kMostCompared;
    for (int64_t row = 0; row < chunk.size; ++row) {
      const int32_t its_class = count_classes(chunk, row, first + row);
      if (is_compared) census.classes.push_back(its_class);
    }
    census.origins.append(chunk.origins, 0, chunk.size);
    if (!is_compared) return;
    census.hashes.insert(census.hashes.end(), found.hashes.begin(), found.hashes.end());
    if (found.likenesses.empty()) return;
    census.likenesses.resize(first);
    census.likenesses.insert(census.likenesses.end(), found.likenesses.begin(), found.likenesses.end());
  }

  // Returns the sample's class, if it has just one.
  int32_t count_classes(const Chunk& chunk, int64_t row, int64_t position) {
    if (chunk.failed() || roles_->label < 0 || has_too_many_classes_) return Census::kNoClass;
    const DType dtype = (*chunk.signature)[roles_->label].type.dtype;
    const std::span<const std::byte> labels = values_of(chunk.columns[roles_->label], row);
    int32_t found = Census::kNoClass;
    for (size_t at = 0; at < labels.size(); at += size_of(dtype)) {
      found = class_of(dtype, labels.subspan(at));
      ++census.class_counts[found];
      std::vector<int64_t>& members = census.class_members[found];
      if (members.size() < kMembersListed && (members.empty() || members.back() != position))
        members.push_back(position);
    }
    if (census.class_names.size() > kMostClasses) {
      has_too_many_classes_ = true;
      census.label.clear();
      census.class_names = {};
      census.class_counts = {};
      census.class_members = {};
      std::ranges::fill(census.classes, Census::kNoClass);
    }
    return labels.size() == size_of(dtype) && !has_too_many_classes_ ? found : Census::kNoClass;
  }

  int32_t class_of(DType dtype, std::span<const std::byte> value) {
    if (dtype == DType::Bytes) {
      const std::string_view name = text_of(value).identity();
      const auto known = by_name_.find(name);
      return known != by_name_.end() ? known->second
                                     : by_name_[std::string(name)] = new_class(std::string(name));
    }
    const double number = number_at(dtype, value.data());
    if (std::isnan(number)) return class_of(DType::Bytes, std::as_bytes(std::span(&kNothing, 1)));
    const auto known = by_number_.find(number);
    return known != by_number_.end() ? known->second
                                     : by_number_[number] = new_class(fmt::format("{}", number));
  }

  int32_t new_class(std::string name) {
    census.class_names.push_back(std::move(name));
    census.class_counts.push_back(0);
    census.class_members.emplace_back();
    return static_cast<int32_t>(census.class_names.size()) - 1;
  }

  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  static inline const BytesView kNothing{};

  const NodeSetup& node_;
  const std::string& label_;
  CensusProgress& progress_;
  tbb::task_arena arena_;
  SignaturePtr signature_;
  std::optional<FieldRoles> roles_;
  FileLoader loader_;
  std::vector<Chunk> round_;
  size_t round_bytes_ = 0;
  std::unordered_map<double, int32_t> by_number_;
  std::unordered_map<std::string, int32_t, TextHash, std::equal_to<>> by_name_;
  bool has_too_many_classes_ = false;
};

}  // namespace

void Distribution::add(int64_t size) {
  if (size >= kSmallSizes) {
    ++large_[size];
    return;
  }
  if (size >= std::ssize(small_)) small_.resize(size + 1);
  ++small_[size];
}

std::vector<std::pair<int64_t, int64_t>> Distribution::counts() const {
  std::vector<std::pair<int64_t, int64_t>> counts;
  for (int64_t size = 0; size < std::ssize(small_); ++size) {
    if (small_[size] > 0) counts.emplace_back(size, small_[size]);
  }
  counts.insert(counts.end(), large_.begin(), large_.end());
  return counts;
}

int64_t Distribution::quantile(double share) const {
  const auto all = counts();
  int64_t total = 0;
  for (const auto& [size, count] : all) total += count;
  auto before = static_cast<int64_t>(share * static_cast<double>(total - 1));
  for (const auto& [size, count] : all) {
    if (before < count) return size;
    before -= count;
  }
  return 0;
}

std::string Census::reason_for(int64_t position) const {
  const auto found = std::ranges::lower_bound(broken.listed, position);
  return found != broken.listed.end() && *found == position ? reasons[found - broken.listed.begin()].second
                                                            : "";
}

void Positions::add(int64_t position) {
  ++count;
  if (listed.size() < kMostListed) listed.push_back(position);
}

Census take_census(const NodeSetup& output, uint64_t seed, const std::string& label, CensusProgress& progress,
                   const std::stop_token& stop) {
  const NodeSetup& node = samples_of(output);
  const FileFinder finder(node, output);
  NodeReader reader(node, {.seed = seed});
  if (reader.count() == kEndless)
    throw Error(Problem{.message = "its elements never end. Inspect a take after it.", .node = node.id});
  CensusTaker taker(reader.node(), label, progress);
  try {
    reader.read(
        Selection::everything(),
        [&](const Chunk& chunk, int64_t /*position*/) {
          for (const Chunk& part : finder.with_files(chunk)) taker.add(part);
          return true;
        },
        stop, [&] { taker.finish_round(); });
    taker.census.is_complete = true;
  } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): the census says that it is incomplete
  }
  const Report report = reader.report();
  taker.census.skipped += report.skipped_count();
  taker.census.skipped_examples = report.skipped;
  return std::move(taker.census);
}

}  // namespace headrace::inspect
