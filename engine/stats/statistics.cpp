#include "stats/statistics.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/json_writer.h"
#include "core/text.h"
#include "core/work.h"

namespace headrace::stats {
namespace {

// Estimates of the bytes in the file: for a value's count with its commas, and for a number's digits.
constexpr int64_t kBytesPerEntry = 24;
constexpr int64_t kBytesPerNumber = 24;
constexpr int64_t kMostChannelsInAll = 65'536;
// How many values are handled between checks for cancellation. That many also stay in the CPU's cache from
// one channel to the next.
constexpr int64_t kPiece = 16'384;

template <typename T>
std::string_view key_of(const T& number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

template <typename T>
T number_of(std::string_view key) {
  T number{};
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): these are bytes
  std::memcpy(&number, key.data(), sizeof number);
  return number;
}

// The last axis, unless the shape is that of images with their channels first.
int channel_axis_of(const Shape& shape) {
  constexpr int64_t kMostColours = 4;
  const auto is_colours = [&](int axis) {
    return shape[shape.rank() + axis] >= 1 && shape[shape.rank() + axis] <= kMostColours;
  };
  if (shape.rank() >= 3 && is_colours(-3) && !is_colours(-1) && !is_colours(-2)) return -3;
  return shape.rank() > 0 && shape[shape.rank() - 1] > 0 && shape[shape.rank() - 1] <= kMostChannels ? -1 : 0;
}

int64_t size_from_end(const Shape& shape, int axis) { return shape[shape.rank() + axis]; }

// Adds a value that is not in the list yet.
void list_new_value(std::string_view key, int64_t times, FieldStatistics& field) {
  Vocabulary& vocabulary = field.vocabulary;
  const int64_t most = is_float(field.field.type.dtype) ? kMostDistinctFloats : kMostDistinct;
  if (std::ssize(vocabulary.counts) == most)
    return vocabulary.give_up(fmt::format("over {} values", format_count(most)));
  int64_t bytes = kBytesPerNumber;
  if (field.is_text()) {
    if (key.size() > kLongestListedText)
      return vocabulary.give_up(fmt::format("values of over {} bytes", format_count(kLongestListedText)));
    const std::optional<std::string> json = exact_json_string(key);
    if (!json) return vocabulary.give_up("values that are not UTF-8");
    bytes = std::ssize(*json);
  }
  vocabulary.bytes += kBytesPerEntry + bytes;
  vocabulary.counts.emplace(key, times);
}

void list_value(std::string_view key, int64_t times, FieldStatistics& field) {
  Vocabulary& vocabulary = field.vocabulary;
  if (const auto found = vocabulary.counts.find(key); found != vocabulary.counts.end()) {
    found->second += times;
    return;
  }
  if (vocabulary.unlisted.empty()) list_new_value(key, times, field);
  if (!vocabulary.unlisted.empty()) vocabulary.sketch.add(key);
}

template <typename T>
void list_numbers(std::span<const T> values, FieldStatistics& field) {
  if constexpr (sizeof(T) == 1) {
    std::array<int64_t, 256> counts{};
    for (const T value : values) ++counts[static_cast<uint8_t>(value)];
    for (size_t byte = 0; byte < counts.size(); ++byte) {
      if (counts[byte] > 0) list_value(key_of(int64_t{static_cast<T>(byte)}), counts[byte], field);
    }
  } else if constexpr (std::is_integral_v<T>) {
    for (const T value : values) list_value(key_of(int64_t{value}), 1, field);
  } else {
    for (size_t at = 0; at < values.size() && field.vocabulary.unlisted.empty(); ++at) {
      const double number =
          static_cast<std::conditional_t<std::is_same_v<T, double>, double, float>>(values[at]);
      if (std::isfinite(number)) list_value(key_of(number + 0.0), 1, field);  // which turns -0 into 0
    }
  }
}

template <typename T>
void add_numbers(const Tensor& tensor, FieldStatistics& field) {
  const std::span<const T> values = tensor.values<T>();
  const int64_t channels = std::ssize(field.channels);
  // The channels alternate every `run` values. That is 1 when channels are the last axis.
  const int64_t run =
      field.channel_axis == -3 ? size_from_end(tensor.shape(), -2) * size_from_end(tensor.shape(), -1) : 1;
  for (int64_t at = 0, size = 0; at < std::ssize(values); at += size) {
    throw_if_cancelled();
    if (run > 1) {
      size = std::min(kPiece, run - at % run);
      field.channels[at / run % channels].add(&values[at], size);
    } else {
      size = std::min(kPiece / channels * channels, std::ssize(values) - at);
      for (int64_t channel = 0; channel < channels; ++channel)
        field.channels[channel].add(&values[at + channel], size / channels, channels);
    }
    list_numbers(values.subspan(at, size), field);
  }
}

void add_texts(const Tensor& tensor, FieldStatistics& field) {
  for (const BytesView& value : tensor.values<BytesView>()) {
    throw_if_cancelled();
    const std::string_view text = value.view();
    ++(text.empty() ? field.empty_texts : field.texts);
    const int64_t length = std::ssize(text);
    field.lengths.add(&length, 1);
    if (!text.empty()) list_value(text, 1, field);
  }
}

void add_column(const Column& column, FieldStatistics& field) {
  for (const Tensor& tensor : column.tensors()) {
    visit_dtype(tensor.dtype(), [&]<typename T>(std::type_identity<T>) {
      if constexpr (std::is_same_v<T, BytesView>) {
        add_texts(tensor, field);
      } else {
        add_numbers<T>(tensor, field);
      }
    });
  }
  if (field.is_text() || field.field.type.shape.rank() == 0) return;
  for (int64_t row = 0; row < column.size(); ++row) {
    const int64_t length = column.is_dense() ? column.dense().shape()[1] : column.row(row).shape()[0];
    field.lengths.add(&length, 1);
  }
}

std::vector<FieldStatistics> empty_statistics(const Signature& signature) {
  std::vector<FieldStatistics> fields;
  int64_t channels_left = kMostChannelsInAll;
  for (const Field& described : signature) {
    FieldStatistics& field = fields.emplace_back(FieldStatistics{described});
    if (field.is_text()) continue;
    field.channels.resize(1);
    const int axis = channel_axis_of(described.type.shape);
    if (axis == 0 || size_from_end(described.type.shape, axis) > channels_left) continue;
    field.channel_axis = axis;
    field.channels.resize(size_from_end(described.type.shape, axis));
    channels_left -= std::ssize(field.channels);
  }
  return fields;
}

// Marks sizes that differ as unknown. An interleave's branches may each have their own.
void widen(FieldStatistics& field, const Shape& shape) {
  Shape& declared = field.field.type.shape;
  declared.loosen(shape);
  if (field.channel_axis != 0 && size_from_end(declared, field.channel_axis) == kUnknownSize) {
    field.channels = {field.overall()};
    field.channel_axis = 0;
  }
}

}  // namespace

void Vocabulary::give_up(std::string why) {
  unlisted = std::move(why);
  for (const auto& [key, count] : counts) sketch.add(key);
  counts = decltype(counts)();
}

Moments FieldStatistics::overall() const {
  if (channels.size() == 1) return channels.front();
  Moments all;
  for (const Moments& channel : channels) all.merge(channel);
  return all;
}

int64_t FieldStatistics::count() const {
  const Moments all = overall();
  return texts + all.count + all.infinities;
}

int64_t FieldStatistics::missing() const { return empty_texts + overall().nans; }

std::optional<int64_t> FieldStatistics::distinct_estimate() const {
  if (vocabulary.unlisted.empty() || is_float(field.type.dtype)) return std::nullopt;
  return std::min(vocabulary.sketch.estimate(), count());
}

std::vector<FieldStatistics::Listed> FieldStatistics::values() const {
  std::vector<Listed> listed;
  listed.reserve(vocabulary.counts.size());
  for (const auto& [key, count] : vocabulary.counts) {
    if (is_text()) {
      listed.push_back({key, 0, count});
    } else if (is_float(field.type.dtype)) {
      listed.push_back({{}, number_of<double>(key), count});
    } else {
      listed.push_back({{}, static_cast<Moments::Real>(number_of<int64_t>(key)), count});
    }
  }
  std::sort(listed.begin(), listed.end(), [](const Listed& a, const Listed& b) {
    return a.number != b.number ? a.number < b.number : a.text < b.text;
  });
  return listed;
}

void Statistics::add(const Chunk& chunk) {
  if (chunk.signature != signature_) {
    adopt(*chunk.signature);
    signature_ = chunk.signature;
  }
  for (size_t field = 0; field < fields.size(); ++field)
    add_column(chunk.columns[column_of_field_[field]], fields[field]);
  elements += chunk.size;
  drop_longest_lists();
}

// Short lists leave their unused room to the others, which share it equally. A share only shrinks as data
// arrives, so the result does not depend on when this is called.
void Statistics::drop_longest_lists() {
  int64_t total = 0;
  for (const FieldStatistics& field : fields) total += field.vocabulary.bytes;
  if (total <= kMostListedBytes) return;
  std::vector<Vocabulary*> lists;
  lists.reserve(fields.size());
  for (FieldStatistics& field : fields) lists.push_back(&field.vocabulary);
  std::ranges::sort(lists, std::greater(), &Vocabulary::bytes);
  for (int64_t room = kMostListedBytes; lists.back()->bytes <= room / std::ssize(lists); lists.pop_back())
    room -= lists.back()->bytes;
  for (Vocabulary* list : lists) list->give_up("no room beside the other fields' values");
}

void Statistics::adopt(const Signature& signature) {
  if (elements == 0) fields = empty_statistics(signature);
  const auto refuse = [](const std::string& before, const std::string& now) {
    fail(
        "the first elements have {}, but a later one has {}. State the source's columns and types, or cast "
        "in a map.",
        before, now);
  };
  if (signature.size() != fields.size())
    refuse(count_of(std::ssize(fields), "field"), std::to_string(signature.size()));
  column_of_field_.clear();
  for (FieldStatistics& field : fields) {
    const auto& [name, type] = field.field;
    int column = static_cast<int>(column_of_field_.size());
    if (signature[column].name != name) column = find_field(signature, name);
    if (column < 0) refuse("a field " + name, "none");
    const TensorType& given = signature[column].type;
    if (given.dtype != type.dtype || given.shape.rank() != type.shape.rank())
      refuse(to_string(Signature{field.field}), to_string(given));
    widen(field, given.shape);
    column_of_field_.push_back(column);
  }
}

}  // namespace headrace::stats
