#include "function/tokens/models.h"

#include <algorithm>
#include <bit>
#include <queue>

#include "core/characters.h"
#include "core/work.h"
#include "function/ops/text.h"

namespace headrace::fn::tokens {
namespace {

class WordPiece final : public Model {
 public:
  explicit WordPiece(const Part& part)
      : Model(part),
        unknown_(required_id(part.text("unk_token"))),
        prefix_(part.text("continuing_subword_prefix")),
        most_characters_(part.json["max_input_chars_per_word"]) {}

  int32_t* encode(std::string_view word, int32_t* const out) const override {
    int32_t* next = out;
    std::string rest(word);
    const bool is_too_long = std::ranges::count_if(word, starts_character) > most_characters_;
    for (size_t skipped = 0; rest.size() > skipped; skipped = prefix_.size()) {
      size_t length = is_too_long ? 0 : rest.size();
      while (length > skipped &&
             (!starts_character(rest[length]) || (*next = id_of({rest.data(), length})) < 0))
        --length;
      if (length <= skipped) {
        *out = unknown_;
        return out + 1;
      }
      ++next;
      rest.replace(0, length, prefix_);
    }
    return next;
  }

  std::string text_of(std::string_view token) const override {
    return token.starts_with(prefix_) ? std::string(token.substr(prefix_.size())) : ' ' + std::string(token);
  }

 private:
  int32_t unknown_;
  std::string_view prefix_;
  int64_t most_characters_;
};

class BytePairs final : public Model {
 public:
  explicit BytePairs(const Part& part) : Model(part), prefers_whole_words_(part.flag("ignore_merges")) {
    for (const char* key : {"continuing_subword_prefix", "end_of_word_suffix"}) {
      if (!part.text(key).empty()) part.refuse(key);
    }
    if (part.has("dropout") && double{part.json["dropout"]} > 0) part.refuse("dropout");
    // The file spells each byte as a printable character.
    for (int byte = 0, spare = 256; byte < 256; ++byte) {
      const bool is_printable = (byte > ' ' && byte <= '~') || (byte > 0xA0 && byte != 0xAD);
      append_character(spellings_[byte], is_printable ? byte : spare++);
      byte_ids_[byte] = id_of(spellings_[byte]);
      if (byte_ids_[byte] >= 0) continue;
      if (part.flag("byte_fallback") || part.flag("fuse_unk")) part.refuse("bytes that it has no token for");
      if (part.has("unk_token")) byte_ids_[byte] = required_id(part.text("unk_token"));
    }
    read_merges(part.json["merges"]);
    for (size_t pair = 0; pair < first_merges_.size(); ++pair) {
      const Merge merge = merge_of(byte_ids_[pair >> 8], byte_ids_[pair & 255]);
      first_merges_[pair] = {merge.rank, merge.id};
    }
  }

  int32_t* encode(std::string_view word, int32_t* out) const override {
    if (prefers_whole_words_) {
      std::string spelt;
      for (const uint8_t byte : word) spelt += spellings_[byte];
      *out = id_of(spelt);
      if (*out >= 0) return out + 1;
    }
    thread_local std::vector<Symbol> symbols;
    symbols.clear();
    for (size_t pair = 0; const uint8_t byte : word) {
      if (byte_ids_[byte] < 0) continue;
      const auto place = static_cast<int32_t>(symbols.size());
      pair = (pair & 255) << 8 | byte;
      if (place > 0) std::tie(symbols.back().rank, symbols.back().merged) = first_merges_[pair];
      symbols.push_back({byte_ids_[byte], place - 1, place + 1});
    }
    merge_all(symbols);
    for (size_t place = 0; place < symbols.size(); place = symbols[place].next) *out++ = symbols[place].id;
    return out;
  }

  std::string text_of(std::string_view token) const override {
    std::string text;
    while (!token.empty()) {
      const auto* byte =
          std::ranges::find_if(spellings_, [&](const std::string& each) { return token.starts_with(each); });
      if (byte == spellings_.end()) return text.append(token);
      text += static_cast<char>(byte - spellings_.begin());
      token.remove_prefix(byte->size());
    }
    return text;
  }

 private:
  static constexpr int32_t kNever = INT32_MAX;
  // Up to this length, looking through a word for its best pair is quicker than a heap.
  static constexpr int32_t kShortWord = 48;

  struct Merge {
    uint64_t pair = UINT64_MAX;
    int32_t rank = kNever;
    int32_t id = 0;
  };
  struct Symbol {
    int32_t id;
    int32_t previous;
    int32_t next;
    int32_t rank = kNever;  // of its merge with the next
    int32_t merged = 0;
  };

  static uint64_t pair_of(uint32_t left, uint32_t right) { return uint64_t{left} << 32 | right; }
  static size_t hash_of(uint64_t pair) { return pair * 0x9E3779B97F4A7C15 >> 32; }
  size_t slot_of(uint64_t pair) const {
    size_t slot = hash_of(pair);
    while (merges_[slot &= merges_.size() - 1].pair != pair && merges_[slot].rank != kNever) ++slot;
    return slot;
  }

  Merge merge_of(uint32_t left, uint32_t right) const {
    const uint64_t pair = pair_of(left, right);
    return may_merge_[hash_of(pair) & (may_merge_.size() - 1)] ? merges_[slot_of(pair)] : Merge();
  }

  void read_merges(simdjson::dom::array merges) {
    merges_.resize(std::bit_ceil(2 * static_cast<size_t>(std::distance(merges.begin(), merges.end())) + 1));
    may_merge_.resize(4 * merges_.size());
    int32_t rank = 0;
    std::string joined;
    for (const simdjson::dom::element merge : merges) {
      std::string_view left = merge.is_array() ? merge.at(0).get_string() : merge.get_string();
      const std::string_view right =
          merge.is_array() ? merge.at(1).get_string().value() : left.substr(left.find(' ') + 1);
      if (!merge.is_array()) left = left.substr(0, left.find(' '));
      const uint64_t pair = pair_of(required_id(left), required_id(right));
      may_merge_[hash_of(pair) & (may_merge_.size() - 1)] = true;
      merges_[slot_of(pair)] = {pair, rank++, required_id(joined.assign(left).append(right))};
    }
  }

  void merge_all(std::span<Symbol> symbols) const {
    const auto count = static_cast<int32_t>(symbols.size());
    using Candidate = std::pair<int32_t, int32_t>;  // a rank and a place
    std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> candidates;
    const auto look_up = [&](int32_t place) {
      Symbol& symbol = symbols[place];
      const Merge merge = symbol.next == count ? Merge() : merge_of(symbol.id, symbols[symbol.next].id);
      symbol.rank = merge.rank;
      symbol.merged = merge.id;
      if (count > kShortWord && merge.rank != kNever) candidates.emplace(merge.rank, place);
    };
    const auto best = [&]() -> int32_t {
      if (count <= kShortWord) {
        int64_t least = INT64_MAX;
        for (int32_t place = 0; place < count; ++place)
          least = std::min(least, int64_t{symbols[place].rank} << 32 | place);
        return static_cast<int32_t>(least);
      }
      throw_if_cancelled();
      while (!candidates.empty() && symbols[candidates.top().second].rank != candidates.top().first)
        candidates.pop();
      return candidates.empty() ? 0 : candidates.top().second;
    };
    for (int32_t place = 0; count > kShortWord && place < count; ++place) look_up(place);
    for (int32_t place = 0; count > 0 && symbols[place = best()].rank != kNever;) {
      Symbol& symbol = symbols[place];
      symbol.id = symbol.merged;
      symbols[symbol.next].rank = kNever;
      symbol.next = symbols[symbol.next].next;
      if (symbol.next != count) symbols[symbol.next].previous = place;
      look_up(place);
      if (symbol.previous >= 0) look_up(symbol.previous);
    }
  }

  bool prefers_whole_words_;
  std::array<std::string, 256> spellings_;
  std::array<int32_t, 256> byte_ids_{};  // -1 for a byte that is left out
  std::vector<Merge> merges_;            // a hash table, at most half full
  std::vector<bool> may_merge_;          // by hash. Most pairs do not, and this stays in the CPU's cache
  std::vector<std::pair<int32_t, int32_t>> first_merges_{1 << 16};  // the rank and id for each two bytes
};

}  // namespace

std::unique_ptr<Model> Model::of(const Part& file, bool is_byte_level) {
  const Part part(file.json["model"], "model");
  // Early files name no type.
  if (part.has("merges") && is_byte_level) return std::make_unique<BytePairs>(part);
  if (part.has("max_input_chars_per_word") && !is_byte_level) return std::make_unique<WordPiece>(part);
  part.refuse(is_byte_level ? "ByteLevel" : "no ByteLevel");
}

Model::Model(const Part& part) {
  const simdjson::dom::object vocabulary = part.json["vocab"];
  ids_.reserve(vocabulary.size());
  for (const auto [token, id] : vocabulary) ids_[token] = id_in(id);
}

int32_t Model::id_of(std::string_view token) const {
  const auto found = ids_.find(token);
  return found == ids_.end() ? -1 : found->second;
}

int32_t Model::required_id(std::string_view token) const {
  const int32_t id = id_of(token);
  if (id < 0) fail("it uses the token {}, which is not in its vocabulary", in_quotes(token));
  return id;
}

}  // namespace headrace::fn::tokens
