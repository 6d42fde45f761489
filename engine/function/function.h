#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "core/chunk.h"
#include "core/random.h"
#include "function/explanation.h"

namespace headrace {

// A pipeline variable as a function sees it: the same as the literal written in its place.
struct Constant {
  using List = std::vector<Constant>;
  using Members = std::vector<std::pair<std::string, Constant>>;

  std::variant<std::monostate, bool, int64_t, double, std::string, List, Members> value;
};

// Clang cannot instantiate Constant::Members until some Constant has been destroyed.
inline void complete_constant() { const Constant unused; }

// Where a function's visible effects go. Called from many threads.
class Effects {
 public:
  virtual ~Effects() = default;
  virtual void print(std::string_view line) = 0;
  virtual void count(std::string_view name, int64_t amount) = 0;
  // Something that slows the run down, such as repeated retracing.
  virtual void warn(std::string_view /*message*/) {}

  // In eager mode: after each statement, the line that it starts on, what it assigned ("x = [1, 2]") and its
  // time.
  virtual bool wants_lines() const { return false; }
  virtual void line(int /*line*/, std::string_view /*values*/, double /*seconds*/) {}
};

struct FunctionOptions {
  Constant::Members variables;
  std::filesystem::path directory;  // what read_file's relative paths start from
  // Except those that are, or lie inside, one of these: they came from the command line.
  std::vector<std::string> paths_from_current_folder;
  bool optimize = true;
  bool eager = false;
  std::shared_ptr<Effects> effects;  // none: they are dropped
  // The function is a filter's: it must return one bool, which is the output's only field.
  bool condition = false;
};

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
};

// A function compiled for one input signature. It is immutable, so many threads may run it at once.
class Program {
 public:
  virtual ~Program() = default;

  virtual const SignaturePtr& output() const = 0;
  // Whether it may sleep, and so belongs on the waiting threads.
  virtual bool waits() const = 0;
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

  // Those traced so far, oldest first.
  std::vector<std::shared_ptr<const Program>> programs() const;

  int traces() const;
  double trace_seconds() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace headrace
