#pragma once

#include <algorithm>
#include <unordered_map>

#include "core/text.h"
#include "function/ops/text.h"

// The operations on text that are more than a TextFunction.
namespace headrace::fn {

inline constexpr std::string_view kSpace = " \t\n\r\v\f";
inline constexpr size_t kNowhere = std::string_view::npos;

// The XXH3-64 hash of a text, modulo `buckets`.
int64_t bucket_of(std::string_view text, int64_t buckets);

// Inputs: the text, and the separator if there is one. The parts share the text's memory.
class Split : public ElementOperation {
 public:
  // With `buckets` above 0 it gives each part's bucket_of() instead, which saves making the parts.
  explicit Split(int64_t most_splits, int64_t buckets = 0) : most_splits(most_splits), buckets(buckets) {}

  std::string_view name() const override { return "split"; }
  Attributes attributes() const override;
  TensorType result_type(InputTypes /*inputs*/) const override {
    return {buckets > 0 ? DType::Int64 : DType::Bytes, {kUnknownSize}};
  }
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override;

  const int64_t most_splits;
  const int64_t buckets;
};

// Inputs: the separator and the parts.
class JoinTexts : public ElementOperation {
 public:
  std::string_view name() const override { return "join"; }
  TensorType result_type(InputTypes inputs) const override { return inputs[0]; }

  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& /*call*/) const override {
    std::string text;
    std::string_view separator;
    for (const Bytes& part : inputs[1].values<Bytes>()) {
      require_text_size(text.append(separator).append(part.view()).size());
      separator = inputs[0].values<Bytes>()[0].view();
    }
    return Tensor::scalar(Bytes(text));
  }
};

class Utf8Bytes : public ElementOperation {
 public:
  std::string_view name() const override { return "utf8_bytes"; }
  TensorType result_type(InputTypes /*inputs*/) const override { return {DType::UInt8, {kUnknownSize}}; }

  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override {
    const std::string_view text = inputs[0].values<Bytes>()[0].view();
    Tensor result = call.allocate(DType::UInt8, {std::ssize(text)});
    std::copy(text.begin(), text.end(), reinterpret_cast<char*>(result.data()));
    return result;
  }
};

// The position of each value in a vocabulary of its own type; -1 or an error where it is absent.
class Lookup : public Operation {
 public:
  Lookup(Tensor keys, bool must_find, bool from_dict);

  std::string_view name() const override { return "lookup"; }
  Attributes attributes() const override {
    return {{"size", vocabulary.count(), count_of(vocabulary.count(), "entry", "entries")},
            {"digest", fmt::format("{:016x}", digest_), "#{1}"},
            Attribute::flag("or -1", !must_find)};
  }
  TensorType result_type(InputTypes inputs) const override { return {DType::Int64, inputs[0].shape}; }

  Tensor run(Inputs inputs, const Invocation& call) const override {
    Tensor result = call.allocate(DType::Int64, row_type(*inputs[0]).shape);
    const std::span<int64_t> out = result.values<int64_t>();
    for (int64_t i = 0; i < std::ssize(out); ++i) {
      const auto found = positions_.find(key_at(*inputs[0], i));
      if (found == positions_.end() && must_find) {
        fail("{} is not in the vocabulary{}. Add it, or give lookup a default.",
             format_tensor(inputs[0]->reshaped({std::ssize(out)}).row(i), "!r"), shown_if_short());
      }
      out[i] = found == positions_.end() ? -1 : found->second;
    }
    return result;
  }

  const Tensor vocabulary;
  const bool must_find;
  const bool from_dict;  // the positions only pick the dict's values, so they are not class numbers

 private:
  static std::string_view key_at(const Tensor& keys, int64_t index) {
    if (keys.dtype() == DType::Bytes) return reinterpret_cast<const Bytes*>(keys.data())[index].view();
    const size_t size = size_of(keys.dtype());
    return {reinterpret_cast<const char*>(keys.data()) + index * size, size};
  }

  void equate_zeros(std::string_view key, int64_t position) {
    const std::string_view zero = std::string_view("\0\0\0\0\0\0\0\0", 8).substr(8 - key.size());
    const std::string_view negative = std::string_view("\0\0\0\0\0\0\0\x80", 8).substr(8 - key.size());
    if (key == zero || key == negative) positions_.try_emplace(key == zero ? negative : zero, position);
  }

  std::string shown_if_short() const {
    constexpr int64_t kMostShown = 12;
    return vocabulary.count() <= kMostShown ? ' ' + format_tensor(vocabulary, "", kMostShown) : "";
  }

  std::unordered_map<std::string_view, int64_t> positions_;
  uint64_t digest_ = 0;
};

}  // namespace headrace::fn
