#include "tests/engine/nodes/sample_sources.h"

#include <fmt/core.h>

namespace headrace::testing {
namespace {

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
  if (type == "simulated") return "count: 12, open_ms: 0, read_ms: 0, bytes: 3";
  if (type == "image_folder" || type == "list_files") {
    for (int file = 0; file < 12; ++file)
      scratch.write(fmt::format("p/{}/{}.bmp", file % 2, file), grey_bmp(2, 2, static_cast<char>(file)));
    return type == "list_files" ? "pattern: 'p/*/*'" : "path: p";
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

}  // namespace headrace::testing
