#pragma once

#include <fmt/core.h>

#include <array>
#include <random>
#include <string>

namespace headrace::testing {

// A chain of stages of every kind, whose elements are one int64 `value` throughout.
class RandomPipeline {
 public:
  explicit RandomPipeline(unsigned seed) : random_(seed) {
    std::string last = add(fmt::format("type: range, stop: {}", below(120)));
    for (unsigned stage = 0; stage < 2 + seed % 6; ++stage) last = add_stage(last, true);
  }

  std::string nodes;

 private:
  int64_t below(int64_t bound) { return static_cast<int64_t>(random_() % bound); }
  std::string calls() { return std::array{"1", "3", "auto"}[below(3)]; }

  std::string add(const std::string& parameters) {
    std::string id = fmt::format("n{}", count_++);
    nodes += fmt::format(" {}: {{{}}}\n", id, parameters);
    return id;
  }
  std::string add_map(const std::string& input, const std::string& body, const char* on_error = "stop") {
    return add(fmt::format("type: map, input: {}, num_parallel_calls: {}, on_error: {}, fn: '{}'", input,
                           calls(), on_error, body));
  }

  std::string add_stage(const std::string& input, bool may_branch) {
    switch (below(may_branch ? 23 : 22)) {
      case 0:
        return add_map(input, "lambda x: x + random_int(0, 1000)");
      case 1:
        return add_map(input, "lambda x: x + 0 * (1 // (x % 7))", "skip");
      case 2:
        return add_map(input, "lambda x: x + 1 // (x % 211 - 200)");
      case 3:
        return add(fmt::format("type: shuffle, input: {}, buffer_size: {}", input,
                               below(3) == 0 ? "all" : std::to_string(1 + below(30))));
      case 4:
        return add(fmt::format("type: repeat, input: {}, count: {}", input, 1 + below(2)));
      case 5:
        return add(fmt::format("type: take, input: {}, count: {}", input, below(150)));
      case 6:
        return add("type: cache, accept: [frozen-randomness], input: " + input);
      case 7:
        return add(
            fmt::format("type: prefetch, input: {}, buffer_size: {}", input, below(2) == 0 ? "auto" : "3"));
      case 8:
        return add_map(add(fmt::format("type: batch, input: {}, batch_size: {}", input, 1 + below(5))),
                       "lambda x: sum(x) + x[0]");
      case 9:
        return add_map(add(fmt::format("type: zip, inputs: [{}, {}]", input,
                                       add_map(input, R"(lambda x: {"y": x * 3})"))),
                       R"(lambda value, y: {"value": value + y})");
      case 10:
        return add(
            fmt::format("type: filter, input: {}, num_parallel_calls: {}, fn: 'lambda x: (x + random_int(0, "
                        "2)) % 3 != 0'",
                        input, calls()));
      case 11:
        return add(fmt::format("type: skip, accept: [split-leak], input: {}, count: {}", input, below(20)));
      case 12: {
        const int64_t count = 1 + below(4);
        const int64_t index = below(count);
        return add(fmt::format("type: shard, input: {}, count: {}, index: {}, even: {}", input, count, index,
                               std::array{"off", "drop", "pad"}[below(3)]));
      }
      case 13:
        return add("type: split, fractions: {a: 3, b: 1}, part: a, key: value, input: " + input);
      case 14:
        return add(fmt::format("type: concatenate, inputs: [{}, {}, {}]", input,
                               add(fmt::format("type: range, stop: {}", below(9))), input));
      case 15:
        return add(fmt::format("type: mix, weights: [3, 1], inputs: [{}, {}]", input,
                               add(fmt::format("type: range, stop: {}", below(30)))));
      case 16:
        return add("type: unbatch, input: " + add_map(input, "lambda x: x + arange(x % 4)"));
      case 17:
        return add_map(add("type: padded_batch, batch_size: 3, pad_value: 7, input: " +
                           add_map(input, "lambda x: x + arange(x % 4)")),
                       "lambda x: sum(x)");
      case 18:
        return add_map(
            add("type: bucket_by_length, field: value, boundaries: [1, 3], batch_sizes: [2, 5, 3], input: " +
                add_map(input, "lambda x: x + arange(x % 4)")),
            "lambda x: sum(x)");
      case 19:
        return add_map(add(fmt::format("type: pack, length: 5, method: {}, input: {}",
                                       below(2) == 0 ? "concatenate" : "best_fit",
                                       add_map(input, "lambda x: x + arange(x % 7)"))),
                       R"(lambda value, segment_ids: {"value": sum(value * segment_ids)})");
      case 20:
        return add("type: exclude, origins: [1.csv line 3, 2.csv line 2, n0 element 5], input: " + input);
      case 21:
        return add(fmt::format(
            "type: concatenate, inputs: [{}, {}]", input,
            add("type: sample, weight: value, input: " + add("type: range, start: 1, stop: 20"))));
      default: {
        const std::string items = add_map(input, R"(lambda x: {"lo": x, "hi": x + x % 5})");
        const std::string branch =
            add_stage(add("type: range, start: '${item.lo}', stop: '${item.hi}'"), false);
        return add(
            fmt::format("type: interleave, input: {}, each: {}, cycle_length: {}, block_length: {}, "
                        "num_parallel_calls: {}",
                        items, branch, 1 + below(4), 1 + below(3), calls()));
      }
    }
  }

  std::mt19937 random_;
  int count_ = 0;
};

}  // namespace headrace::testing
