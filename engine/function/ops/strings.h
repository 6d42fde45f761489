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

// Cuts one text into any number of texts, by a function.
class TextParts : public ElementOperation {
 public:
  // Appends the parts. Those that are not within the text go in the arena. It may throw Error.
  using Body = std::function<void(const BytesView& text, std::vector<BytesView>& parts, BytesArena& arena)>;

  // With a `width` above 0, the parts make rows of that many.
  TextParts(std::string name, Body body, Attributes attributes = {}, int64_t width = 0)
      : ElementOperation({.ragged = true}),
        name_(std::move(name)),
        body_(std::move(body)),
        attributes_(std::move(attributes)),
        width_(width) {}

  std::string_view name() const override { return name_; }
  Attributes attributes() const override { return attributes_; }
  TensorType result_type(InputTypes /*inputs*/) const override {
    return {DType::Bytes, shape_of(kUnknownSize)};
  }
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& /*call*/) const override {
    return cut(inputs[0]).values();
  }
  std::optional<Column> run_ragged(std::span<const Column* const> inputs,
                                   const Invocation& /*call*/) const override {
    return inputs[0]->is_dense() ? std::optional(cut(inputs[0]->dense())) : std::nullopt;
  }

 private:
  Shape shape_of(int64_t rows) const { return width_ > 0 ? Shape{rows, width_} : Shape{rows}; }
  Column cut(const Tensor& texts) const;

  std::string name_;
  Body body_;
  Attributes attributes_;
  int64_t width_;
};

// The bytes of one text, read as a vector of numbers.
class Utf8Bytes : public ElementOperation {
 public:
  explicit Utf8Bytes(DType dtype = DType::UInt8) : ElementOperation({.ragged = true}), dtype(dtype) {}

  std::string_view name() const override { return dtype == DType::UInt8 ? "utf8_bytes" : "frombuffer"; }
  Attributes attributes() const override {
    return {{"dtype", std::string(name_of(dtype)), dtype == DType::UInt8 ? "" : "{1}"}};
  }
  TensorType result_type(InputTypes /*inputs*/) const override { return {dtype, {kUnknownSize}}; }
  Tensor run_element(std::span<const Tensor> inputs, const ElementCall& /*call*/) const override {
    return read(inputs[0]).values();
  }
  std::optional<Column> run_ragged(std::span<const Column* const> inputs,
                                   const Invocation& /*call*/) const override {
    return inputs[0]->is_dense() ? std::optional(read(inputs[0]->dense())) : std::nullopt;
  }

  const DType dtype;

 private:
  Column read(const Tensor& texts) const;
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
