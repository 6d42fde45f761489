#pragma once

#include <deque>
#include <mutex>
#include <optional>

#include "function/function.h"
#include "function/graph/operation.h"

namespace headrace {

// One element's way through a function, with every statement run as written.
struct Walkthrough {
  struct Line {
    int number = 0;
    // What it computed the last time: `texts` with one of `values` between each two, as in "x = ", x, "".
    std::vector<std::string> texts;
    std::vector<Tensor> values;
    int64_t runs = 0;
    double seconds = 0;  // of all its runs
  };

  std::vector<Line> lines;  // those that ran, from the top
  std::optional<Problem> failure;
};

// The element draws as the one at `position` does under `key`. Nothing is printed or counted. Throws Error if
// the function cannot be traced, and Cancelled.
Walkthrough walk_through(std::string_view source, FunctionOptions options, const SignaturePtr& signature,
                         const std::vector<Tensor>& element, RandomKey key, int64_t position);

// The last few files that were decoded, for trying many functions on one element. Thread-safe.
class DecodedFiles {
 public:
  Tensor get(const fn::Operation& operation, const BytesView& file, const std::function<Tensor()>& decode);

 private:
  struct Entry {
    std::string how;
    std::string file;
    Tensor decoded;
  };

  std::mutex mutex_;
  std::deque<Entry> entries_;
};

// What a function's calls on images and sound give, one after another. Thread-safe.
class StepRecorder {
 public:
  struct Step {
    std::string builtin;            // empty for the last, which is the function's result
    std::vector<std::string> keys;  // of the values; empty where one is in no dict
    std::vector<Tensor> values;
  };

  // Throws Error if the function cannot be traced.
  StepRecorder(std::string_view source, FunctionOptions options, const SignaturePtr& signature);

  // Draws as walk_through() does. Throws Error and Cancelled.
  std::vector<Step> run(const std::vector<Tensor>& element, RandomKey key, int64_t position, int64_t epoch,
                        DecodedFiles& decoded) const;

 private:
  std::shared_ptr<const Program> program_;
};

}  // namespace headrace
