#pragma once

#include <map>
#include <mutex>

#include "function/function.h"
#include "tests/support/suite.h"

namespace headrace::testing {

struct RecordedEffects : Effects {
  void print(std::string_view line) override;
  void count(std::string_view name, int64_t amount) override;
  void warn(std::string_view message) override { warnings.emplace_back(message); }
  bool wants_lines() const override { return true; }
  void line(int line, std::string_view values, double seconds) override;

  std::mutex mutex;
  std::vector<std::string> printed;
  std::vector<std::string> warnings;
  std::vector<std::string> lines;  // "2: x = 1"
  std::vector<double> line_seconds;
  std::map<std::string, int64_t> counters;
};

// Elements with one field, i, from 0 to below `count`.
Chunk counting(int64_t count);
// What a function that cannot fail makes of those.
Chunk made_by(std::string_view source, int64_t count);

struct Way {
  FunctionOptions options;
  int64_t chunk_size = 1 << 30;
  bool offers_destinations = false;
  bool lists = false;  // whether the input's columns are lists
  bool spare_cores = false;
};

// Each element as its fields' values, "1, [2.0]", or as "line:column: message" if it fails. Floats are exact.
std::vector<std::string> run_one_way(std::string_view source, const Chunk& input, const Way& way = {});

// The elements joined by " | ", if optimised, unoptimised and eager runs in various chunks all agree, else a
// description of how they differ. An error while tracing gives "line:column: message".
std::string run_every_way(std::string_view source, const Chunk& input,
                          const Constant::Members& variables = {});
inline std::string run_every_way(std::string_view source, int64_t count = 1) {
  return run_every_way(source, counting(count));
}

// The output's signature for the input `counting`.
std::string signature_of(std::string_view source);
Explanation explanation_of(std::string_view source, const Chunk& input = counting(1));

}  // namespace headrace::testing

#define COMPARE_TEXT(actual, expected) \
  QCOMPARE(QString::fromStdString(actual), QString::fromStdString(expected))
