#include "formats/records/parquet_leaf.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "core/text.h"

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

// Levels are looked at in blocks of a fixed size, which the compiler turns into vector instructions.
constexpr size_t kLevelsAtOnce = 32;

int16_t count_in_a_block(const int16_t* levels, int16_t least) {
  int16_t count = 0;
  for (size_t index = 0; index < kLevelsAtOnce; ++index)
    count = static_cast<int16_t>(count + (levels[index] >= least ? 1 : 0));
  return count;
}

}  // namespace

int64_t count_at_least(std::span<const int16_t> levels, int least) {
  int64_t count = 0;
  for (; levels.size() >= kLevelsAtOnce; levels = levels.subspan(kLevelsAtOnce))
    count += count_in_a_block(levels.data(), static_cast<int16_t>(least));
  return count + std::ranges::count_if(levels, [least](int16_t level) { return level >= least; });
}

int64_t next_row_start(std::span<const int16_t> repeated, int64_t from) {
  std::span<const int16_t> rest = repeated.subspan(from);
  while (rest.size() >= kLevelsAtOnce && count_in_a_block(rest.data(), 1) == kLevelsAtOnce)
    rest = rest.subspan(kLevelsAtOnce);
  return std::ssize(repeated) - (rest.end() - std::ranges::find(rest, 0));
}

LeafCursor::LeafCursor(const GroupAccess& access, const Node& scalar, bool spells_decimals)
    : access_(access),
      scalar_(scalar),
      spells_decimals_(spells_decimals),
      rows_left_(access.file.groups[access.group].rows) {
  const Leaf& leaf = access.file.file->leaves()[scalar.leaf];
  const bool is_decimal = leaf.kind == Leaf::Kind::Decimal || leaf.kind == Leaf::Kind::LongInteger;
  dtype_ = is_decimal && spells_decimals ? DType::Bytes : leaf.dtype;
}

LeafRows LeafCursor::take(int64_t rows, bool will_rest) {
  LeafRows out{.values = Tensor::empty(dtype_, {scalar_.repeated == 0 ? rows : 0})};
  filled_ = 0;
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
  out.values = out.values.rows(0, filled_);
  return out;
}

void LeafCursor::rest() {
  if (reader_) reader_->rest(std::exchange(run_, {}).entries);
}

void LeafCursor::fill(int64_t rows, LeafRows& out) {
  const parquet_plugin::File& file = *access_.file.file;
  if (!reader_) {
    reader_ = file.read(access_.group, scalar_.leaf,
                        {access_.read_at, allocate, access_.least_read_bytes, spells_decimals_});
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
    out.values = Tensor::empty(dtype_, {expected});
    out.defined.reserve(expected);
    out.repeated.reserve(expected);
    while (run_.entries > 0 || read_run(INT64_MAX)) {
      if (out.rows == 0 && run_.repeated[0] != 0) throw std::runtime_error("a row starts inside a list");
      const std::span repeated(run_.repeated, run_.entries);
      int64_t place = next_row_start(repeated, 0);
      int64_t started = out.rows;
      for (; place < run_.entries && started < rows; place = next_row_start(repeated, place + 1)) ++started;
      if (std::ssize(out.repeated) > kMaxBinaryRecordBytes / static_cast<int64_t>(size_of(dtype_)))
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
  const bool is_full = run_.count == run_.entries;
  if (!is_full && (scalar_.defined == 0 ||
                   run_.count != count_at_least(std::span(run_.defined, run_.entries), scalar_.defined))) {
    throw std::runtime_error("a page has too few values");
  }
  return run_.entries > 0;
}

void LeafCursor::move_entries(int64_t entries, LeafRows& out) {
  const auto full = static_cast<int16_t>(scalar_.defined);
  const int64_t count =
      entries == run_.entries ? run_.count : count_at_least(std::span(run_.defined, entries), full);
  move_values(count, out.values);
  if (scalar_.repeated > 0) {
    out.repeated.insert(out.repeated.end(), run_.repeated, run_.repeated + entries);
    run_.repeated += entries;
  } else if (count < entries && out.defined.empty()) {
    out.defined.assign(out.rows, full);
  }
  if (scalar_.repeated > 0 || count < entries || !out.defined.empty())
    out.defined.insert(out.defined.end(), run_.defined, run_.defined + entries);
  run_.defined += entries;
  run_.entries -= entries;
  entries_left_ -= entries;
}

void LeafCursor::move_values(int64_t count, Tensor& values) {
  if (count == 0) return;
  const size_t width = size_of(dtype_);
  if (filled_ + count > values.count()) {
    const Tensor larger = Tensor::empty(dtype_, {filled_ + std::max(count, filled_ / 2)});
    copy_values(dtype_, values.data(), larger.data(), filled_ * width);
    values = larger;
  }
  std::byte* out = values.data() + filled_ * width;
  filled_ += count;
  run_.count -= count;
  if (dtype_ != DType::Bytes) {
    std::memcpy(out, run_.values, count * width);
    run_.values = static_cast<const std::byte*>(run_.values) + count * width;
    return;
  }

  const std::span texts(static_cast<const parquet_plugin::Text*>(run_.values), count);
  run_.values = texts.data() + count;
  size_t total = 0;
  for (const parquet_plugin::Text& text : texts) total += text.size;
  auto* bytes = reinterpret_cast<Bytes*>(out);
  if (run_.dictionary.owner && (!will_rest_ || total > run_.dictionary.size)) {
    const auto dictionary = std::static_pointer_cast<Buffer>(run_.dictionary.owner);
    for (const parquet_plugin::Text& text : texts) *bytes++ = Bytes(dictionary, {text.data, text.size});
    return;
  }
  const auto buffer = std::make_shared<Buffer>(total);
  char* copy = reinterpret_cast<char*>(buffer->data());
  for (const parquet_plugin::Text& text : texts) {
    *bytes++ = Bytes(buffer, {copy, std::string_view(text.data, text.size).copy(copy, text.size)});
    copy += text.size;
  }
}

}  // namespace headrace::parquet
