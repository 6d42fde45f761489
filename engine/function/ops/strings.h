#pragma once

#include <algorithm>

#include "core/text.h"
#include "function/ops/text.h"

// The operations on text that are more than a TextFunction.
namespace headrace::fn {

inline constexpr std::string_view kSpace = " \t\n\r\v\f";
inline constexpr size_t kNowhere = std::string_view::npos;

// The body of hash_bucket: the XXH3-64 hash of each text, modulo `buckets`.
TextFunction::Body hash_buckets(int64_t buckets);

// Inputs: the text, and the separator if there is one. The parts share the text's memory.
class Split : public ElementOperation {
 public:
  // With `buckets` above 0 it gives each part's hash_bucket instead, which saves making the parts.
  explicit Split(int64_t most_splits, int64_t buckets = 0)
      : ElementOperation({.ragged = true}), most_splits(most_splits), buckets(buckets) {}

  std::string_view name() const override { return "split"; }
  Attributes attributes() const override;
  TensorType result_type(InputTypes /*inputs*/) const override {
    return {buckets > 0 ? DType::Int64 : DType::Bytes, {kUnknownSize}};
  }
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override;
  std::optional<Column> run_ragged(std::span<const Column* const> inputs,
                                   const Invocation& call) const override;

  const int64_t most_splits;
  const int64_t buckets;

 private:
  Column split(std::span<const BytesView> texts, const Tensor* separator) const;
};

// Inputs: the separator and the parts.
class JoinTexts : public ElementOperation {
 public:
  JoinTexts() : ElementOperation({.ragged = true}) {}

  std::string_view name() const override { return "join"; }
  TensorType result_type(InputTypes inputs) const override { return inputs[0]; }
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override;
  std::optional<Column> run_ragged(std::span<const Column* const> inputs,
                                   const Invocation& call) const override;
};

class Utf8Bytes : public ElementOperation {
 public:
  Utf8Bytes() : ElementOperation({.ragged = true}) {}

  std::string_view name() const override { return "utf8_bytes"; }
  TensorType result_type(InputTypes /*inputs*/) const override { return {DType::UInt8, {kUnknownSize}}; }

  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const override {
    const std::string_view text = inputs[0].values<BytesView>()[0].view();
    Tensor result = call.allocate(DType::UInt8, {std::ssize(text)});
    std::copy(text.begin(), text.end(), reinterpret_cast<char*>(result.data()));
    return result;
  }
  std::optional<Column> run_ragged(std::span<const Column* const> inputs,
                                   const Invocation& call) const override;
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

  Traits traits() const override { return {.ragged = true}; }
  Tensor run(Inputs inputs, const Invocation& call) const override;

  const Tensor vocabulary;
  const bool must_find;
  const bool from_dict;  // the positions only pick the dict's values, so they are not class numbers

 private:
  struct Slot {
    uint32_t hash = 0;
    int32_t position = -1;
  };

  // The index of the slot that has the key, or of the empty one where it belongs.
  size_t find(std::string_view key, uint64_t hash) const;

  std::string shown_if_short() const {
    constexpr int64_t kMostShown = 12;
    return vocabulary.count() <= kMostShown ? ' ' + format_tensor(vocabulary, "", kMostShown) : "";
  }

  std::vector<Slot> slots_;  // a hash table with linear probing, at most half full
  MemoryCharge charge_;
  uint64_t digest_ = 0;
};

}  // namespace headrace::fn
