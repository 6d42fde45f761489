#include <algorithm>

#include "core/text.h"
#include "io/reader.h"
#include "nodes/common.h"

namespace headrace {
namespace {

constexpr int64_t kChunkBytes = 1 << 20;
constexpr int64_t kMaxRowBytes = 1 << 30;
constexpr int kMaxAxes = kMaxElementRank + 1;

// Two zero bytes, a type code, the number of axes, each axis's size, then the values; all big-endian.
class IdxFile {
 public:
  explicit IdxFile(const std::string& path) : path_(path), reader_(open_reader(path)) {
    const uint32_t magic = read_word();
    const auto dtype = dtype_of_code(magic >> 8);
    const int axes = static_cast<int>(magic & 0xff);
    if (!dtype || axes == 0) fail("{} is not an IDX file: it does not start as one does.", path_);
    if (axes > kMaxAxes) fail("{} has {} axes: the limit is {}.", path_, axes, kMaxAxes);
    row.dtype = *dtype;
    rows = read_word();
    for (int axis = 1; axis < axes; ++axis) row.shape.push_back(read_word());
    row_bytes_ = multiply_counts(row.shape.count(), static_cast<int64_t>(size_of(row.dtype)));
    if (row_bytes_ > kMaxRowBytes)
      fail("{} has rows of {}: the limit is {}.", path_, to_string(row), format_bytes(kMaxRowBytes));
  }

  // The next rows; none at the end. Throws Error at the first row that is not whole.
  Tensor read(int64_t most) {
    const int64_t wanted = std::min(
        {most, rows - position, std::max<int64_t>(1, kChunkBytes / std::max<int64_t>(1, row_bytes_))});
    Tensor values = Tensor::empty(row.dtype, row.shape.with_leading(wanted));
    if (wanted == 0) {
      if (goes_on()) fail("{} goes on after the {} that its header promises.", path_, count_of(rows, "row"));
      return values;
    }
    const auto got = static_cast<int64_t>(reader_->read({values.data(), values.byte_size()}));
    const int64_t whole = row_bytes_ == 0 ? wanted : got / row_bytes_;
    if (whole == 0) {
      goes_on();
      fail("{} is cut short: it ends in row {} of {}.", path_, position, format_count(rows));
    }
    if (const size_t width = size_of(row.dtype); width > 1) {
      for (std::byte* value = values.data(); value < values.data() + whole * row_bytes_; value += width)
        std::reverse(value, value + width);
    }
    position += whole;
    return values.rows(0, whole);
  }

  TensorType row;
  int64_t rows = 0;
  int64_t position = 0;

 private:
  static std::optional<DType> dtype_of_code(uint32_t code) {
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

  // This also brings out any damage that the reader has held back.
  bool goes_on() {
    std::byte extra{};
    return reader_->read({&extra, 1}) > 0;
  }

  uint32_t read_word() {
    uint32_t word = 0;
    if (reader_->read(std::as_writable_bytes(std::span(&word, 1))) < sizeof word)
      fail("{} is too short to be an IDX file.", path_);
    return __builtin_bswap32(word);
  }

  std::string path_;
  std::unique_ptr<Reader> reader_;
  int64_t row_bytes_ = 0;
};

struct IdxSet {
  std::vector<NamedFile> files;
  SignaturePtr signature;
  std::optional<int64_t> rows = 0;
};

std::shared_ptr<IdxSet> set_of(const NodeSetup& node, const Parameters& resolved) {
  return node.prepared<IdxSet>(resolved, [](const Parameters& parameters) {
    auto set = std::make_shared<IdxSet>(IdxSet{parameters.files("path")});
    const bool skipping = parameters.text("on_error") == "skip";
    about_parameter("path", ProblemKind::Data, [&] {
      for (const NamedFile& named : set->files) {
        try {
          const IdxFile file(named.path);
          if (!set->signature) set->signature = make_signature({{parameters.text("field"), file.row}});
          if (set->rows) *set->rows += file.rows;
        } catch (const Error&) {
          // Only when no file tells the signature is a bad header more than its own element's failure.
          if (!set->signature && (!skipping || &named == &set->files.back())) throw;
          set->rows.reset();
        }
      }
    });
    return set;
  });
}

class IdxStream : public Stream {
 public:
  explicit IdxStream(const Opening& opening) {
    try {
      set_ = set_of(opening.node(), opening.parameters());
    } catch (const Error& error) {  // an item's file, which the check could not see, and which may be skipped
      failure_ = Chunk::failure(error.problem);
    }
  }

  Chunk next(int64_t most) override {
    if (!set_) return std::exchange(failure_, {});
    while (file_ || next_file_ < set_->files.size()) {
      try {
        if (!file_) open(set_->files[next_file_++].path);
        Tensor values = file_->read(most);
        if (const int64_t count = values.shape()[0]; count > 0) {
          return {set_->signature,
                  count,
                  {Column(std::move(values))},
                  Origins(records_, file_->position - count, count)};
        }
        file_.reset();
      } catch (const Error& error) {
        file_.reset();
        return Chunk::failure(error.problem);
      }
    }
    return {};
  }

 private:
  void open(const std::string& path) {
    file_.emplace(path);
    records_ = numbered_records(path + " row");
    if (const TensorType& expected = set_->signature->front().type; file_->row != expected) {
      fail("{} has rows of {}, but the first file's are {}.", path, to_string(file_->row),
           to_string(expected));
    }
  }

  std::shared_ptr<IdxSet> set_;
  Chunk failure_;
  size_t next_file_ = 0;
  std::optional<IdxFile> file_;
  RecordNamesPtr records_;
};

void describe(const NodeSetup& node, NodeFacts& facts) {
  if (node.parameters.need_item()) return;
  const auto set = set_of(node, node.parameters);
  facts.signature = set->signature;
  facts.count = set->rows;
  facts.summary = set->rows ? count_of(*set->rows, "row") : count_of(std::ssize(set->files), "file");
}

}  // namespace

NodeDescriptor idx_node() {
  return {.type = "idx",
          .title = "IDX file",
          .family = NodeFamily::Source,
          .help = "The rows of MNIST-style files, plain, gzip or zstd.",
          .parameters = {{.name = "path",
                          .type = ParameterType::Files,
                          .help = "A file, a glob, a brace range, or a list of those."},
                         field_parameter()},
          .describe = describe,
          .open = open_stream<IdxStream>};
}

}  // namespace headrace
