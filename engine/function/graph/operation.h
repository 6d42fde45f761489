#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/data/column.h"
#include "core/error.h"
#include "core/random.h"
#include "function/graph/attributes.h"

namespace headrace {
class Effects;
}

namespace headrace::fn {

// What the optimiser and the scheduler may assume of an operation. With none set it is a cheap, pure
// function.
struct Traits {
  bool random = false;  // never folded, merged with another or moved out of a loop
  bool effect = false;  // runs even when unused, and in the order written
  bool heavy = false;   // tens of microseconds or more for each element, as decoding is
  bool waits = false;   // sleeps
  bool prints = false;  // elements run one after another, so that their lines do not interleave
  bool by_row = false;  // is given one row at a time
  bool ragged = false;  // has run_ragged(), and a result that grows only with its inputs
  bool seeks = false;   // is given deferred files unloaded, and reads parts of them
};

// The random numbers of one call for one element. Each different `index` gives independent bits.
struct Draws {
  RandomKey key;
  uint64_t position = 0;

  std::array<uint32_t, 4> block(uint64_t index) const { return key.block(position, index); }
  // An integer in [0, bound).
  uint64_t below(uint64_t bound, uint64_t index) const { return key.below(bound, position, index); }
  // A float in [0, 1).
  float uniform(uint64_t index) const { return unit_float(block(index)[0]); }
};

// Which element a row belongs to, and a hash of the loop passes and map_fn rows that it is inside.
struct RowIdentity {
  uint64_t position = 0;
  uint64_t path = 0;

  Draws draws(RandomKey stream_key) const { return {RandomKey(stream_key.bits() ^ path), position}; }
  RowIdentity inside(uint64_t pass) const { return {position, RandomKey(path).derive(pass).bits()}; }
};

// One run of an operation over some rows.
struct Invocation {
  int64_t rows = 1;
  const Tensor* destination = nullptr;  // offered memory for the result, with its axis of rows
  RandomKey key;
  const RowIdentity* identities = nullptr;  // one for each row, when the function draws
  Effects* effects = nullptr;
  int64_t epoch = 0;

  // Memory for a result whose rows have this type: the destination when it fits, else new.
  Tensor allocate(DType dtype, const Shape& element_shape) const;
  // `stream` comes from Builder::new_random_stream.
  Draws draws(uint64_t stream, int64_t row) const { return identities[row].draws(key.derive(stream)); }
};

using InputTypes = std::span<const TensorType>;

// A step of a graph. It is immutable, and its settings are fixed while tracing.
class Operation {
 public:
  virtual ~Operation() = default;

  virtual std::string_view name() const = 0;
  // Two pure operations with the same name, attributes and inputs are merged, so the attributes must tell
  // apart any two that compute different things.
  virtual Attributes attributes() const { return {}; }
  virtual Traits traits() const { return {}; }

  // The type of one element's result. Throws Error when the inputs cannot be right; the place is added later.
  virtual TensorType result_type(InputTypes inputs) const = 0;
  // The optimiser moves an operation out of a branch or loop only if it cannot fail.
  virtual bool can_fail(InputTypes /*inputs*/) const { return true; }
  // Whether the result's shape depends on this input's values. Rows that may differ in it then run singly.
  virtual bool shape_depends_on(size_t /*input*/) const { return false; }
  // Whether these rows, unlike most, would be too costly to try again if one of them failed.
  virtual bool needs_single_rows(Inputs /*inputs*/) const { return false; }
  // Whether the destination may be this input's own memory, when nothing else will read it.
  virtual bool may_overwrite(size_t /*input*/) const { return false; }

  // Each input has a leading axis of `call.rows` rows, or of one row that all of them share; so has the
  // result. Bytes values are already loaded. When it throws Error, each row is tried again on its own.
  // A result of bytes need not keep its contents if the inputs do, as evaluate() sees to that.
  virtual Tensor run(Inputs inputs, const Invocation& call) const = 0;
  Tensor evaluate(Inputs inputs, const Invocation& call) const;

  // Runs all the rows at once although they, or their results, differ in length. If it gives nothing or
  // throws Error, each row is run on its own. By default the operation is taken to work value by value.
  virtual std::optional<Column> run_ragged(std::span<const Column* const> inputs,
                                           const Invocation& call) const;
};

using OperationPtr = std::shared_ptr<const Operation>;

template <typename T, typename... Types>
concept OneOf = (std::is_same_v<T, Types> || ...);

template <typename First, typename... Rest>
struct OperationList {
  template <typename T>
  static constexpr bool kHolds = OneOf<T, First, Rest...>;

  // Calls the visitor with the operation as its own class.
  template <typename Visitor>
  static auto visit(const Operation& operation, const Visitor& visitor) {
    if constexpr (sizeof...(Rest) > 0) {
      if (typeid(operation) != typeid(First)) return OperationList<Rest...>::visit(operation, visitor);
    }
    return visitor(dynamic_cast<const First&>(operation));
  }
};

// Every class of operation. A new one cannot be made until it is listed here, and then the CUDA and tf.data
// back ends do not compile until each lowers it or lists it as unsupported.
using AllOperations =
    OperationList<class Accumulate, class Arange, class Assign, class Bincount, class ColorJitter,
                  class Concatenate, class Count, class DecodeAudio, class DecodeMask, class DecodeVideo,
                  class Elementwise, class EncodeJpeg, class Epoch, class Fail, class Fill, class Format,
                  class FusedNormalize, class GaussianBlur, class ImageChain, class ImageSize, class Index,
                  class InsertAxis, class JoinTexts, class LineEnd, class Load, class Lookup, class Matmul,
                  class MelSpectrogram, class MoveBoxes, class MoveKeypoints, class Normalize, class Pad,
                  class Placeholder, class Print, class RandAugment, class Random, class RandomErasing,
                  class Reduce, class Require, class RequireLength, class Reshape, class Roll,
                  class RollPatch, class SearchSorted, class SizeOf, class Sleep, class SliceText, class Sort,
                  class Spin, class Split, class TextFunction, class TextParts, class Tokenize,
                  class Transpose, class TruePositions, class Utf8Bytes, class VisibleRows>;

template <typename T, typename... Arguments>
std::shared_ptr<const T> make_operation(Arguments&&... arguments) {
  static_assert(AllOperations::kHolds<T>, "add the class to AllOperations");
  return std::make_shared<const T>(std::forward<Arguments>(arguments)...);
}

class ElementCall {
 public:
  explicit ElementCall(const Invocation& call) : call_(call) {}

  // Memory for the result: the element's row of the batch when that is on offer, else new.
  Tensor allocate(DType dtype, const Shape& shape) const { return call_.allocate(dtype, shape).row(0); }
  Draws draws(uint64_t stream) const { return call_.draws(stream, 0); }

 private:
  const Invocation& call_;
};

// An operation that works on one element at a time, without the axis of rows.
class ElementOperation : public Operation {
 public:
  explicit ElementOperation(Traits traits = {}) : traits_(traits) { traits_.by_row = true; }

  // May return an input, or a view of one. An Error fails this element alone.
  virtual Tensor run_element(std::span<const Tensor> inputs, const ElementCall& call) const = 0;

  Traits traits() const final { return traits_; }
  Tensor run(Inputs inputs, const Invocation& call) const final;

 private:
  Traits traits_;
};

// The type of one row of an operation's input.
inline TensorType row_type(const Tensor& rows) { return {rows.dtype(), rows.shape().without_leading()}; }

// The distance from one row of an input to the next, counted in values: 0 when all rows share one.
inline int64_t row_step(const Tensor& rows) {
  return rows.shape()[0] == 1 ? 0 : rows.count() / rows.shape()[0];
}

}  // namespace headrace::fn
