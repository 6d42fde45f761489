#include "nodes/source_choice.h"

#include <algorithm>
#include <map>
#include <set>

#include "core/text.h"
#include "io/listing.h"
#include "io/reader.h"
#include "runtime/control.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;
using Files = std::vector<std::string>;  // absolute and sorted
using Groups = std::map<std::string, Files>;

constexpr size_t kMostSources = 8;  // from files of one kind; more names than that are shards
constexpr size_t kMostListedFiles = 1000;
constexpr size_t kMostFilesLookedInto = 200;
constexpr std::string_view kDigits = "0123456789";

// Where a folder holds as many of two kinds, the earlier one is its data.
enum class Kind { Photos, Sounds, Parquet, TfRecord, Tar, Numpy, Idx, Csv, Jsonl, Binary, Text, Unknown };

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
                               {Kind::Text, "text_lines", " txt text log tokens "}};

std::string name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

// Past any compression, and without a shard's number, as in train.tfrecord-00001-of-00008.
std::string extension_of(const std::string& path) {
  std::string name = lower_ascii(name_of(path));
  for (const std::string_view ending : {".gz", ".zst", ".zstd"}) {
    if (name.ends_with(ending)) name.resize(name.size() - ending.size());
  }
  const size_t dot = name.rfind('.');
  return dot == std::string::npos ? "" : name.substr(dot + 1, name.find('-', dot) - dot - 1);
}

std::string start_of(const std::string& path) {
  std::string start(size_t{1} << 16, '\0');
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return {};
  try {
    start.resize(open_reader(path)->read(std::as_writable_bytes(std::span(start))));
  } catch (const Error&) {
    return {};
  }
  return start;
}

Kind kind_by_content(const std::string& path) {
  using namespace std::string_view_literals;
  const std::string start = start_of(path);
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

std::map<Kind, Files> by_kind(const Files& files) {
  std::map<Kind, Files> kinds;
  std::map<std::string, Kind> seen;  // one look stands for all the files that are named alike
  for (const std::string& file : files) {
    throw_if_cancelled();
    std::string alike = extension_of(file);
    const auto* format = std::ranges::find_if(kFormats, [word = ' ' + alike + ' '](const Format& each) {
      return each.extensions.find(word) != std::string_view::npos;
    });
    if (format != std::end(kFormats)) {
      kinds[format->kind].push_back(file);
      continue;
    }
    if (alike.empty()) alike = name_of(file);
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
    std::string name = name_of(file);
    name.resize(std::min({name.find('.'), name.find("-idx"), name.size()}));
    std::string words = join(words_of(name), "_");
    groups[name.starts_with("t10k") ? "test" + words.substr(3) : words].push_back(file);  // MNIST's word
  }
  return groups;
}

bool share_a_header(const Groups& groups) {
  std::set<std::string> headers;
  for (const auto& [name, files] : groups) {
    const std::string start = start_of(files.front());
    headers.insert(start.substr(0, start.find_first_of("\r\n")));
  }
  return headers.size() == 1;
}

// Arrays called x and y, or tables with different columns, are not shards of one another.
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

// The plainest patterns that name these files and no others.
std::vector<std::string> patterns_for(const Files& files) {
  if (files.size() == 1) return files;
  std::string folder = common_folder(files);
  const auto is_deeper = [&folder](const std::string& file) { return file.rfind('/') >= folder.size(); };
  if (std::ranges::any_of(files, is_deeper)) folder += "**/";

  std::string head = name_of(files.front());
  std::string tail = head;
  std::set<std::string> endings;
  for (const std::string& file : files) {
    const std::string name = name_of(file);
    while (!name.starts_with(head)) head.pop_back();
    while (!name.ends_with(tail)) tail.erase(0, 1);
    endings.insert(folder + '*' + fs::path(name).extension().string());
  }
  while (!head.empty() && (kDigits.find(head.back()) != std::string_view::npos || (head.back() & 0x80) != 0))
    head.pop_back();
  tail.erase(0, tail.find_first_of("-_."));
  const auto middle = [&](const std::string& file) {
    const std::string rest = name_of(file).substr(head.size());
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

class Proposals {
 public:
  explicit Proposals(const fs::path& base) : base_(base.empty() ? "" : (fs::absolute(base) / "").string()) {}

  void add_files(const Files& files) {
    const std::map<Kind, Files> kinds = by_kind(files);
    if (const auto unknown = kinds.find(Kind::Unknown); unknown != kinds.end())
      refuse(fmt::format("no source reads {}.", name_of(unknown->second.front())));
    for (const auto& [kind, of_kind] : kinds) add_kind(kind, of_kind);
  }

  // What a folder holds most of is its data; the rest is taken for read-me files, indexes and annotations.
  void add_folder(const std::string& folder) {
    Files files = list_files_under(folder);
    std::erase_if(files, [](const std::string& file) { return file.starts_with("__MACOSX/"); });
    if (files.empty()) fail("the folder {} holds no files.", folder);
    for (std::string& file : files) file.insert(0, folder + '/');
    std::ranges::sort(files);
    std::map<Kind, Files> kinds = by_kind(files);
    kinds.erase(Kind::Unknown);
    if (kinds.empty())
      refuse(fmt::format("no source reads the files in {}, such as {}.", folder, name_of(files.front())));
    const auto& [kind, data] = *std::ranges::max_element(kinds, {}, [](const auto& each) {
      return each.second.size() / (each.first == Kind::Text ? 4.0 : 1.0);
    });
    if (kind != Kind::Photos && kind != Kind::Sounds) return add_kind(kind, data);

    Groups parts;
    for (const std::string& file : data) {
      const size_t slash = file.find('/', folder.size() + 1);
      parts[slash == std::string::npos ? folder : file.substr(0, slash)].push_back(file);
    }
    const bool split = std::ranges::all_of(parts, [&folder](const auto& part) {
      const std::vector<std::string> words = words_of(name_of(part.first));
      return part.first != folder && words.size() == 1 && names_a_split(words.front());
    });
    if (!split) parts = {{folder, data}};
    for (const auto& [part, of_part] : parts) {
      const std::string name = split ? lower_ascii(name_of(part)) : "";
      kind == Kind::Photos ? add(name, "image_folder", {part})
                           : add(name, "list_files", patterns_for(of_part));
    }
  }

  std::vector<ProposedSource> sources;

 private:
  [[noreturn]] static void refuse(const std::string& reason) {
    fail(
        "{} There are sources for photos (JPEG, PNG, WebP, BMP), audio (WAV, FLAC, Ogg), CSV, JSON Lines, "
        "Parquet, TFRecord, tar, NumPy, IDX and text, also as gzip or zstd. Unpack or convert other data.",
        reason);
  }

  void add_kind(Kind kind, const Files& files) {
    const Groups sets = data_sets_of(kind, files);
    for (const auto& [name, of_set] : sets) {
      Value& node = add(sets.size() > 1 ? name : "", std::ranges::find(kFormats, kind, &Format::kind)->type,
                        patterns_for(of_set));
      if (kind != Kind::Idx && !(kind == Kind::Numpy && extension_of(of_set.front()) == "npy")) continue;
      // Named apart, so that they can be zipped.
      for (const std::string& word : words_of(name_of(of_set.front()))) {
        if (word == "images" || word == "labels") node.set("field", Value::scalar(word.substr(0, 5)));
        if (word == "x" || word == "y") node.set("field", Value::scalar(word));
      }
    }
  }

  Value& add(const std::string& name, const std::string& type, const std::vector<std::string>& paths) {
    Value list = Value::list();
    for (const std::string& path : paths) list.items.push_back(Value::scalar(as_written(path)));
    Value node;
    node.set("type", Value::scalar(type));
    node.set(type == "list_files" ? "pattern" : "path", paths.size() == 1 ? list.items.front() : list);
    const std::string id = name.empty() ? type : names_a_split(name) ? name + "_data" : name;
    return sources.emplace_back(ProposedSource{id, std::move(node)}).node;
  }

  std::string as_written(std::string path) const {
    if (path.starts_with(base_)) path.erase(0, base_.size());
    if (path.starts_with('~')) path.insert(0, "./");
    for (size_t at = 0; (at = path.find("${", at)) != std::string::npos; at += 3) path.insert(at, "$");
    return path;
  }

  std::string base_;
};

}  // namespace

std::vector<ProposedSource> propose_sources(const std::vector<std::string>& paths, const fs::path& base,
                                            const std::stop_token& stop) {
  StopControl control(stop);
  const WorkScope scope({&control, {}});
  Proposals proposals(base);
  std::set<std::string> files;
  for (const std::string& each : paths) {
    std::string path = fs::absolute(each);
    if (path.size() > 1 && path.ends_with('/')) path.pop_back();
    std::error_code error;
    if (fs::is_directory(path, error)) {
      proposals.add_folder(path);
    } else if (error) {
      fail("cannot read {}: {}.", path, error.message());
    } else {
      files.insert(path);
    }
  }
  proposals.add_files({files.begin(), files.end()});
  return std::move(proposals.sources);
}

}  // namespace headrace
