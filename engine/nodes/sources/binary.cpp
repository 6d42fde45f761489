#include <cstring>

#include "core/text.h"
#include "formats/arrays/npy_header.h"
#include "nodes/common/common.h"
#include "nodes/detection/source_guesses.h"
#include "nodes/sources/binary_source.h"

namespace headrace {
namespace {

constexpr double kMaxHeaderBytes = 1 << 30;
constexpr double kMaxStride = 1e12;

ArrayLayout windows_of(const Parameters& parameters) {
  const StoredType stored =
      StoredType::named(parameters.text("dtype"), parameters.text("byte_order") == "big").value();
  const int64_t length = parameters.integer("length");
  ArrayLayout windows{.name = "it",
                      .fields = {{parameters.text("field"), stored}},
                      .item_bytes = stored.bytes,
                      .row_shape = {length},
                      .stride = parameters.optional_integer("stride").value_or(length) * stored.bytes,
                      .is_windows = true};
  about_parameter("length", ProblemKind::Design, [&] { windows.check_limits(); });
  return windows;
}

// Some token files are bare numbers despite the name, so the contents decide.
void refuse_numpy_header(const std::string& path, Compression compression) {
  if (path.find(".npy") == std::string::npos) return;
  std::string mark(kNpyMark.size(), '\0');
  open_reader(path, {.compression = compression})->read(std::as_writable_bytes(std::span(mark)));
  if (mark != kNpyMark) return;
  fail(
      "{} starts with NumPy's header, which would be read as values. Use an npy node, or pass over it with "
      "header_bytes (usually 128).",
      path);
}

std::shared_ptr<const RecordFormat> make_binary(const RecordRequest& request) {
  const Parameters& parameters = request.parameters;
  const auto open = [windows = windows_of(parameters), header_bytes = parameters.integer("header_bytes"),
                     compression = compression_of(parameters)](const std::string& path) {
    if (header_bytes == 0) refuse_numpy_header(path, compression);
    std::unique_ptr<Reader> reader = open_reader(path, {.compression = compression});
    if (reader->discard(header_bytes) < header_bytes)
      fail("{} is shorter than its header_bytes, which is {}.", path, format_count(header_bytes));
    ArrayLayout layout = windows;
    layout.name = path;
    std::vector<OpenArray> arrays;
    arrays.push_back(rest_of_file(std::move(layout), path, std::move(reader), header_bytes, compression));
    return arrays;
  };
  auto format = std::make_shared<ArrayFormat>(paths_of(request), open);
  if (format->count == 0) {
    format->warnings.push_back({.message = fmt::format("no file is long enough for a window of {}.",
                                                       count_of(parameters.integer("length"), "value")),
                                .parameter = "length",
                                .code = "too-few-elements"});
  }
  return format;
}

void describe_binary(const NodeSetup& node, NodeFacts& facts) {
  describe_arrays(node, facts, make_binary);
  if (node.parameters.need_item()) return;
  facts.source.window_length = node.parameters.integer("length");
  facts.source.window_stride =
      node.parameters.optional_integer("stride").value_or(facts.source.window_length);
}

// Such files mostly hold tokens, whose width shows in where the zeros are.
Settings suggest_binary(const std::string& path, const std::string& /*written*/) {
  constexpr uint32_t kLargestVocabulary = 1 << 20;
  constexpr uint32_t kShardMark = 20240520;  // llm.c and its descendants: 256 int32s, and then uint16s
  constexpr int kUsualWindow = 1024;
  const std::string start = start_of_file(path);
  std::vector<uint32_t> words(start.size() / sizeof(uint32_t));
  if (!words.empty()) std::memcpy(words.data(), start.data(), words.size() * sizeof(uint32_t));

  const int header_bytes = !words.empty() && words.front() == kShardMark ? 1024 : 0;
  bool small = header_bytes == 0 && !words.empty();
  bool padded = words.size() > 1;
  for (size_t place = 0; place < words.size(); ++place) {
    small &= words[place] < kLargestVocabulary;
    padded &= place % 2 == 0 || words[place] == 0;
  }
  const int width = !small ? 2 : padded ? 8 : 4;
  const int length = std::clamp((static_cast<int>(start.size()) - header_bytes) / width, 1, kUsualWindow);
  return {{"dtype", Value::scalar(width == 8 ? "int64" : fmt::format("uint{}", 8 * width))},
          {"length", Value::scalar(std::to_string(length))},
          {"header_bytes", header_bytes > 0 ? Value::scalar(std::to_string(header_bytes)) : Value()},
          {"field", Value::scalar("tokens")},
          {"note", Value::scalar("The file does not say what it holds, so dtype and length are guesses.")}};
}

constexpr FileKind kBinaryFiles[] = {{FileContent::Numbers, "tokens (.bin)", "bin", nullptr, suggest_binary}};

}  // namespace

NodeDescriptor binary_node() {
  return array_source<make_binary>(
      {.type = "binary",
       .title = "Binary file",
       .help = "Windows over files of bare numbers, such as tokens. What is too short for a window at a "
               "file's end is left out.",
       .parameters = {{.name = "dtype",
                       .type = ParameterType::Choice,
                       .help = "The type of the stored numbers. uint32 and uint64 become int64.",
                       .words = {"uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64",
                                 "float16", "bfloat16", "float32", "float64", "bool"},
                       .starter = "uint16"},
                      {.name = "length",
                       .type = ParameterType::Integer,
                       .help = "How many numbers make a window.",
                       .minimum = 1,
                       .maximum = kMaxBinaryRecordBytes,
                       .starter = "1024"},
                      {.name = "stride",
                       .type = ParameterType::Integer,
                       .help = "How many numbers on the next window starts.",
                       .when_absent = "length",
                       .minimum = 1,
                       .maximum = kMaxStride},
                      {.name = "header_bytes",
                       .type = ParameterType::Integer,
                       .help = "How many bytes to pass over at the start of each file.",
                       .default_value = "0",
                       .minimum = 0,
                       .maximum = kMaxHeaderBytes},
                      {.name = "byte_order",
                       .type = ParameterType::Choice,
                       .help = "Which end of a number is stored first.",
                       .default_value = "little",
                       .words = {"little", "big"}},
                      compression_parameter("auto goes by each file's first bytes."),
                      field_parameter()},
       .recognises = kBinaryFiles,
       .describe = describe_binary});
}

}  // namespace headrace
