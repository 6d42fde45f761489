#include "nodes/data_sets.h"

#include <algorithm>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "core/work.h"
#include "io/listing.h"
#include "nodes/source_guesses.h"

namespace headrace::data_sets {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMostListedFiles = 1000;
constexpr size_t kMostFilesLookedInto = 200;
constexpr std::string_view kDigits = "0123456789";

struct Format {
  Kind kind;
  const char* type;
  std::string_view extensions;
};

constexpr Format kFormats[] = {{Kind::Photos, "list_files", " jpg jpeg jpe jfif png webp bmp "},
                               {Kind::Sounds, "list_files", " wav flac ogg oga "},
                               {Kind::Parquet, "parquet", " parquet parq pq "},
                               {Kind::TfRecord, "tfrecord", " tfrecord tfrecords tfrec "},
                               {Kind::Tar, "webdataset", " tar tgz "},
                               {Kind::Numpy, "npy", " npy npz "},
                               {Kind::Idx, "idx", ""},  // a .idx is as often some other file's index
                               {Kind::Csv, "csv", " csv tsv tab psv "},
                               {Kind::Jsonl, "jsonl", " jsonl ndjson jsonlines "},
                               {Kind::Binary, "binary", " bin "},
                               {Kind::Text, "text_lines", " txt text log tokens "},
                               {Kind::Python, "python_source", " py "}};

Kind kind_by_content(const std::string& path) {
  using namespace std::string_view_literals;
  const std::string start = start_of_file(path);
  const auto holds = [&start](size_t at, std::string_view mark) {
    return at <= start.size() && std::string_view(start).substr(at).starts_with(mark);
  };
  if (holds(0, "PAR1")) return Kind::Parquet;
  if (holds(0, "\x93NUMPY")) return Kind::Numpy;
  if (holds(257, "ustar")) return Kind::Tar;
  // A record's 64-bit length, a checksum, and the tag that every tf.train.Example starts with.
  if (holds(4, "\0\0\0\0"sv) && holds(12, "\n")) return Kind::TfRecord;
  if (holds(0, "\0\0"sv) && start.size() > 8 && start[2] >= 8 && start[2] <= 14 && start[3] > 0 &&
      start[3] < 8) {
    return Kind::Idx;
  }
  if (holds(0, "{\"") && holds(start.find('\n'), "\n{")) return Kind::Jsonl;
  return Kind::Unknown;
}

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

const char* source_type_for(Kind kind) { return std::ranges::find(kFormats, kind, &Format::kind)->type; }

std::string file_name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string extension_of(const std::string& path) {
  std::string name = lower_ascii(file_name_of(path));
  for (const std::string_view ending : {".gz", ".zst", ".zstd"}) {
    if (name.ends_with(ending)) name.resize(name.size() - ending.size());
  }
  const size_t dot = name.rfind('.');
  return dot == std::string::npos ? "" : name.substr(dot + 1, name.find('-', dot) - dot - 1);
}

Kind kind_by_name(const std::string& path) {
  const auto* format =
      std::ranges::find_if(kFormats, [word = ' ' + extension_of(path) + ' '](const Format& each) {
        return each.extensions.find(word) != std::string_view::npos;
      });
  return format == std::end(kFormats) ? Kind::Unknown : format->kind;
}

std::map<Kind, Files> by_kind(const Files& files) {
  std::map<Kind, Files> kinds;
  std::map<std::string, Kind> seen;  // one look stands for all the files that are named alike
  for (const std::string& file : files) {
    throw_if_cancelled();
    if (const Kind kind = kind_by_name(file); kind != Kind::Unknown) {
      kinds[kind].push_back(file);
      continue;
    }
    std::string alike = extension_of(file);
    if (alike.empty()) alike = file_name_of(file);
    std::erase_if(alike, [](char letter) { return kDigits.find(letter) != std::string_view::npos; });
    if (!seen.contains(alike))
      seen.emplace(alike, seen.size() < kMostFilesLookedInto ? kind_by_content(file) : Kind::Unknown);
    kinds[seen[alike]].push_back(file);
  }
  return kinds;
}

std::vector<std::string> words_of(std::string_view text) {
  std::vector<std::string> words(1);
  for (const char letter : lower_ascii(text)) {
    if (letter >= 'a' && letter <= 'z') {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

bool names_a_split(const std::string& word) {
  static const std::set<std::string> splits{"train",      "training", "val",  "valid",  "dev",
                                            "validation", "eval",     "test", "testing"};
  return splits.contains(word);
}

Groups data_sets_of(Kind kind, const Files& files) {
  // A photo or a recording may be of a train, or be called test.
  if (kind == Kind::Photos || kind == Kind::Sounds) return {{"", files}};
  Groups sets;
  for (auto& [split, of_split] : by_split(files)) {
    const bool may_differ = kind == Kind::Numpy || kind == Kind::Idx || kind == Kind::Csv;
    Groups named = may_differ ? by_name(of_split) : Groups();
    if (named.size() < 2 || named.size() > kMostSources || (kind == Kind::Csv && share_a_header(named))) {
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
