#include "nodes/common/common.h"
#include "nodes/sources/binary_source.h"

namespace headrace {
namespace {

constexpr int kMaxAxes = kMaxElementRank + 1;

std::optional<DType> dtype_of_code(uint32_t code) {
  switch (code) {
    case 0x08:
      return DType::UInt8;
    case 0x09:
      return DType::Int8;
    case 0x0b:
      return DType::Int16;
    case 0x0c:
      return DType::Int32;
    case 0x0d:
      return DType::Float32;
    case 0x0e:
      return DType::Float64;
    default:
      return std::nullopt;
  }
}

// Two zero bytes, a type code, the number of axes, each axis's size, then the values; all big-endian.
std::vector<OpenArray> open_idx(const std::string& path, const std::string& field) {
  std::unique_ptr<Reader> reader = open_reader(path);
  const auto read_word = [&] {
    uint32_t word = 0;
    if (reader->read(std::as_writable_bytes(std::span(&word, 1))) < sizeof word)
      fail("{} is too short to be an IDX file.", path);
    return __builtin_bswap32(word);
  };
  const uint32_t magic = read_word();
  const auto dtype = dtype_of_code(magic >> 8);
  const int axes = static_cast<int>(magic & 0xff);
  if (!dtype || axes == 0) fail("{} is not an IDX file: it does not start as one does.", path);
  if (axes > kMaxAxes) fail("{} has {} axes: the limit is {}.", path, axes, kMaxAxes);

  const StoredType stored = StoredType::plain(*dtype, true);
  ArrayLayout layout{
      .name = path, .fields = {{field, stored}}, .item_bytes = stored.bytes, .rows = read_word()};
  for (int axis = 1; axis < axes; ++axis) layout.row_shape.push_back(read_word());
  std::vector<OpenArray> arrays;
  arrays.push_back(
      rest_of_file(std::move(layout), path, std::move(reader), (axes + 1) * int64_t{sizeof magic}));
  return arrays;
}

std::shared_ptr<const RecordFormat> make_idx(const RecordRequest& request) {
  return std::make_shared<ArrayFormat>(
      paths_of(request),
      [field = request.parameters.text("field")](const std::string& path) { return open_idx(path, field); });
}

bool has_idx_magic(std::string_view start) {
  return start.size() > 8 && start[0] == 0 && start[1] == 0 && dtype_of_code(start[2]) && start[3] > 0 &&
         start[3] <= kMaxAxes;
}

// It has no extension, since a .idx is as often some other file's index.
constexpr FileKind kIdxFiles[] = {{FileContent::Arrays, "IDX", "", has_idx_magic, suggest_field}};

}  // namespace

NodeDescriptor idx_node() {
  return array_source<make_idx>({.type = "idx",
                                 .title = "IDX file",
                                 .help = "The rows of MNIST-style files, plain or compressed.",
                                 .parameters = {field_parameter()},
                                 .recognises = kIdxFiles});
}

}  // namespace headrace
