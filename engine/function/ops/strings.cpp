#include "function/ops/strings.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <array>
#include <bit>
#include <cstring>

#include "core/work.h"
#include "kernels/text/scanning.h"

namespace headrace::fn {
namespace {

// XXH3 has a routine for each of these ranges of sizes. Knowing the range saves choosing one.
template <size_t kLeast, size_t kMost>
uint64_t hash_of_size(const char* text, size_t size) {
  if (size < kLeast || size > kMost) __builtin_unreachable();
  return XXH3_64bits(text, size);
}

[[gnu::noinline]] uint64_t hash_of_long(std::string_view text) {
  return XXH3_64bits(text.data(), text.size());
}

uint64_t hash_of(std::string_view text) {
  return text.size() <= 16 ? hash_of_size<0, 16>(text.data(), text.size()) : hash_of_long(text);
}

// Takes remainders by multiplying, which is several times as fast as dividing.
class Modulus {
 public:
  explicit Modulus(int64_t divisor) : divisor_(divisor), inverse_(UINT64_MAX / divisor_) {}

  int64_t operator()(uint64_t value) const {
    const auto quotient = static_cast<uint64_t>(static_cast<__uint128_t>(value) * inverse_ >> 64);
    const uint64_t rest = value - quotient * divisor_;  // the quotient may be one short
    return static_cast<int64_t>(std::min(rest, rest - divisor_));
  }

 private:
  uint64_t divisor_;
  uint64_t inverse_;
};

[[gnu::flatten]] void hash_texts(const BytesView* texts, size_t count, Modulus modulus, int64_t* out) {
  for (size_t index = 0; index < count; ++index) out[index] = modulus(hash_of(texts[index].view()));
}

struct Part {
  uint32_t begin;
  uint32_t end;
};

// The sizes of words cannot be predicted, so they are sorted into XXH3's ranges first, without a branch.
[[gnu::flatten, gnu::noinline]] void hash_words(const char* text, std::span<const Part> words,
                                                Modulus modulus, int64_t* out) {
  constexpr size_t kAtOnce = 256;
  for (; !words.empty(); out += kAtOnce) {
    std::array<std::array<uint8_t, kAtOnce>, 3> sorted;
    uint8_t* tiny = sorted[0].data();
    uint8_t* small = sorted[1].data();
    uint8_t* others = sorted[2].data();
    const size_t count = std::min(kAtOnce, words.size());
    for (size_t index = 0; index < count; ++index) {
      const uint32_t size = words[index].end - words[index].begin;
      *tiny = *small = *others = static_cast<uint8_t>(index);
      tiny += static_cast<size_t>(size - 1 < 3);
      small += static_cast<size_t>(size - 4 < 5);
      others += static_cast<size_t>(size - 1 >= 8);
    }
    const auto hash_all = [&](std::span<const uint8_t> indices, auto hash) {
      for (const uint8_t index : indices)
        out[index] = modulus(hash(text + words[index].begin, words[index].end - words[index].begin));
    };
    hash_all({sorted[0].data(), tiny},
             [](const char* word, size_t size) { return hash_of_size<1, 3>(word, size); });
    hash_all({sorted[1].data(), small},
             [](const char* word, size_t size) { return hash_of_size<4, 8>(word, size); });
    hash_all({sorted[2].data(), others}, [](const char* word, size_t size) { return hash_of({word, size}); });
    words = words.subspan(count);
  }
}

// A growing list whose spare room is neither cleared nor fetched afresh from the system.
class Parts {
 public:
  explicit Parts(size_t expected) : buffer_(std::make_unique<Buffer>(expected * sizeof(Part))) {}

  // Room for this many more, which end_at() then counts.
  Part* reserve(size_t most) {
    if ((size_ + most) * sizeof(Part) > buffer_->size()) {
      auto larger = std::make_unique<Buffer>(2 * (size_ + most) * sizeof(Part));
      std::memcpy(larger->data(), data(), size_ * sizeof(Part));
      buffer_ = std::move(larger);
    }
    return data() + size_;
  }
  void end_at(const Part* end) { size_ = end - data(); }
  void add(size_t begin, size_t end) {
    *reserve(1) = {static_cast<uint32_t>(begin), static_cast<uint32_t>(end)};
    ++size_;
  }
  std::span<const Part> all() const { return {data(), size_}; }

 private:
  Part* data() const { return reinterpret_cast<Part*>(buffer_->data()); }

  std::unique_ptr<Buffer> buffer_;
  size_t size_ = 0;
};

// Cuts at one letter or, with none, at runs of white space. The text is in a Buffer, so it is padded.
void split_at_letters(std::string_view text, std::string_view letter, Parts& parts) {
  constexpr size_t kAtOnce = 2048;
  std::array<uint32_t, kAtOnce + 64> starts;
  const uint32_t shortest = letter.empty() ? 1 : 0;
  uint32_t start = 0;
  for (size_t base = 0; base < text.size(); base += kAtOnce) {
    const std::string_view piece = text.substr(base, kAtOnce);
    const uint32_t* end = letter.empty() ? scan::find_spaces(piece, base, starts.data())
                                         : scan::find_letters(piece, letter[0], base, starts.data());
    Part* out = parts.reserve(end - starts.data());
    for (const uint32_t next : std::span<const uint32_t>(starts.data(), end)) {
      *out = {start, next - 1};
      out += static_cast<size_t>(next - start > shortest);
      start = next;
    }
    parts.end_at(out);
  }
  if (text.size() - start >= shortest) parts.add(start, text.size());
}

// An empty separator stands for runs of white space.
void split_text(std::string_view text, std::string_view separator, int64_t most_splits, Parts& parts) {
  if (most_splits < 0 && separator.size() <= 1) return split_at_letters(text, separator, parts);
  const bool at_spaces = separator.empty();
  for (size_t start = 0, splits = 0;; ++splits) {
    if (at_spaces) start = text.find_first_not_of(kSpace, start);
    if (start == kNowhere) return;
    const size_t end = static_cast<int64_t>(splits) == most_splits ? kNowhere
                       : at_spaces                                 ? text.find_first_of(kSpace, start)
                                                                   : text.find(separator, start);
    parts.add(start, std::min(end, text.size()));
    if (end == kNowhere) return;
    start = end + separator.size();
  }
}

// Zero and negative zero are the same key.
std::string_view key_at(const Tensor& keys, int64_t index) {
  if (keys.dtype() == DType::Bytes) return reinterpret_cast<const BytesView*>(keys.data())[index].view();
  const size_t size = size_of(keys.dtype());
  const std::string_view key(reinterpret_cast<const char*>(keys.data()) + index * size, size);
  const bool is_negative_zero =
      is_float(keys.dtype()) && std::string_view("\0\0\0\0\0\0\0\x80", 8).ends_with(key);
  return is_negative_zero ? std::string_view("\0\0\0\0\0\0\0\0", size) : key;
}

BytesView joined(const BytesView& separator, const Tensor& parts, BytesArena& arena) {
  const std::string_view between = separator.view();
  const std::span<const BytesView> all = parts.values<BytesView>();
  if (all.empty()) return {};
  size_t size = between.size() * (all.size() - 1);
  for (const BytesView& part : all) size += part.view().size();
  require_text_size(size);
  char* out = arena.reserve(size + BytesView::kMostInline);
  for (const BytesView& part : all) {
    if (&part != all.data())
      between.size() == 1 ? void(*out++ = between[0]) : void(out += between.copy(out, between.size()));
    const std::string_view text = part.view();
    // A constant size needs no call, and an inline value has that much room.
    part.owner() == nullptr ? std::memcpy(out, text.data(), BytesView::kMostInline)
                            : std::memcpy(out, text.data(), text.size());
    out += text.size();
  }
  return arena.commit(size);
}

}  // namespace

TextFunction::Body hash_buckets(int64_t buckets) {
  return [modulus = Modulus(buckets)](TextArguments texts, TextFunction::Steps /*steps*/, size_t count,
                                      void* out) {
    hash_texts(texts.values[0], count, modulus, static_cast<int64_t*>(out));
  };
}

Attributes Split::attributes() const {
  Attributes attributes;
  if (most_splits >= 0) attributes.emplace_back("maxsplit", most_splits);
  if (buckets > 0) attributes.emplace_back("hash_bucket", buckets);
  return attributes;
}

Column Split::split(std::span<const BytesView> texts, const Tensor* separator) const {
  const std::string_view between = separator != nullptr ? separator->values<BytesView>()[0].view() : "";
  if (separator != nullptr && between.empty())
    fail("split's separator is empty. Leave it out to split at spaces.");
  const Tensor offsets = Tensor::empty(DType::Int64, {std::ssize(texts) + 1});
  const std::span<int64_t> ends = offsets.values<int64_t>();
  ends[0] = 0;
  size_t bytes = 0;
  for (const BytesView& text : texts) bytes += text.view().size();
  constexpr size_t kLettersOfAWord = 4;
  constexpr size_t kMostExpected = 1 << 17;
  Parts parts(std::min(bytes / kLettersOfAWord + texts.size(), kMostExpected));
  for (size_t row = 0; row < texts.size(); ++row) {
    split_text(texts[row].view(), between, most_splits, parts);
    ends[row + 1] = std::ssize(parts.all());
  }
  throw_if_cancelled();
  const Tensor values = Tensor::empty(buckets > 0 ? DType::Int64 : DType::Bytes, {ends.back()});
  const Modulus modulus(std::max<int64_t>(buckets, 1));
  for (size_t row = 0; row < texts.size(); ++row) {
    const std::span<const Part> own = parts.all().subspan(ends[row], ends[row + 1] - ends[row]);
    const char* text = texts[row].view().data();
    if (buckets > 0) {
      hash_words(text, own, modulus, reinterpret_cast<int64_t*>(values.data()) + ends[row]);
      continue;
    }
    Buffer* owner = texts[row].owner();
    std::ranges::transform(own, reinterpret_cast<BytesView*>(values.data()) + ends[row], [&](Part part) {
      const std::string_view word(text + part.begin, text + part.end);
      return owner != nullptr ? BytesView(*owner, word) : BytesView::of_padded(word);
    });
  }
  values.keep_contents();
  return {values, offsets};
}

Tensor Split::run_element(std::span<const Tensor> inputs, const ElementCall& /*call*/) const {
  return split(inputs[0].values<BytesView>(), inputs.size() > 1 ? &inputs[1] : nullptr).values();
}

std::optional<Column> Split::run_ragged(std::span<const Column* const> inputs,
                                        const Invocation& /*call*/) const {
  if (!inputs[0]->is_dense() || (inputs.size() > 1 && inputs[1]->size() > 1)) return std::nullopt;
  return split(inputs[0]->dense().values<BytesView>(),
               inputs.size() > 1 ? inputs[1]->tensors().data() : nullptr);
}

Tensor JoinTexts::run_element(std::span<const Tensor> inputs, const ElementCall& /*call*/) const {
  BytesArena arena;
  return Tensor::scalar(joined(inputs[0].values<BytesView>()[0], inputs[1], arena));
}

std::optional<Column> JoinTexts::run_ragged(std::span<const Column* const> inputs,
                                            const Invocation& call) const {
  if (!inputs[0]->is_dense() || inputs[0]->size() > 1 || inputs[1]->size() != call.rows) return std::nullopt;
  Tensor result = Tensor::empty(DType::Bytes, {call.rows});
  BytesArena arena;
  for (int64_t row = 0; BytesView & value : result.values<BytesView>())
    value = joined(inputs[0]->dense().values<BytesView>()[0], inputs[1]->row(row++), arena);
  result.keep_contents();
  return Column(std::move(result));
}

Column TextParts::cut(const Tensor& texts) const {
  const Tensor offsets = Tensor::empty(DType::Int64, {texts.count() + 1});
  int64_t* end = offsets.values<int64_t>().data();
  *end = 0;
  std::vector<BytesView> parts;
  BytesArena arena;
  for (const BytesView& text : texts.values<BytesView>()) {
    throw_if_cancelled();
    body_(text, parts, arena);
    *++end = std::ssize(parts) / std::max<int64_t>(width_, 1);
  }
  const Tensor values = Tensor::empty(DType::Bytes, shape_of(*end));
  std::ranges::copy(parts, values.values<BytesView>().begin());
  values.keep_contents();
  return {values, offsets};
}

Column Utf8Bytes::read(const Tensor& texts) const {
  const Tensor offsets = Tensor::empty(DType::Int64, {texts.count() + 1});
  int64_t* end = offsets.values<int64_t>().data();
  *end = 0;
  const auto width = static_cast<int64_t>(size_of(dtype));
  for (const BytesView& text : texts.values<BytesView>()) {
    const int64_t size = std::ssize(text.view());
    if (size % width != 0) fail("{} bytes are not a whole number of {} values.", size, name_of(dtype));
    end[1] = end[0] + size / width;
    ++end;
  }
  const Tensor values = Tensor::empty(dtype, {*end});
  char* out = reinterpret_cast<char*>(values.data());
  for (const BytesView& text : texts.values<BytesView>()) out += text.view().copy(out, text.view().size());
  return {values, offsets};
}

Lookup::Lookup(Tensor keys, bool must_find, bool from_dict)
    : vocabulary(std::move(keys)),
      must_find(must_find),
      from_dict(from_dict),
      slots_(std::bit_ceil<size_t>(2 * vocabulary.count() + 1)) {
  charge_.set(slots_.size() * sizeof(Slot));
  for (int64_t i = 0, count = vocabulary.count(); i < count; ++i) {
    const std::string_view key = key_at(vocabulary, i);
    const uint64_t hash = hash_of(key);
    if (Slot& slot = slots_[find(key, hash)]; slot.position < 0)
      slot = {static_cast<uint32_t>(hash >> 32), static_cast<int32_t>(i)};
    digest_ = XXH3_64bits_withSeed(key.data(), key.size(), digest_);
  }
}

size_t Lookup::find(std::string_view key, uint64_t hash) const {
  for (size_t index = hash;; ++index) {
    const Slot& slot = slots_[index &= slots_.size() - 1];
    if (slot.position < 0 || (slot.hash == hash >> 32 && key_at(vocabulary, slot.position) == key))
      return index;
  }
}

Tensor Lookup::run(Inputs inputs, const Invocation& call) const {
  Tensor result = call.allocate(DType::Int64, row_type(*inputs[0]).shape);
  const std::span<int64_t> out = result.values<int64_t>();
  for (int64_t i = 0; i < std::ssize(out); ++i) {
    const std::string_view key = key_at(*inputs[0], i);
    out[i] = slots_[find(key, hash_of(key))].position;
    if (out[i] < 0 && must_find) {
      fail("{} is not in the vocabulary{}. Add it, or give lookup a default.",
           format_tensor(inputs[0]->reshaped({std::ssize(out)}).row(i), "!r"), shown_if_short());
    }
  }
  return result;
}

}  // namespace headrace::fn
