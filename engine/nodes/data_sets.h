#pragma once

#include <map>
#include <string>
#include <vector>

// Which of some local files belong together, and in what format.
namespace headrace::data_sets {

using Files = std::vector<std::string>;  // absolute and sorted
using Groups = std::map<std::string, Files>;

constexpr size_t kMostSources = 8;  // from files of one kind; more names than that are shards

// Where a folder holds as many of two kinds, the earlier one is its data.
enum class Kind {
  Photos,
  Sounds,
  Parquet,
  TfRecord,
  Tar,
  Numpy,
  Idx,
  Csv,
  Jsonl,
  Binary,
  Text,
  Python,
  Unknown
};

const char* source_type_for(Kind kind);

std::string file_name_of(const std::string& path);
// Past any compression, and without a shard's number, as in train.tfrecord-00001-of-00008.
std::string extension_of(const std::string& path);
Kind kind_by_name(const std::string& path);
std::map<Kind, Files> by_kind(const Files& files);
std::vector<std::string> words_of(std::string_view text);
bool names_a_split(const std::string& word);
// By name. Arrays called x and y, or tables with different columns, are not shards of one another.
Groups data_sets_of(Kind kind, const Files& files);
// The plainest patterns that name these files and no others.
std::vector<std::string> patterns_for(const Files& files);

}  // namespace headrace::data_sets
