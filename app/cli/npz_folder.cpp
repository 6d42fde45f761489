#include "app/cli/npz_folder.h"

#include <archive.h>
#include <archive_entry.h>

#include "core/work.h"
#include "formats/writing/npy_bytes.h"
#include "io/file.h"

namespace headrace::cli {
namespace {

// A field's name comes from the data, and must not lead out of the folder that the file is unzipped into.
std::string member_name(const std::string& field) {
  const bool leads_out = field.starts_with('/') || ('/' + field).find("/../") != std::string::npos ||
                         field.find('\\') != std::string::npos;
  std::string name;
  for (const char letter : field)
    name += leads_out && letter == '/' ? "%2F" : letter == '\\' ? "%5C" : std::string(1, letter);
  return name + ".npy";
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
