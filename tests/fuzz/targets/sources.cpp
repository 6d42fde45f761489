// Data files, read by their nodes. An input's first byte chooses the node's parameters.
#include <isa-l/crc.h>

#include <bit>

#include "core/data/digest.h"
#include "formats/annotations/yolo_labels.h"
#include "formats/writing/record_writer.h"
#include "io/file.h"
#include "pipeline/running/dry_run.h"
#include "tests/fuzz/targets/target.h"

namespace headrace::fuzz {
namespace {

using namespace std::string_literals;

const std::string kCoco =
    R"({"images": [{"id": 1, "file_name": "data", "height": 4, "width": 5}], "annotations": [
{"image_id": 1, "category_id": 2, "bbox": [0, 1, 2, 3], "segmentation": [[0, 0, 4.5, 1, 2, 9]], "keypoints": [1, 1, 2]},
{"image_id": 1, "category_id": 2, "bbox": [0, 1, 2, 3], "segmentation": {"size": [4, 5], "counts": "5312"}},
{"image_id": 1, "category_id": 2, "bbox": [0, 1, 2, 3], "segmentation": {"size": [4, 5], "counts": [3, 17]}}]})";

using AsFile = std::function<std::string(std::string_view)>;

Target source(const std::string& name, const std::vector<std::string>& parameters,
              const std::function<Seeds()>& seeds, const AsFile& as_file = {}) {
  const auto feed = [=](std::string_view input) {
    if (input.empty()) return;
    scratch_file("data", as_file ? as_file(input.substr(1)) : input.substr(1));
    const std::string& chosen = parameters[static_cast<uint8_t>(input[0]) % parameters.size()];
    int left = 200;
    show_first_elements(*checked(" a: {path: data, type: " + chosen + "}\n").find("a")->setup,
                        [&](const Chunk& element) {
                          digest(element, 0);
                          return --left == 0;
                        });
  };
  return {name, feed, seeds};
}

Target source(const std::string& name, const std::vector<std::string>& parameters, const Seeds& seeds,
              const AsFile& as_file = {}) {
  return source(
      name, parameters, [=] { return seeds; }, as_file);
}

std::string shard(decltype(ShardFormat::writer) format) {
  const CheckedPipeline rows =
      checked(R"( a: {type: values, fields: {n: [1, 2, 1], x: [.5, 2, 3], s: [u, vw, u]}}
 b: {type: map, input: a, fn: 'lambda n, x, s: {"n": n, "x": x, "s": s, "v": arange(n), "b": n > 1}'}
)");
  const NodeSetup& node = *rows.find("b")->setup;
  const std::filesystem::path path = scratch_file("data", "");
  ShardFile file(path);
  const auto writer = format({*node.facts.signature, file, "shard"});
  show_first_elements(node, [&](const Chunk& element) {
    writer->add(element, 0);
    return false;
  });
  writer->finish();
  file.publish();
  return '\0' + std::string(read_file(path.string()).view());
}

template <typename T>
std::string bytes_of(T number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

std::string with_checksum(std::string data) {
  const uint32_t crc =
      ~crc32_iscsi(reinterpret_cast<unsigned char*>(data.data()), static_cast<int>(data.size()), ~0U);
  return data + bytes_of(std::rotr(crc, 15) + 0xa282ead8U);
}

std::string record(std::string_view data) {
  return with_checksum(bytes_of(uint64_t{data.size()})) + with_checksum(std::string(data));
}

// Records parted by "\n\n\n", or after a "!" the file itself. Mutation would never get past the checksums.
std::string records(std::string_view input) {
  if (input.starts_with('!')) return std::string(input.substr(1));
  const size_t end = input.find("\n\n\n");
  return record(input.substr(0, end)) + (end == std::string_view::npos ? "" : record(input.substr(end + 3)));
}

std::string example() {
  const auto field = [](char tag, const std::string& body) {
    return std::string{tag, static_cast<char>(body.size())} + body;
  };
  const auto feature = [&](const std::string& name, char kind, const std::string& list) {
    return field('\x0a', field('\x0a', name) + field('\x12', field(kind, list)));
  };
  return field('\x0a', feature("n", '\x1a', field('\x0a', "\x01\x96\x01")) +
                           feature("s", '\x0a', field('\x0a', "text")) +
                           feature("f", '\x12', '\x0d' + bytes_of(1.5F)));
}

std::string npy(const std::string& type, const char* order, const char* shape) {
  const std::string header =
      fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': ({}), }}\n", type, order, shape);
  return "\0\x93NUMPY\x01\0"s + bytes_of(static_cast<uint16_t>(header.size())) + header +
         std::string(48, '\0');
}

}  // namespace

std::vector<Target> source_targets() {
  return {
      source("csv",
             {"csv", "csv, defaults: 0, missing: [NA]", "csv, names: [a, b], delimiter: '|', quote: none",
              "csv, types: float64, decimal: comma", "text_lines, encoding: utf-16"},
             {"\0id,name,x\n1,\"a,\"\"b\"\"\nc\",2.5e3\n\n007, d,-1\n"s,
              "\1\xef\xbb\xbfTitle\r\na;b;c\r\n1,5;NA;true\r\n2;3;false\r\n", "\2x|\"y\nz|w\n",
              "\3a\tb\n1.234,5\t2\n", "\0a\tb\nr1\t\"x\t1\nr2\t y\"\t2\n"s, "\4\xff\xfex\0\n\0"s}),
      source("jsonl", {"jsonl", "jsonl, defaults: 0", "jsonl, on_error: skip"},
             {"\0{\"a\": [[1, 2.5]], \"b\": \"\\u00e9\"}\n{\"a\": [[3, 4]], \"b\": \"\"}\n"s,
              "\0[{\"m\": [{\"r\": \"],\"}, {\"c\": [1, []]}]},\n {\"m\": {\"r\": NaN}}]"s,
              "\1{\"a\": 1, \"b\": {\"c\": true}}\n{\"a\": null}\n", "\2{\"a\": \"x\"}\n\n{\"a\": \"y\"}"}),
      source("parquet", {"parquet"}, [] { return Seeds{shard(parquet_writer)}; }),
      source("webdataset", {"webdataset"}, [] { return Seeds{shard(webdataset_writer)}; }),
      source("tfrecord",
             {"tfrecord", "tfrecord, raw: true",
              "tfrecord, features: {n: 'uint8[?]', f: float32}, defaults: {f: 0}"},
             {'\0' + example(), "\1!" + record("one") + record(""), '\2' + example() + "\n\n\n" + example()},
             records),
      source("npy", {"npy"},
             {npy("'<f4'", "False", "3, 4"), npy("'>i2'", "True", "2, 3, 4"), npy("'<U3'", "False", "4,"),
              npy("[('a', '<i4', (2,)), ('b', '|S4')]", "False", "4,")}),
      source("coco", {"coco, with: [boxes, masks, keypoints]", "coco, with: [masks], on_error: skip"},
             {'\0' + kCoco, '\1' + kCoco}),
      {"yolo",
       [](std::string_view input) {
         yolo::Labels labels;
         labels.keypoints = std::ssize(input) % 2;
         labels.add_image(input);
         promise(labels.points.size() == labels.boxes.size() * 3 * labels.keypoints,
                 "each object has its keypoints");
       },
       [] {
         return Seeds{"0 .5 .5 .2 .1\n1 0 0 1 0 1 1\n", "0 .5 .5 1 1 .5 .5 2"};
       }},
      source("idx", {"idx"}, {"\0\0\0\x08\x02\0\0\0\x02\0\0\0\x03uvwxyz"s, "\0\0\0\x0d\x01\0\0\0\x01wxyz"s})};
}

}  // namespace headrace::fuzz
