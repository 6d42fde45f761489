#include "formats/arrays/npy.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "core/count.h"
#include "core/error.h"
#include "core/text.h"
#include "core/work.h"
#include "formats/arrays/npy_header.h"
#include "io/archive.h"
#include "io/location.h"

namespace headrace {
namespace {

constexpr size_t kMaxArrays = 256;
constexpr size_t kMaxZipEntries = 100'000;
constexpr int64_t kBandBytes = 32 << 20;
constexpr int64_t kMostRowsInABand = 4096;

// Gives the rows of an array that is stored in Fortran order, where each is spread over the whole file. It
// gathers a band of them at a time.
class FortranRows : public Reader {
 public:
  FortranRows(OpenArray stored, std::string path) : stored_(std::move(stored)), path_(std::move(path)) {}

 private:
  size_t read_some(std::span<std::byte> out) override {
    if (unread_.empty()) gather_band();
    const size_t count = std::min(out.size(), unread_.size());
    std::copy_n(unread_.begin(), count, out.begin());
    unread_ = unread_.subspan(count);
    return count;
  }

  void open() {
    const ArrayLayout& array = stored_.layout;
    const int64_t bytes = multiply_counts(*array.rows, array.row_bytes());
    if (array.verbatim_offset && bytes > kBandBytes) {
      file_ = open_random_access(path_);
      offset_ = *array.verbatim_offset;
    } else {
      const std::string too_large = fmt::format(
          "{} is in Fortran order, and is compressed, remote or cut short, so that it must be held whole: "
          "the "
          "limit is {}. Save numpy.ascontiguousarray(array) instead.",
          array.name, format_bytes(kMaxUnpackedBytes));
      if (bytes > kMaxUnpackedBytes) throw Error(too_large);
      file_ = hold_in_memory(*stored_.rows, too_large);
      if (file_->size() != bytes) {
        fail("{} is damaged: it holds {} bytes of values, but its header promises {}.", array.name,
             format_count(file_->size()), format_count(bytes));
      }
    }
    band_rows_ =
        std::clamp<int64_t>(kBandBytes / array.row_bytes(), 1, std::min(kMostRowsInABand, *array.rows));
    band_.emplace(band_rows_ * array.row_bytes());
  }

  void gather_band() {
    if (!file_) open();
    const ArrayLayout& array = stored_.layout;
    const int64_t rows = std::min(band_rows_, *array.rows - next_row_);
    if (rows == 0) return;
    const int64_t row_bytes = array.row_bytes();
    std::vector<std::byte> column(rows * array.item_bytes);
    for (int64_t item = 0, items = array.row_shape.count(); item < items; ++item) {
      if (item % 256 == 0) throw_if_cancelled();
      const int64_t first = stored_place(item) * *array.rows + next_row_;
      if (file_->read_at(offset_ + first * array.item_bytes, column) < column.size())
        fail("{} has been cut short since the run began.", array.name);
      for (int64_t row = 0; row < rows; ++row) {
        std::memcpy(band_->data() + row * row_bytes + item * array.item_bytes,
                    column.data() + row * array.item_bytes, array.item_bytes);
      }
    }
    next_row_ += rows;
    unread_ = {band_->data(), static_cast<size_t>(rows * row_bytes)};
  }

  // Converts an item's index within a row to Fortran order, in which the first axis varies fastest.
  int64_t stored_place(int64_t item) const {
    const Shape& shape = stored_.layout.row_shape;
    int64_t place = 0;
    for (int axis = shape.rank() - 1; axis >= 0; item /= shape[axis--])
      place = place * shape[axis] + item % shape[axis];
    return place;
  }

  OpenArray stored_;
  std::string path_;
  std::unique_ptr<RandomAccessFile> file_;
  int64_t offset_ = 0;
  int64_t band_rows_ = 0;
  int64_t next_row_ = 0;
  std::optional<Buffer> band_;
  std::span<const std::byte> unread_;
};

class Stretch : public Reader {
 public:
  Stretch(std::shared_ptr<const RandomAccessFile> file, int64_t begin, int64_t end)
      : file_(std::move(file)), offset_(begin), end_(end) {}

 private:
  size_t read_some(std::span<std::byte> out) override {
    const size_t got = file_->read_at(offset_, out.first(std::min<size_t>(out.size(), end_ - offset_)));
    offset_ += static_cast<int64_t>(got);
    return got;
  }

  std::shared_ptr<const RandomAccessFile> file_;
  int64_t offset_;
  int64_t end_;
};

OpenArray in_row_order(OpenArray array, bool fortran_order, const std::string& path) {
  ArrayLayout layout = array.layout;
  if (!fortran_order || layout.row_shape.count() == 1 || layout.rows == 0 || layout.row_bytes() == 0)
    return array;
  layout.verbatim_offset.reset();
  return {std::move(layout), std::make_unique<FortranRows>(std::move(array), path)};
}

std::string mark_of(Reader& reader) {
  std::string mark(kNpyMark.size(), '\0');
  mark.resize(reader.read(std::as_writable_bytes(std::span(mark))));
  return mark;
}

// The places of `columns` among `names`, or all of them.
std::vector<size_t> chosen(const std::vector<std::string>& names, const std::vector<std::string>& columns,
                           const std::string& path) {
  std::vector<size_t> places;
  for (size_t place = 0; columns.empty() && place < names.size(); ++place) places.push_back(place);
  for (const std::string& column : columns) {
    const size_t place = std::find(names.begin(), names.end(), column) - names.begin();
    if (place == names.size())
      fail("{} has nothing called {}. {}", path, column, suggest_name(column, names));
    if (std::find(places.begin(), places.end(), place) == places.end()) places.push_back(place);
  }
  return places;
}

class Npz {
 public:
  Npz(const std::string& path, bool is_wrapped)
      : path_(path), is_in_place_(!is_wrapped && !is_remote(path)), file_(open_unpacked(path)) {
    const auto zip = Archive::of_zip(path_, file_);
    for (size_t place = 0; const std::optional<ArchiveEntry> entry = zip->next_entry(); ++place) {
      if (place == kMaxZipEntries) fail("{} holds more than {} files.", path_, format_count(kMaxZipEntries));
      if (!entry->name.ends_with(".npy") || entry->name.starts_with("__MACOSX/")) continue;
      names_.push_back(entry->name.substr(0, entry->name.rfind('.')));
      places_.push_back(place);
    }
    if (names_.empty()) fail("{} is a zip file, but holds no .npy arrays.", path_);
  }

  std::vector<OpenArray> open(const std::vector<std::string>& columns) const {
    const std::vector<size_t> wanted = chosen(names_, columns, path_);
    if (wanted.size() > kMaxArrays) {
      fail("{} has {}: the limit is {}. Name the ones to read in columns.", path_,
           count_of(std::ssize(wanted), "array"), kMaxArrays);
    }
    std::vector<OpenArray> arrays;
    for (const size_t index : wanted) {
      try {
        arrays.push_back(open_array(index));
      } catch (Error& error) {
        if (wanted.size() > 1) error.problem.message += " To leave it out, name the other arrays in columns.";
        throw;
      }
      if (arrays.back().layout.rows == arrays.front().layout.rows) continue;
      fail("in {}, {} has {} but {} has {}. Name arrays of one length in columns.", path_,
           names_[wanted.front()], count_of(*arrays.front().layout.rows, "row"), names_[index],
           format_count(*arrays.back().layout.rows));
    }
    return arrays;
  }

 private:
  // Each array gets its own reader, because the arrays are read in step.
  OpenArray open_array(size_t index) const {
    std::unique_ptr<Archive> zip = Archive::of_zip(path_, file_);
    std::optional<ArchiveEntry> entry;
    for (size_t place = 0; place <= places_[index]; ++place) entry = zip->next_entry();
    const std::string name = fmt::format("array {} of {}", names_[index], path_);
    if (!entry || mark_of(*zip) != kNpyMark) fail("{} is not in NumPy's format.", name);

    NpyHeader header = read_npy_header(*zip, name, names_[index], names_[index] + '_');
    const int64_t bytes =
        add_counts(header.bytes, multiply_counts(*header.layout.rows, header.layout.stride));
    if (is_in_place_ && entry->verbatim_offset && entry->size == bytes &&
        bytes <= file_->size() - *entry->verbatim_offset)
      header.layout.verbatim_offset = *entry->verbatim_offset + header.bytes;
    OpenArray array{std::move(header.layout), std::move(zip)};
    if (const auto start = array.layout.verbatim_offset) {
      array.reopen = [file = file_, start, end = *entry->verbatim_offset + bytes](int64_t offset) {
        return std::make_unique<Stretch>(file, *start + offset, end);
      };
    }
    return in_row_order(std::move(array), header.fortran_order, path_);
  }

  const std::string& path_;
  bool is_in_place_;
  std::shared_ptr<const RandomAccessFile> file_;
  std::vector<std::string> names_;
  std::vector<size_t> places_;  // each array's index among the entries
};

OpenArray open_npy(const std::string& path, std::unique_ptr<Reader> reader, const std::string& field,
                   const std::vector<std::string>& columns) {
  NpyHeader header = read_npy_header(*reader, path, field, "");
  const std::vector<ItemField> all = std::exchange(header.layout.fields, {});
  std::vector<std::string> names;
  names.reserve(all.size());
  for (const ItemField& member : all) names.push_back(member.name);
  for (const size_t place : chosen(names, columns, path)) header.layout.fields.push_back(all[place]);
  return in_row_order(rest_of_file(std::move(header.layout), path, std::move(reader), header.bytes),
                      header.fortran_order, path);
}

}  // namespace

std::vector<OpenArray> open_numpy(const std::string& path, const std::string& field,
                                  const std::vector<std::string>& columns) {
  std::unique_ptr<Reader> reader = open_reader(path);
  const std::string mark = mark_of(*reader);
  std::vector<OpenArray> arrays;
  if (mark == kNpyMark) {
    arrays.push_back(open_npy(path, std::move(reader), field, columns));
  } else if (mark.starts_with("PK")) {
    const bool is_wrapped = reader->compressed();
    reader.reset();
    arrays = Npz(path, is_wrapped).open(columns);
  } else if (mark.starts_with('\x80')) {
    fail("{} is a pickle, which could run code and is never loaded. Write it with numpy.save.", path);
  } else {
    fail("{} is not an .npy or .npz file: it does not start as one does. For bare values, use a binary node.",
         path);
  }
  std::set<std::string_view> names;
  for (const OpenArray& array : arrays) {
    for (const ItemField& member : array.layout.fields) {
      if (!names.insert(member.name).second) fail("{} has two fields called {}.", path, member.name);
    }
  }
  return arrays;
}

}  // namespace headrace
