#pragma once

#include <optional>
#include <string>
#include <vector>

// What a file's name and first bytes suggest about how to read it.
namespace headrace {

// Decompressed. Empty if it cannot be read.
std::string start_of_file(const std::string& path);

// The lines among those bytes, without empty ones and without a last one that may be cut short.
std::vector<std::string> first_lines(const std::string& path);

std::string file_name_of(const std::string& path);
// In lower case, past any compression, and without a shard's number, as in train.tfrecord-00001-of-00008.
std::string extension_of(const std::string& path);
// Its runs of letters, in lower case.
std::vector<std::string> words_of(std::string_view text);
// `list` has spaces between its words.
bool has_word(std::string_view list, std::string_view word);

inline constexpr std::string_view kPhotoExtensions =
    "jpg jpeg jpe jfif png webp bmp tif tiff gif ppm pgm pbm pnm";

// A table with a column that names files, each as `prefix` + cell + `suffix`.
struct FileColumn {
  std::string name;
  std::string prefix, suffix;
  char delimiter = ',';
  std::vector<std::string> made_up_names;  // of all the columns, if the table has no header
};

// `files` are sorted.
std::optional<FileColumn> find_file_column(const std::string& table, const std::vector<std::string>& files);

}  // namespace headrace
