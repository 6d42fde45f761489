// What Headrace stores and reads back: caches, checkpoints and traces.
#include <nlohmann/json.hpp>

#include "cache/cache_file.h"
#include "cache/folder.h"
#include "core/data/digest.h"
#include "core/random.h"
#include "io/file.h"
#include "plan/checkpoint.h"
#include "plan/run.h"
#include "profile/trace_export.h"
#include "recording/recording.h"
#include "tests/fuzz/targets/target.h"

namespace headrace::fuzz {
namespace {

const std::string kKey(32, 'a');

// Every stage that leaves seek points.
CheckedPipeline pipeline() {
  scratch_file("rows.csv", "value\n1\n2\n3\n4\n5\n6\n7\n8\n9\n");
  return checked(R"(
  rows: {type: csv, path: rows.csv}
  inner: {type: range, stop: "${item.value}"}
  woven: {type: interleave, input: rows, each: inner, num_parallel_calls: 1}
  odd: {type: filter, input: woven, fn: 'lambda x: x % 3 > 0'}
  both: {type: mix, inputs: [odd, rows]}
  again: {type: repeat, input: both, count: 2}
  mixed: {type: shuffle, input: again, buffer_size: 5}
  lists: {type: map, input: mixed, num_parallel_calls: 1, fn: 'lambda x: {"v": arange(x), "s": f"{x}"}'}
  batches: {type: bucket_by_length, input: lists, field: v, boundaries: [3], batch_sizes: [2, 3]}
)");
}

void feed_cache(std::string_view input) {
  const cache::CacheFile file(scratch_file("cache", input), kKey);
  for (size_t block = 0; block < file.blocks(); ++block) {
    const Chunk chunk = file.read(block);
    for (int64_t element = 0; !chunk.failed() && element < chunk.size; ++element) digest(chunk, element);
  }
}

Seeds cache_seeds() {
  const std::filesystem::path folder = scratch_file("cache", "").parent_path();
  cache::CacheWriter writer(cache::Draft::begin(folder, kKey), kKey);
  Run(pipeline(), {.limit = 4}).execute([&](const Chunk& chunk) { writer.add(chunk); });
  writer.add(Chunk::failure({.message = "it failed."}));
  writer.publish("for people", "");
  return {std::string(read_file(cache::path_of(folder, kKey).string()).view())};
}

void feed_checkpoint(std::string_view input) {
  // Mutation would never get past the checksum.
  auto json = nlohmann::ordered_json::parse(input.substr(0, 20'000), nullptr, false);
  if (json.is_object()) {
    json.erase("checksum");
    const std::string checksum = fmt::format("{:016x}", RandomKey().derive(json.dump()).bits());
    json["checksum"] = checksum;
  }
  const Checkpoint saved = parse_checkpoint(json.is_object() ? json.dump() : input);
  Run(pipeline(), {.limit = 4, .threads = 1, .trace = false, .resume = saved.progress})
      .execute({}, deadline());
}

Seeds checkpoint_seeds() {
  Seeds all;
  for (const int64_t limit : {2, 9, 20}) {
    Checkpoint checkpoint = make_checkpoint(pipeline(), 0);
    Run run(pipeline(), {.limit = limit, .resume = Progress()});
    run.execute();
    checkpoint.progress = run.progress();
    all.push_back(to_json(checkpoint));
  }
  return all;
}

void feed_trace(std::string_view input) {
  const Recording recording = parse_trace(input);
  const Report report = recording.profile->report();
  recording.profile->statistics(0, report.seconds);
  recording.profile->timeline(0, report.seconds, report.seconds / 100);
  to_trace_json(*recording.profile);
}

Seeds trace_seeds() {
  Run run(checked(" a: {type: range, stop: 4}\n b: {type: map, input: a, fn: 'lambda x: x'}\n c: {type: "
                  "prefetch, input: b}\n"),
          {.detail = {.flow = true}});
  run.execute();
  return {to_trace_json(*run.profile())};
}

}  // namespace

std::vector<Target> stored_targets() {
  return {{"cache", feed_cache, cache_seeds},
          {"checkpoint", feed_checkpoint, checkpoint_seeds},
          {"trace", feed_trace, trace_seeds}};
}

}  // namespace headrace::fuzz
