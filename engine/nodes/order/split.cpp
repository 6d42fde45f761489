#include "nodes/order/split.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/text.h"
#include "nodes/common/common.h"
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

std::string_view without_folder(std::string_view text, const std::vector<std::string>& folders) {
  const auto folder = std::find_if(folders.begin(), folders.end(),
                                   [&](const std::string& each) { return text.starts_with(each); });
  return folder == folders.end() ? text : text.substr(folder->size());
}

// An integer hashes alike in every type, and as the position that it equals.
RandomKey hashed(RandomKey key, const Tensor& value, const std::vector<std::string>& folders) {
  visit_dtype(value.dtype(), [&](auto tag) {
    using T = typename decltype(tag)::type;
    for (const T& each : value.values<T>()) {
      if constexpr (std::is_same_v<T, BytesView>) {
        key = key.derive(without_folder(each.loaded().view(), folders));
      } else if constexpr (std::is_integral_v<T>) {
        key = key.derive(static_cast<uint64_t>(int64_t{each}));
      } else {
        key = key.derive(std::string_view(reinterpret_cast<const char*>(&each), sizeof each));
      }
    }
  });
  return key;
}

class SplitStream : public FilteringStream {
 public:
  explicit SplitStream(const StreamContext& context)
      : FilteringStream(context.input(), context.seek_index()),
        share_(share_of(context.parameters())),
        salt_(split_salt(context.parameters())),
        context_(context) {
    if (!context.parameters().has("key")) return;
    key_ = context.parameters().text("key");
    folders_ = folders_of_sources(context.node());
  }

  // An input with random access is the same in every epoch, so the list is made once.
  std::optional<RandomAccess> random_access() override {
    const auto all = input().random_access();
    if (!all || all->size > context_.run().memory_budget / kBudgetBytesPerListed) return std::nullopt;
    const auto list = [&] { return list_members(*all); };
    const auto members = context_.pass().item ? list() : context_.node().state->get<Members>("", list);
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
    constexpr int64_t kAtOnce = 256;
    auto members = std::make_shared<Members>();
    std::vector<int64_t> positions;
    for (int64_t first = 0; first < all.size; first += kAtOnce) {
      throw_if_cancelled();
      positions.resize(std::min(kAtOnce, all.size - first));
      std::iota(positions.begin(), positions.end(), first);
      const Chunk chunk = key_ ? all.fetch(positions) : Chunk();
      if (key_ && key_is_a_file(chunk)) return nullptr;
      for (const int64_t position : positions) {
        if (belongs(chunk, position - first, position)) members->positions.push_back(position);
      }
    }
    members->positions.shrink_to_fit();
    members->charge.set(members->positions.size() * sizeof(int64_t));
    return members;
  }

  bool key_is_a_file(const Chunk& chunk) const {
    const Tensor value = chunk.columns[field_named_by("key", *chunk.signature, *key_)].row(0);
    return value.dtype() == DType::Bytes && value.count() > 0 && value.values<BytesView>()[0].is_deferred();
  }

  bool belongs(const Chunk& chunk, int64_t row, int64_t position) const {
    const RandomKey hash =
        key_ ? hashed(salt_, chunk.columns[field_named_by("key", *chunk.signature, *key_)].row(row), folders_)
             : salt_.derive(static_cast<uint64_t>(position));
    const double place = static_cast<double>(hash.bits() >> 11) * 0x1p-53;
    return place >= share_.from && place < share_.to;
  }

  void keep_from(const Chunk& chunk, int64_t position, ChunkQueue& kept) override {
    if (stands_for_many(chunk) || (chunk.failed() && key_))
      return kept.push(chunk);  // its part is unknown, so every part reports it
    if (key_) field_named_by("key", *chunk.signature, *key_);
    for (int64_t row = 0; row < chunk.size; ++row) {
      try {
        if (belongs(chunk, row, position + row)) picker_.add(chunk, row);
      } catch (const Error& error) {
        kept.push(picker_.take());
        kept.push(chunk.failure_of(row, error.problem));
      }
    }
    kept.push(picker_.take());
  }

  Share share_;
  RandomKey salt_;
  StreamContext context_;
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
    int64_t seed;
    Share share;
  };
  const Parameters& parameters = node.parameters;
  const Part own{node.id, parameters.text("part"), parameters.has("key") ? parameters.text("key") : "",
                 parameters.integer("seed"), share};
  const auto others = node.inputs.front()->effective().state->get<std::vector<Part>>();
  for (const Part& other : *others) {
    constexpr double kRounding = 1e-12;
    const bool overlap =
        std::min(share.to, other.share.to) - std::max(share.from, other.share.from) > kRounding;
    const char* differing = own.key != other.key     ? "key"
                            : own.seed != other.seed ? "seed"
                            : overlap                ? "fractions"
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

void describe(const NodeSetup& node, NodeFacts& facts) {
  const Parameters& parameters = node.parameters;
  warn_of_uneven_ranks(facts, "it drops elements");
  if (facts.count != kEndless) facts.count.reset();
  facts.access = std::min(facts.access, Access::Unknown);  // its list of positions may not fit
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

FieldNames fields_read(const NodeSetup& node, const FieldSet& /*unread*/) {
  return field_in_parameter(node, "key");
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
                         {.name = "seed",
                          .type = ParameterType::Integer,
                          .help = "Another number gives another split. The pipeline's seed has no effect.",
                          .default_value = "0"}},
          .traits = {NodeRole::Subset, ElementFlow::DependsOnData, Failures::MayBeOvertaken, Randomness::None,
                     UserCode::None, InputAccess::Kept, InputMemory::HostOnly, fields_read, holds_one_chunk,
                     kNoFiles},
          .describe = describe,
          .open = open_stream<SplitStream>};
}

}  // namespace headrace
