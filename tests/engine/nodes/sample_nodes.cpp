#include "tests/engine/nodes/sample_nodes.h"

#include <fmt/core.h>
#include <map>

#include "core/error.h"

namespace headrace::testing {
namespace {

// Each reads `a`, whose `value` is a list of 0 to 3 numbers, or `n`, whose `value` is one.
const std::map<std::string, std::string> kStages{
    {"map", "input: n, fn: 'lambda x: x + random_int(0, 1000)'"},
    {"python_map", "input: n, callable: 'sample:jitter', num_parallel_calls: 2"},
    {"python_flat_map", "input: n, callable: 'sample:some', num_parallel_calls: 2"},
    {"python_filter", "input: n, callable: 'sample:coin', num_parallel_calls: 2"},
    {"sample", "input: n, weight: value, count: 50"},
    {"filter", "input: n, fn: 'lambda x: random_uniform() < 0.7'"},
    {"shuffle", "input: a, buffer_size: 9"},
    {"interleave", "input: n, each: a, cycle_length: 3, block_length: 2"},
    {"repeat", "input: a, count: 2"},
    {"take", "input: a, count: 31"},
    {"skip", "input: a, count: 5"},
    {"exclude", "input: a, origins: [a element 3, a element 7]"},
    {"split", "input: a, fractions: {x: 0.7, y: 0.3}, part: x"},
    {"shard", "input: a, count: 3, index: 2, even: pad"},
    {"batch", "input: n, batch_size: 3"},
    {"padded_batch", "input: a, batch_size: 3"},
    {"bucket_by_length", "input: a, field: value, boundaries: [2], batch_sizes: [4, 3]"},
    {"unbatch", "input: a"},
    {"pack", "input: a, length: 5"},
    {"zip", "inputs: [a, other]"},
    {"concatenate", "inputs: [a, a]"},
    {"mix", "inputs: [a, a], weights: [2, 1]"},
    {"cache", "input: a, accept: [frozen-randomness]"},
    {"prefetch", "input: a"},
    {"consumer", "input: a"}};

const std::string kInputs =
    " n: {type: range, stop: 40}\n other: {type: range, stop: 40, field: other}\n"
    " a: {type: map, input: n, fn: 'lambda x: arange(x % 4) + random_int(0, 1000)'}\n";

constexpr int kFiles = 3;
constexpr int kRecordsEach = 7;

// `contents(first)` is a file whose records are numbered from `first`.
template <typename Contents>
std::string files_of(const Scratch& scratch, const std::string& extension, const Contents& contents) {
  for (int file = 0; file < kFiles; ++file)
    scratch.write(fmt::format("{}.{}", file, extension), contents(file * kRecordsEach));
  return "path: '*." + extension + "'";
}

template <typename Record>
auto records(const std::string& header, Record record) {
  return [=](int first) {
    std::string text = header;
    for (int number = first; number < first + kRecordsEach; ++number) text += record(number);
    return text;
  };
}

std::string one_byte(int number) { return {static_cast<char>(number)}; }

}  // namespace

std::string sample_source(const std::string& type, const Files& scratch) {
  if (type == "range") return "stop: 30";
  if (type == "values") return "fields: {x: [1, 2, 3, 4, 5, 6, 7, 8, 9]}";
  if (type == "python_source") return "callable: 'sample:jittered'";
  if (type == "python_dataset") return "callable: 'sample:Jittered'";
  if (type == "simulated") return "count: 12, open_ms: 0, read_ms: 0, bytes: 3";
  if (type == "image_folder" || type == "list_files") {
    for (int file = 0; file < 12; ++file)
      scratch.write(fmt::format("p/{}/{}.bmp", file % 2, file), grey_bmp(2, 2, static_cast<char>(file)));
    return type == "list_files" ? "pattern: 'p/*/*'" : "path: p";
  }
  if (type == "coco" || type == "yolo") {
    std::string images;
    std::string annotations;
    for (int file = 0; file < 12; ++file) {
      scratch.write(fmt::format("images/{}.bmp", file), grey_bmp(2, 2, static_cast<char>(file)));
      scratch.write(fmt::format("labels/{}.txt", file), fmt::format("{} .5 .5 1 1", file));
      images += fmt::format(R"({1}{{"id": {0}, "file_name": "images/{0}.bmp"}})", file, file > 0 ? "," : "");
      annotations += fmt::format(R"({}{{"image_id": {}, "category_id": 1, "bbox": [0, 0, 1, 1]}})",
                                 file > 0 ? "," : "", file / 2);
    }
    scratch.write("coco", fmt::format(R"({{"images": [{}], "annotations": [{}]}})", images, annotations));
    scratch.write("yolo", "train: images");
    return "path: " + type;
  }
  if (type == "idx")
    return files_of(scratch, "idx",
                    records(std::string("\0\0\x08\x01\0\0\0", 7) + one_byte(kRecordsEach), one_byte));
  if (type == "text_lines")
    return files_of(scratch, "txt", records("", [](int number) { return fmt::format("line {}\n", number); }));
  if (type == "csv")
    return files_of(scratch, "csv",
                    records("x,name\n", [](int number) { return fmt::format("{0},n{0}\n", number); }));
  if (type == "jsonl")
    return files_of(scratch, "jsonl",
                    records("", [](int number) { return fmt::format("{{\"x\": [{}, 1]}}\n", number); }));
  if (type == "npy")
    return files_of(scratch, "npy", records(npy("'|u1'", fmt::format("{},", kRecordsEach), ""), one_byte));
  if (type == "binary")
    return files_of(scratch, "bin", records("", one_byte)) + ", dtype: uint8, length: 2, stride: 1";
  if (!scratch.make("shards").empty()) return {};
  if (type == "tfrecord") return "path: '*.tfrecord', raw: true";
  if (type == "webdataset") return "path: '*.tar'";
  if (type == "parquet") return "path: '*.parquet'";
  return {};
}

std::string sample_pipeline(const std::string& type, const Files& scratch) {
  scratch.write(
      "sample.py",
      "import random\ndef jitter(value): return value + random.randrange(1000)\n"
      "def some(value): return (jitter(value) for _ in range(value % 3))\n"
      "def coin(value): return random.random() < 0.7\n"
      "class Jittered:\n  def __len__(self): return 30\n  def __getitem__(self, n): return jitter(n)\n"
      "def jittered(): return ({'value': jitter(n)} for n in range(30))\n");
  const std::string parameters = kStages.contains(type) ? kStages.at(type) : sample_source(type, scratch);
  if (parameters.empty()) fail("a new node needs a line in kStages or in sample_source()");
  return fmt::format("{} it: {{type: {}, {}}}\noutput: it\n", kInputs, type, parameters);
}

}  // namespace headrace::testing
