#pragma once

#include <map>
#include <string>
#include <vector>

#include "pipeline/descriptor.h"

// Which of some local files belong together, and in what format.
namespace headrace::data_sets {

using Files = std::vector<std::string>;  // absolute and sorted
using Groups = std::map<std::string, Files>;

constexpr size_t kMostSources = 8;  // from files of one kind; more names than that are shards

// A kind of file and the source that reads it.
struct Format {
  FileContent content;
  const NodeDescriptor* source;
  const FileKind* kind;

  auto operator<=>(const Format&) const = default;
};

std::vector<Format> formats_in(const Catalogue& catalogue);

struct SortedFiles {
  std::map<Format, Files> known;
  Files unknown;
};

SortedFiles by_format(const Files& files, const std::vector<Format>& formats);

inline bool is_media(FileContent content) {
  return content == FileContent::Photos || content == FileContent::Videos || content == FileContent::Sounds;
}
bool names_a_split(const std::string& word);
// By name. Arrays called x and y, or tables with different columns, are not shards of one another.
Groups data_sets_of(FileContent content, const Files& files);
// The plainest patterns that name these files and no others.
std::vector<std::string> patterns_for(const Files& files);

}  // namespace headrace::data_sets
