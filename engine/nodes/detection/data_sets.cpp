#include "nodes/detection/data_sets.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "core/work.h"
#include "io/listing.h"
#include "nodes/detection/source_guesses.h"

namespace headrace::data_sets {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostListedFiles = 1000;
constexpr size_t kMostFilesLookedInto = 200;
constexpr std::string_view kDigits = "0123456789";

// With its last slash.
std::string common_folder(const Files& files) {
  const std::string& first = files.front();
  const size_t same = std::ranges::mismatch(first, files.back()).in1 - first.begin();
  return first.substr(0, first.rfind('/', same - 1) + 1);
}

Groups by_split(const Files& files) {
  const size_t below = common_folder(files).size();
  Groups groups;
  for (const std::string& file : files) {
    const std::vector<std::string> words = words_of(std::string_view(file).substr(below));
    const auto split = std::ranges::find_if(words, names_a_split);
    groups[split == words.end() ? "" : *split].push_back(file);
  }
  return groups;
}

// Shards differ only in their numbers.
Groups by_name(const Files& files) {
  Groups groups;
  for (const std::string& file : files) {
    std::string name = file_name_of(file);
    name.resize(std::min({name.find('.'), name.find("-idx"), name.size()}));
    std::string words = join(words_of(name), "_");
    groups[name.starts_with("t10k") ? "test" + words.substr(3) : words].push_back(file);  // MNIST's word
  }
  return groups;
}

bool share_a_header(const Groups& groups) {
  std::set<std::string> headers;
  for (const auto& [name, files] : groups) {
    const std::string start = start_of_file(files.front());
    headers.insert(start.substr(0, start.find_first_of("\r\n")));
  }
  return headers.size() == 1;
}

bool name_exactly(const std::vector<std::string>& patterns, const Files& files) {
  Files named;
  try {
    for (const std::string& pattern : patterns) {
      for (std::string& file : expand_pattern(pattern, {})) named.push_back(std::move(file));
    }
  } catch (const Error&) {
    return false;
  }
  std::ranges::sort(named);
  return named == files;
}

}  // namespace

std::vector<Format> formats_in(const Catalogue& catalogue) {
  std::vector<Format> formats;
  for (const NodeDescriptor& source : catalogue.descriptors()) {
    for (const FileKind& kind : *source.traits.recognises) formats.push_back({kind.content, &source, &kind});
  }
  std::ranges::sort(formats, std::less());
  return formats;
}

SortedFiles by_format(const Files& files, const std::vector<Format>& formats) {
  const auto by_magic = [&](const std::string& file) {
    return std::ranges::find_if(formats, [start = start_of_file(file)](const Format& format) {
      return format.kind->has_magic != nullptr && format.kind->has_magic(start);
    });
  };
  SortedFiles sorted;
  std::map<std::string, std::vector<Format>::const_iterator>
      seen;  // one look serves all that are named alike
  for (const std::string& file : files) {
    throw_if_cancelled();
    std::string alike = extension_of(file);
    auto format = std::ranges::find_if(
        formats, [&](const Format& each) { return has_word(each.kind->extensions, alike); });
    if (format == formats.end()) {
      if (alike.empty()) alike = file_name_of(file);
      std::erase_if(alike, [](char letter) { return kDigits.find(letter) != std::string_view::npos; });
      if (!seen.contains(alike))
        seen.emplace(alike, seen.size() < kMostFilesLookedInto ? by_magic(file) : format);
      format = seen[alike];
    }
    (format == formats.end() ? sorted.unknown : sorted.known[*format]).push_back(file);
  }
  return sorted;
}

bool names_a_split(const std::string& word) {
  static const std::set<std::string> splits{"train",      "training", "val",  "valid",  "dev",
                                            "validation", "eval",     "test", "testing"};
  return splits.contains(word);
}

Groups data_sets_of(FileContent content, const Files& files) {
  // A photo or a recording may be of a train, or be called test.
  if (is_media(content)) return {{"", files}};
  Groups sets;
  for (auto& [split, of_split] : by_split(files)) {
    const bool may_differ = content == FileContent::Arrays || content == FileContent::Table;
    Groups named = may_differ ? by_name(of_split) : Groups();
    if (named.size() < 2 || named.size() > kMostSources ||
        (content == FileContent::Table && share_a_header(named))) {
      sets[split] = std::move(of_split);
      continue;
    }
    for (auto& [name, of_name] : named)
      sets[name.find(split) == std::string::npos ? fmt::format("{}_{}", split, name) : name] = of_name;
  }
  return sets;
}

std::vector<std::string> patterns_for(const Files& files) {
  if (files.size() == 1) return files;
  std::string folder = common_folder(files);
  const auto is_deeper = [&folder](const std::string& file) { return file.rfind('/') >= folder.size(); };
  if (std::ranges::any_of(files, is_deeper)) folder += "**/";

  std::string head = file_name_of(files.front());
  std::string tail = head;
  std::set<std::string> endings;
  for (const std::string& file : files) {
    const std::string name = file_name_of(file);
    while (!name.starts_with(head)) head.pop_back();
    while (!name.ends_with(tail)) tail.erase(0, 1);
    endings.insert(folder + '*' + fs::path(name).extension().string());
  }
  while (!head.empty() && (kDigits.find(head.back()) != std::string_view::npos || (head.back() & 0x80) != 0))
    head.pop_back();
  tail.erase(0, tail.find_first_of("-_."));
  const auto middle = [&](const std::string& file) {
    const std::string rest = file_name_of(file).substr(head.size());
    return rest.substr(0, rest.size() - std::min(rest.size(), tail.size()));
  };
  const std::vector<std::string> candidates[] = {
      {folder + head + '*' + tail},
      {fmt::format("{}{}{{{}..{}}}{}", folder, head, middle(files.front()), middle(files.back()), tail)},
      {endings.begin(), endings.end()}};
  for (const std::vector<std::string>& patterns : candidates) {
    if (patterns.size() <= kMostSources && name_exactly(patterns, files)) return patterns;
  }
  if (files.size() > kMostListedFiles) {
    fail("no pattern names just these {} files. Put them in a folder of their own.",
         format_count(std::ssize(files)));
  }
  return files;
}

}  // namespace headrace::data_sets
