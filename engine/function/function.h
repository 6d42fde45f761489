#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/data/chunk.h"
#include "core/random.h"
#include "function/explanation.h"
#include "function/graph/options.h"

namespace headrace {

struct Call {
  // Element `i` of the chunk draws from `key` at position `first_position + i`.
  RandomKey key;
  int64_t first_position = 0;
  // Empty, or one entry for each output field. A defined entry is a dense tensor with a row for each input
  // element, and the results are then views of it: this is how they land in a batch without a copy. It is
  // only offered for a numeric field whose shape is known.
  std::span<const Tensor> destinations;
  // Whether cores are idle, so that independent heavy steps of one element are worth running side by side.
  bool spare_cores = false;
  int64_t epoch = 0;
};

// A function compiled for one input signature. It is immutable, so many threads may run it at once.
class Program {
 public:
  virtual ~Program() = default;

  virtual const SignaturePtr& output() const = 0;
  // Whether it may sleep, and so belongs on the waiting threads.
  virtual bool waits() const = 0;
  // What one element's intermediate values take. Nothing if they, or its results, may be far larger than it
  // and of any size, as a decoded photo is.
  virtual std::optional<int64_t> scratch_bytes() const = 0;
  virtual bool draws_random_numbers() const = 0;
  // What runs, though probably not as intended.
  virtual std::vector<Problem> warnings() const = 0;
  virtual Explanation explain() const = 0;

  // The results of all the input's elements, in order and with their origins. An element that fails becomes
  // a failed chunk (Chunk::failure_of) and spoils no other. Throws only Cancelled.
  virtual std::vector<Chunk> run(const Chunk& input, const Call& call) const = 0;
};

// The text of an `fn` parameter. Errors carry their place within that text, in Problem::in_parameter.
class Function {
 public:
  // Throws Error for bad syntax.
  Function(std::string_view source, FunctionOptions options);
  ~Function();

  // Traces once for each different signature. Throws Error when the function does not fit it. Thread-safe.
  std::shared_ptr<const Program> program_for(const SignaturePtr& input);

  // The programs traced so far, oldest first.
  std::vector<std::shared_ptr<const Program>> programs() const;

  int traces() const;
  double trace_seconds() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace headrace
