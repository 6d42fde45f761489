#include "formats/records/parquet_leaf.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>

#include "core/text.h"
#include "kernels/text/letters.h"

namespace headrace::parquet {
namespace {

// The footer's count of a list's items is believed only so far.
constexpr double kMostValuesOnTrust = 1 << 20;
constexpr const char* kMissing = "they are missing";

parquet_plugin::Memory allocate(size_t size) {
  auto buffer = std::make_shared<Buffer>(size);
  std::byte* data = buffer->data();
  return {data, size, std::move(buffer)};
}

// The first entry from `from` on that starts a row, or else the number of entries. Their buffer is padded.
int64_t next_row_start(std::span<const int16_t> repeated, int64_t from) {
  constexpr int64_t kAtOnce = sizeof(Letters) / sizeof(int16_t);
  const auto starts_at = [&](int64_t first) {
    const uint32_t zeros = bits_of(letters_at(reinterpret_cast<const char*>(repeated.data() + first)) == 0);
    return zeros & zeros >> 1 & 0x5555;
  };
  for (; from < std::ssize(repeated); from += 2 * kAtOnce) {
    if (const uint32_t starts = starts_at(from) | starts_at(from + kAtOnce) << 16; starts != 0)
      return std::min(from + std::countr_zero(starts) / 2, std::ssize(repeated));
  }
  return std::ssize(repeated);
}

template <size_t kWidth>
void pick(const void* dictionary, std::span<const uint32_t> indices, std::byte* out) {
#pragma GCC unroll 8
  for (const uint32_t index : indices) {
    std::memcpy(out, static_cast<const std::byte*>(dictionary) + size_t{index} * kWidth, kWidth);
    out += kWidth;
  }
}

std::span<const parquet_plugin::Text> texts_at(const void* values, int64_t count) {
  return {static_cast<const parquet_plugin::Text*>(values), static_cast<size_t>(count)};
}

// The views refer to `memory` if there is any, and else to copies in the arena.
void make_views(std::span<const parquet_plugin::Text> texts, const parquet_plugin::Memory& memory,
                BytesArena& arena, BytesView* out) {
  auto* owner = static_cast<Buffer*>(memory.owner.get());
  for (const auto& [size, data] : texts)
    *out++ = size == 0          ? BytesView()
             : owner != nullptr ? BytesView(*owner, {data, size})
                                : arena.copy({data, size});
}

}  // namespace

LeafCursor::LeafCursor(const GroupAccess& access, const Node& scalar, bool is_for_json)
    : access_(access),
      scalar_(scalar),
      is_for_json_(is_for_json),
      rows_left_(access.file.groups[access.group].rows) {
  const Leaf& leaf = access.file.file->leaves()[scalar.leaf];
  const bool is_decimal = leaf.kind == Leaf::Kind::Decimal || leaf.kind == Leaf::Kind::LongInteger;
  dtype_ = is_decimal && is_for_json ? DType::Bytes : leaf.dtype;
}

LeafRows LeafCursor::take(int64_t rows, bool will_rest) {
  LeafRows out{.values = unfilled(dtype_, scalar_.repeated == 0 ? rows : 0)};
  entries_ = filled_ = 0;
  will_rest_ = will_rest;
  try {
    if (!damage_) fill(rows, out);
  } catch (const Cancelled&) {
    throw;
  } catch (const std::exception&) {
    damage_ = std::current_exception();
    if (scalar_.repeated > 0 && out.rows > 0) --out.rows;  // it may go on in what is lost
  }
  rows_left_ -= out.rows;
  if (scalar_.repeated > 0) out.starts.push_back(entries_);
  out.values = out.values.rows(0, filled_);
  return out;
}

void LeafCursor::rest() {
  if (reader_) reader_->rest(std::exchange(run_, {}).entries);
  dictionary_ = {};
}

void LeafCursor::fill(int64_t rows, LeafRows& out) {
  const parquet_plugin::File& file = *access_.file.file;
  if (!reader_) {
    reader_ = file.read(access_.group, scalar_.leaf,
                        {access_.read_at, allocate, access_.least_read_bytes, is_for_json_});
    if (scalar_.repeated > 0) entries_left_ = file.extent(access_.group, scalar_.leaf).entries;
  }
  if (scalar_.repeated == 0) {
    while (out.rows < rows && read_run(rows - out.rows)) {
      const int64_t entries = run_.entries;
      move_entries(entries, out);
      out.rows += entries;
    }
  } else {
    const double share = std::min(1.1 * static_cast<double>(rows) / static_cast<double>(rows_left_), 1.0);
    const auto expected =
        static_cast<int64_t>(std::clamp(share * static_cast<double>(entries_left_), 0.0, kMostValuesOnTrust));
    out.values = unfilled(dtype_, expected);
    out.starts.reserve(rows + 1);
    while (run_.entries > 0 || read_run(INT64_MAX)) {
      if (out.rows == 0 && run_.repeated[0] != 0) throw std::runtime_error("a row starts inside a list");
      const std::span repeated(run_.repeated, run_.entries);
      int64_t place = next_row_start(repeated, 0);
      int64_t started = out.rows;
      for (; place < run_.entries && started < rows; place = next_row_start(repeated, place + 1), ++started)
        out.starts.push_back(entries_ + place);
      if (entries_ > kMaxBinaryRecordBytes / static_cast<int64_t>(size_of(dtype_)))
        throw std::runtime_error("a list takes more than " + format_bytes(kMaxBinaryRecordBytes));
      move_entries(place, out);
      out.rows = started;
      if (run_.entries > 0) break;
    }
    if (run_.entries == 0 && entries_left_ > 0) throw std::runtime_error(kMissing);
  }
  if (out.rows < rows) damage_ = std::make_exception_ptr(std::runtime_error(kMissing));
}

bool LeafCursor::read_run(int64_t most) {
  throw_if_cancelled();
  run_ = reader_->next(most);
  return run_.entries > 0;
}

void LeafCursor::move_entries(int64_t entries, LeafRows& out) {
  const auto full = static_cast<int16_t>(scalar_.defined);
  const int64_t count = run_.defined == nullptr   ? entries
                        : entries == run_.entries ? run_.count
                                                  : count_at_least(std::span(run_.defined, entries), full);
  move_values(count, out.values);
  if (scalar_.repeated > (is_for_json_ ? 0 : 1))
    out.repeated.insert(out.repeated.end(), run_.repeated, run_.repeated + entries);
  if (count < entries) {
    out.defined.resize(entries_, full);
    out.defined.insert(out.defined.end(), run_.defined, run_.defined + entries);
  } else if (!out.defined.empty()) {
    out.defined.resize(entries_ + entries, full);
  }
  if (run_.repeated != nullptr) run_.repeated += entries;
  if (run_.defined != nullptr) run_.defined += entries;
  run_.entries -= entries;
  entries_ += entries;
  entries_left_ -= entries;
}

void LeafCursor::move_values(int64_t count, Tensor& values) {
  if (count == 0) return;
  if (filled_ + count > values.count()) {
    const Tensor larger = unfilled(dtype_, filled_ + std::max(count, filled_ / 2));
    copy_values(values.rows(0, filled_), larger.rows(0, filled_));
    values = larger;
  }
  const size_t width = size_of(dtype_);
  if (dtype_ == DType::Bytes) {
    run_.indices != nullptr ? pick_texts(values.rows(filled_, count))
                            : move_texts(values.rows(filled_, count));
  } else if (run_.indices != nullptr) {
    (width == 8   ? pick<8>
     : width == 4 ? pick<4>
     : width == 2 ? pick<2>
                  : pick<1>)(run_.values, std::span(run_.indices, count), values.data() + filled_ * width);
  } else {
    std::memcpy(values.data() + filled_ * width, run_.values, count * width);
    run_.values = static_cast<const std::byte*>(run_.values) + count * width;
  }
  if (run_.indices != nullptr) run_.indices += count;
  filled_ += count;
  run_.count -= count;
}

// Long texts stay in their page, unless that is to be decoded again or holds much else.
void LeafCursor::move_texts(const Tensor& out) {
  constexpr size_t kUsualShared = 128;
  const auto texts = texts_at(run_.values, out.count());
  run_.values = texts.data() + texts.size();
  size_t total = 0;
  for (const parquet_plugin::Text& text : texts) total += text.size > BytesView::kMostInline ? text.size : 0;
  BytesArena arena(total);
  const bool shares = total == 0 || (!will_rest_ && total >= kUsualShared * texts.size());
  make_views(texts, shares ? run_.memory_of_texts : parquet_plugin::Memory(), arena,
             out.values<BytesView>().data());
  if (total > 0) out.keep_contents();
}

// The dictionary is shared, unless it is to be decoded again and copies take less.
void LeafCursor::pick_texts(const Tensor& out) {
  if (!dictionary_.defined()) {
    BytesArena arena;
    dictionary_ = unfilled(DType::Bytes, run_.dictionary_size);
    make_views(texts_at(run_.values, run_.dictionary_size), run_.memory_of_texts, arena,
               dictionary_.values<BytesView>().data());
    dictionary_.keep_contents();
  }
  pick<sizeof(BytesView)>(dictionary_.data(), std::span(run_.indices, out.count()), out.data());
  if (!dictionary_.owner()->contents) return;
  const std::span<BytesView> values = out.values<BytesView>();
  size_t total = 0;
  for (const BytesView& value : values) total += will_rest_ ? value.referred_bytes() : 0;
  BytesArena arena(total);
  if (will_rest_ && total <= run_.memory_of_texts.size) {
    for (BytesView& value : values) value = arena.copy(value.view());
  }
  out.keep_contents();
}

}  // namespace headrace::parquet
