#include "app/cli/npz_folder.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>

#include "core/work.h"
#include "io/file.h"

namespace headrace::cli {
namespace {

struct Array {
  std::string type;  // as NumPy spells it
  std::string data;
};

// numpy.reshape(numpy.array([...], "O"), shape), in pickle's protocol 4.
std::string pickled(const Tensor& tensor) {
  std::string text =
      "\x80\x04"
      "cnumpy\nreshape\ncnumpy\narray\n(";
  for (const BytesView& value : tensor.values<BytesView>()) {
    const uint64_t size = value.view().size();
    text.append("\x8e").append(reinterpret_cast<const char*>(&size), sizeof size).append(value.view());
  }
  text += "lVO\n\x86R(";
  for (const int64_t size : tensor.shape()) text += fmt::format("I{}\n", size);
  return text + "t\x86R.";
}

// NumPy's S type pads with zeros, and so drops a value's trailing zeros. V keeps them, but needs values of
// one size.
Array array_of_bytes(const Tensor& tensor) {
  const auto values = tensor.values<BytesView>();
  size_t width = 1;
  for (const BytesView& value : values) width = std::max(width, value.view().size());
  const bool ends_in_zero =
      std::ranges::any_of(values, [](const BytesView& value) { return value.view().ends_with('\0'); });
  if (ends_in_zero &&
      std::ranges::any_of(values, [&](const BytesView& value) { return value.view().size() < width; }))
    return {"|O", pickled(tensor)};
  Array array{fmt::format("|{}{}", ends_in_zero ? 'V' : 'S', width)};
  for (const BytesView& value : values)
    array.data.append(value.view()).append(width - value.view().size(), '\0');
  return array;
}

// A field's name comes from the data, and must not lead out of the folder that the file is unzipped into.
std::string member_name(const std::string& field) {
  const bool leads_out = field.starts_with('/') || ('/' + field).find("/../") != std::string::npos ||
                         field.find('\\') != std::string::npos;
  std::string name;
  for (const char letter : field)
    name += leads_out && letter == '/' ? "%2F" : letter == '\\' ? "%5C" : std::string(1, letter);
  return name + ".npy";
}

Array array_of(const Tensor& tensor) {
  if (tensor.dtype() == DType::Bytes) return array_of_bytes(tensor);
  Array array;
  if (tensor.dtype() == DType::BFloat16) {  // which NumPy does not have
    for (const BFloat16 value : tensor.values<BFloat16>()) {
      const auto wide = static_cast<float>(value);
      array.data.append(reinterpret_cast<const char*>(&wide), sizeof wide);
    }
    array.type = "<f4";
  } else {
    // Each name starts with NumPy's letter for its kind: bool, uint, int, float.
    array.type = fmt::format("<{}{}", name_of(tensor.dtype()).front(), size_of(tensor.dtype()));
    array.data.assign(reinterpret_cast<const char*>(tensor.data()), tensor.byte_size());
  }
  return array;
}

std::string to_npy(const Tensor& tensor) {
  constexpr size_t kPreamble = 10;
  const Array array = array_of(tensor);
  std::string shape;
  for (const int64_t size : tensor.shape()) shape += fmt::format("{}, ", size);
  std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", array.type, shape);
  header.append(63 - (kPreamble + header.size()) % 64, ' ') += '\n';
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size() & 0xff) +
         static_cast<char>(header.size() >> 8) + header + array.data;
}

std::string to_npz(const Chunk& chunk, int64_t element) {
  std::string bytes;
  const std::unique_ptr<archive, decltype(&archive_write_free)> zip(archive_write_new(), archive_write_free);
  const auto check = [&](la_ssize_t status) {
    if (status < 0) fail("cannot make an .npz file: {}.", archive_error_string(zip.get()));
  };
  const auto append = [](archive*, void* target, const void* data, size_t size) {
    static_cast<std::string*>(target)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  check(archive_write_set_format_zip(zip.get()));
  check(archive_write_zip_set_compression_store(zip.get()));
  check(archive_write_set_bytes_per_block(zip.get(), 0));
  check(archive_write_open(zip.get(), &bytes, nullptr, append, nullptr));
  for (size_t field = 0; field < chunk.columns.size(); ++field) {
    const std::string npy = to_npy(chunk.columns[field].row(element));
    const std::unique_ptr<archive_entry, decltype(&archive_entry_free)> entry(archive_entry_new(),
                                                                              archive_entry_free);
    archive_entry_set_pathname(entry.get(), member_name((*chunk.signature)[field].name).c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), std::ssize(npy));
    check(archive_write_header(zip.get(), entry.get()));
    check(archive_write_data(zip.get(), npy.data(), npy.size()));
  }
  check(archive_write_close(zip.get()));
  return bytes;
}

}  // namespace

NpzFolder::NpzFolder(std::filesystem::path folder, int64_t first_number)
    : folder_(std::move(folder)), saved_(first_number) {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) fail("cannot make the folder {}: {}.", folder_.string(), error.message());
}

void NpzFolder::save(const Chunk& chunk) {
  for (int64_t element = 0; element < chunk.size; ++element, ++saved_) {
    throw_if_cancelled();
    write_file_atomically(next_path(), to_npz(chunk, element), Durability::Unsynced);
  }
}

bool NpzFolder::has_leftovers() const { return std::filesystem::exists(next_path()); }

std::filesystem::path NpzFolder::next_path() const { return folder_ / fmt::format("{:06}.npz", saved_); }

}  // namespace headrace::cli
