#include "nodes/order/split.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/text.h"
#include "nodes/common/common.h"
#include "nodes/order/field_scan.h"
#include "pipeline/document/literal.h"
#include "pipeline/training_warnings.h"
#include "pipeline/upstream.h"
#include "runtime/resume/filtering_stream.h"
#include "runtime/streams/failures.h"
#include "runtime/streams/row_picker.h"

namespace headrace {

Share share_of(const Parameters& parameters) {
  const Value& written = parameters.value("fractions");
  if (written.entries.empty())
    fail_parameter("fractions", "name each part's share, as in {train: 0.9, validation: 0.1}.");
  std::map<std::string, double> shares;
  double total = 0;
  bool whole_numbers = true;
  for (const Value::Entry& entry : written.entries) {
    const std::string& text = entry.value.text;
    const double share =
        parse_number(text.ends_with('%') ? text.substr(0, text.size() - 1) : text).value_or(-1);
    if (!(share >= 0 && std::isfinite(share)))
      fail_parameter("fractions", fmt::format("the share of {} must be a number such as 0.1, not {}.",
                                              entry.key, to_flow_yaml(entry.value)));
    shares[entry.key] = share;
    whole_numbers = whole_numbers && share == std::floor(share) && !text.ends_with('%');
  }
  for (const auto& [name, share] : shares) total += share;
  const auto near = [&](double sum) {
    return std::abs(total / sum - 1) < 0.011;
  };  // three times 0.33 will do
  if (total == 0 || !(whole_numbers || near(1) || near(100)))
    fail_parameter("fractions",
                   fmt::format("the shares add up to {:g}, not {}. Give what is left to another part.", total,
                               total > 2 ? 100 : 1));
  const std::string& part = parameters.text("part");
  double before = 0;
  for (const auto& [name, share] : shares) {
    if (name == part) return {before / total, (before + share) / total};
    before += share;
  }
  fail_parameter("part",
                 fmt::format("fractions has no part {}. {}", part, suggest_name(part, written.keys())));
}

RandomKey split_salt(const Parameters& parameters) {
  return RandomKey(parameters.integer("seed")).derive("split");
}

namespace {

// A list of the part's positions may take an eighth of the budget.
constexpr int64_t kBudgetBytesPerListed = 8 * sizeof(int64_t);

// The folders that sources upstream put before the names of their files, longest first. They are no part of a
// key, so that a split does not depend on where the data lies or how its path is spelt.
std::vector<std::string> folders_of_sources(const NodeSetup& node) {
  std::vector<std::string> folders;
  for (const NodeSetup* source : upstream_of(node))
    std::ranges::copy(source->facts.source.path_prefixes, std::back_inserter(folders));
  for (std::string& folder : folders) {
    if (!folder.empty() && !folder.ends_with('/')) folder += '/';
  }
  std::sort(folders.begin(), folders.end(),
            [](const std::string& a, const std::string& b) { return a.size() > b.size(); });
  return folders;
}

struct Hashed {
  uint64_t hash;
  int64_t position;
};

// Tells of a hash whether the middle of its group would lie at or past `share`, were the stratum sorted.
auto reaches(double share, std::vector<Hashed>& stratum) {
  const auto size = static_cast<double>(stratum.size());
  const auto cut = stratum.begin() + static_cast<ptrdiff_t>(std::min(share * size, size - 1));
  std::ranges::nth_element(stratum, cut, {}, &Hashed::hash);
  const uint64_t hash = cut->hash;
  const auto alike = [&](auto first, auto end) {
    return std::ranges::count(first, end, hash, &Hashed::hash);
  };
  const int64_t ends = 2 * (cut - stratum.begin()) - alike(stratum.begin(), cut) + alike(cut, stratum.end());
  const bool is_past = static_cast<double>(ends) / (2 * size) >= share;
  return [=](uint64_t other) { return other == hash ? is_past : other > hash; };
}

// Which positions are in the part. Within each stratum, the groups of elements with one key are taken in the
// order of their hashes, and that is cut by the shares.
std::vector<bool> stratified(const StreamContext& context) {
  constexpr size_t kNodeBytes = 64;  // of a map
  const Parameters& parameters = context.parameters();
  const RandomKey salt = split_salt(parameters);
  const std::vector<std::string> folders = folders_of_sources(context.node());
  std::unordered_map<uint64_t, std::vector<Hashed>> strata;
  std::unordered_map<uint64_t, uint64_t> first_stratum;  // by key, so that a group is in only one
  int64_t count = 0;
  MemoryCharge charge;
  scan_input(context, context.pass().frozen(), [&](const Chunk& chunk) {
    const auto hashes = [&](const char* parameter) {
      return hashes_of(chunk.columns[field_named_by(parameter, *chunk.signature, parameters.text(parameter))],
                       salt, folders);
    };
    const std::vector<uint64_t> values = hashes("stratify");
    const std::vector<uint64_t> keys = parameters.has("key") ? hashes("key") : std::vector<uint64_t>();
    for (int64_t row = 0; row < chunk.size; ++row, ++count) {
      if (keys.empty()) {
        strata[values[row]].push_back({salt.derive(static_cast<uint64_t>(count)).bits(), count});
      } else {
        strata[first_stratum.try_emplace(keys[row], values[row]).first->second].push_back({keys[row], count});
      }
    }
    charge.set(count * sizeof(Hashed) * 3 / 2 + (strata.size() + first_stratum.size()) * kNodeBytes);
  });
  const Share share = share_of(parameters);
  std::vector<bool> members(count);
  for (auto& [value, stratum] : strata) {
    throw_if_cancelled();
    const auto has_begun = reaches(share.from, stratum);
    const auto has_ended = reaches(share.to, stratum);
    for (const auto [hash, position] : stratum) members[position] = has_begun(hash) && !has_ended(hash);
  }
  return members;
}

class SplitStream : public FilteringStream {
 public:
  explicit SplitStream(const StreamContext& context)
      : FilteringStream(context.input(), context.seek_index()),
        share_(share_of(context.parameters())),
        salt_(split_salt(context.parameters())),
        context_(context) {
    if (context.parameters().has("stratify")) {
      const auto choose = [&] { return std::make_shared<std::vector<bool>>(stratified(context)); };
      chosen_ = context.pass().item ? choose() : context.node().state->get<std::vector<bool>>("", choose);
    }
    if (chosen_ || !context.parameters().has("key")) return;
    key_ = context.parameters().text("key");
    folders_ = folders_of_sources(context.node());
  }

  // The list is made once, unless the input's order changes.
  std::optional<RandomAccess> random_access() override {
    const auto all = input().random_access();
    if (!all || all->size > context_.run().memory_budget / kBudgetBytesPerListed) return std::nullopt;
    const auto list = [&] { return list_members(*all); };
    const bool changes = context_.pass().item || !context_.node().inputs.front()->facts.reshuffled_by.empty();
    const auto members = changes ? list() : context_.node().state->get<Members>("", list);
    if (!members) return std::nullopt;
    return all->remapped(std::ssize(members->positions),
                         [members](int64_t position) { return members->positions[position]; });
  }

 private:
  struct Members {
    std::vector<int64_t> positions;
    MemoryCharge charge;
  };

  // Returns null if the key is a file's contents, as reading those may fail.
  std::shared_ptr<Members> list_members(const RandomAccess& all) {
    auto members = std::make_shared<Members>();
    bool has_files = key_ && all.size > 0 && key_is_a_file(all.fetch(std::vector<int64_t>{0}));
    if (has_files) return nullptr;
    const auto add = [&](const Chunk& chunk, int64_t first) {
      has_files = has_files || (key_ && key_is_a_file(chunk));
      if (!has_files)
        for_each_member(chunk, first, [&](int64_t row) { members->positions.push_back(first + row); });
    };
    key_ ? all.scan({*key_}, add) : add({.size = all.size}, 0);
    if (has_files) return nullptr;
    members->positions.shrink_to_fit();
    members->charge.set(members->positions.size() * sizeof(int64_t));
    return members;
  }

  const Column& keys_in(const Chunk& chunk) const {
    return chunk.columns[field_named_by("key", *chunk.signature, *key_)];
  }

  bool key_is_a_file(const Chunk& chunk) const {
    const auto has_a_file = [](const Tensor& values) {
      return values.dtype() == DType::Bytes &&
             std::ranges::any_of(values.values<BytesView>(), &BytesView::is_deferred);
    };
    return std::ranges::any_of(keys_in(chunk).tensors(), has_a_file);
  }

  // Calls `visit` with each row that is in the part.
  template <typename Visit>
  void for_each_member(const Chunk& chunk, int64_t first, Visit visit) const {
    const std::vector<uint64_t> keys =
        key_ ? hashes_of(keys_in(chunk), salt_, folders_) : std::vector<uint64_t>();
    for (int64_t row = 0; row < chunk.size; ++row) {
      if (row % kMaxChunkElements == 0) throw_if_cancelled();
      if (chosen_ ? is_chosen(first + row)
                  : is_in_share(key_ ? keys[row] : salt_.derive(static_cast<uint64_t>(first + row)).bits()))
        visit(row);
    }
  }

  bool is_chosen(int64_t position) const {
    if (position >= std::ssize(*chosen_))
      fail_as("data-changed", "its input has grown since its strata were counted.");
    return (*chosen_)[position];
  }

  bool is_in_share(uint64_t hash) const {
    const double place = static_cast<double>(hash >> 11) * 0x1p-53;
    return place >= share_.from && place < share_.to;
  }

  void keep_from(const Chunk& chunk, int64_t position, ChunkQueue& kept) override {
    if (stands_for_many(chunk) || (chunk.failed() && key_))
      return kept.push(chunk);  // its part is unknown, so every part reports it
    // Where one element can fail, they go one at a time.
    const bool may_fail =
        key_ ? key_is_a_file(chunk) : chosen_ && position + chunk.size > std::ssize(*chosen_);
    const int64_t step = may_fail ? 1 : chunk.size;
    for (int64_t first = 0; first < chunk.size; first += step) {
      try {
        for_each_member(may_fail ? chunk.slice(first, 1) : chunk, position + first,
                        [&](int64_t row) { picker_.add(chunk, first + row); });
      } catch (const Error& error) {
        kept.push(picker_.take());
        kept.push(chunk.failure_of(first, error.problem));
      }
    }
    kept.push(picker_.take());
  }

  Share share_;
  RandomKey salt_;
  StreamContext context_;
  std::shared_ptr<const std::vector<bool>> chosen_;  // by position, if it is stratified
  std::optional<std::string> key_;
  std::vector<std::string> folders_;
  RowPicker picker_;
};

// Each part of a split is a node of its own, so their settings can drift apart.
void warn_if_parts_overlap(const NodeSetup& node, Share share, NodeFacts& facts) {
  struct Part {
    std::string node;
    std::string name;
    std::string key;
    std::string stratify;
    int64_t seed;
    Share share;
  };
  const Parameters& parameters = node.parameters;
  const Part own{node.id,
                 parameters.text("part"),
                 parameters.has("key") ? parameters.text("key") : "",
                 parameters.has("stratify") ? parameters.text("stratify") : "",
                 parameters.integer("seed"),
                 share};
  const auto others = node.inputs.front()->effective().state->get<std::vector<Part>>();
  for (const Part& other : *others) {
    constexpr double kRounding = 1e-12;
    const bool overlap =
        std::min(share.to, other.share.to) - std::max(share.from, other.share.from) > kRounding;
    const char* differing = own.key != other.key             ? "key"
                            : own.stratify != other.stratify ? "stratify"
                            : own.seed != other.seed         ? "seed"
                            : overlap                        ? "fractions"
                                                             : nullptr;
    if (own.name == other.name || differing == nullptr) continue;
    facts.warnings.push_back({.message = fmt::format("some elements are both in its part {} and in the part "
                                                     "{} of {}. Give the two nodes the same {}.",
                                                     own.name, other.name, other.node, differing),
                              .parameter = differing,
                              .code = "parts-overlap"});
    break;
  }
  others->push_back(own);
}

void describe_split(const NodeSetup& node, NodeFacts& facts) {
  const Parameters& parameters = node.parameters;
  warn_of_uneven_ranks(facts, "it drops elements");
  if (facts.count != kEndless) facts.count.reset();
  facts.access = std::min(facts.access, Access::Unknown);  // its list of positions may not fit
  if (parameters.has("stratify")) {
    if (!facts.moved_by.empty())
      fail_parameter(
          "stratify",
          fmt::format("it counts each value's elements once, so it must come before {}.", facts.moved_by));
    if (facts.count == kEndless)
      fail_parameter("stratify", "it cannot count an input that never ends. Split before the repeat.");
    if (facts.signature) field_named_by("stratify", *facts.signature, parameters.text("stratify"));
  }
  // A data set's positions have no key, and its items that are skipped have no position.
  if (facts.dataset != nullptr &&
      (parameters.has("stratify") ? skips_errors(*facts.dataset)
                                  : parameters.has("key") || parameters.need_item()))
    facts.dataset = nullptr;
  if (!parameters.has("key") && !parameters.item_fields().contains("key") && !facts.moved_by.empty()) {
    fail(
        "after {0} an element has no one position, so it would move between the parts. Split before {0}, or "
        "name a field as the key.",
        facts.moved_by);
  }
  if (parameters.need_item()) return;
  if (parameters.has("key") && facts.signature)
    field_named_by("key", *facts.signature, parameters.text("key"));
  const Share share = share_of(parameters);
  warn_if_parts_overlap(node, share, facts);
  facts.summary = fmt::format("{} · {}", parameters.text("part"), format_percent(share.to - share.from));
}

FieldNames fields_read_by_split(const NodeSetup& node, const FieldSet& /*unread*/) {
  return fields_in_parameters(node, {"key", "stratify"});
}

}  // namespace

NodeDescriptor split_node() {
  return {.type = "split",
          .title = "Split",
          .help =
              "Keeps one part of the data, chosen by a hash, so that no epoch, rank or run moves an element "
              "to another.",
          .parameters = {input_parameter(),
                         {.name = "fractions",
                          .type = ParameterType::ByName,
                          .help = "Each part's name and share. The parts' real sizes come close to these.",
                          .starter = "{train: 0.9, validation: 0.1}"},
                         {.name = "part", .help = "The part to keep.", .starter = "train"},
                         {.name = "key",
                          .help = "The field to hash. Elements with the same value stay together, and stay "
                                  "put when data is added.",
                          .when_absent = "the position"},
                         {.name = "stratify",
                          .help = "A field, such as the label, whose every value keeps the shares. The input "
                                  "is read once more to count them.",
                          .when_absent = "none"},
                         {.name = "seed",
                          .type = ParameterType::Integer,
                          .help = "Another number gives another split. The pipeline's seed has no effect.",
                          .default_value = "0"}},
          .traits = {NodeRole::Subset, ElementFlow::DependsOnData, Failures::MayBeOvertaken, Randomness::None,
                     UserCode::None, InputAccess::Kept, InputMemory::HostOnly, fields_read_by_split,
                     holds_one_chunk, kNoFiles},
          .describe = describe_split,
          .open = open_stream<SplitStream>,
          .moves_positions = true};
}

}  // namespace headrace
