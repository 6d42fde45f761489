#include "io/listing.h"

#include <fnmatch.h>
#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "core/error.h"
#include "core/text.h"
#include "core/work.h"
#include "io/access_observer.h"
#include "io/remote/files.h"
#include "io/remote/url.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxBraceExpansions = 1'000'000;
constexpr size_t kMaxPatternBytes = 4096;
constexpr size_t kMaxUrlBytes = 16384;

bool is_hidden(const std::string& name) { return name.starts_with('.'); }

// A disk cache may lie among the data, and must not become part of it.
bool is_a_cache(const std::string& name) { return name.ends_with(".hrcache") || name.ends_with(".hrdraft"); }

FolderContents sorted(FolderContents contents) {
  std::sort(contents.files.begin(), contents.files.end());
  std::sort(contents.folders.begin(), contents.folders.end());
  return contents;
}

FolderContents list_local_folder(const fs::path& folder) {
  FolderContents contents;
  std::error_code error;
  for (fs::directory_iterator entry(folder.empty() ? "." : folder, error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    throw_if_cancelled();
    std::error_code ignored;
    add_listed(entry->is_directory(ignored) ? contents.folders : contents.files, entry->path().filename());
  }
  if (error == std::errc::no_such_file_or_directory) fail("the folder {} does not exist.", folder.string());
  if (error == std::errc::not_a_directory) fail("{} is a file, not a folder.", folder.string());
  if (error) fail("cannot list the folder {}: {}.", folder.string(), error.message());
  return sorted(std::move(contents));
}

// Calls `visit(prefix, contents)` for a folder and each visible one under it.
template <typename Visitor>
void walk(const fs::path& root, const std::string& prefix, std::vector<fs::path>& ancestors, Visitor& visit) {
  const FolderContents contents = list_local_folder(root / prefix);
  std::error_code ignored;
  fs::path real = fs::canonical(root / prefix / ".", ignored);
  if (std::find(ancestors.begin(), ancestors.end(), real) != ancestors.end()) return;  // a link that loops
  visit(prefix, contents);
  ancestors.push_back(std::move(real));
  for (const std::string& folder : contents.folders) {
    if (!is_hidden(folder)) walk(root, prefix + folder + '/', ancestors, visit);
  }
  ancestors.pop_back();
}

std::optional<uint32_t> whole_number(std::string_view text) {
  uint32_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

[[noreturn]] void too_many_expansions() {
  fail("the braces name too many files: the limit is {}.", format_count(kMaxBraceExpansions));
}

// What `{inside}` stands for: itself, unless it is a range or a list.
std::vector<std::string> alternatives(std::string_view inside) {
  std::vector<std::string> choices;
  if (const size_t dots = inside.find(".."); dots != std::string_view::npos) {
    const auto first = whole_number(inside.substr(0, dots));
    const auto last = whole_number(inside.substr(dots + 2));
    if (first && last) {
      if (*last < *first) fail("the range {{{}}} runs backwards.", inside);
      if (*last - *first >= kMaxBraceExpansions) too_many_expansions();
      const size_t width = inside.starts_with('0') ? dots : 1;
      for (uint64_t number = *first; number <= *last; ++number)
        choices.push_back(fmt::format("{:0{}}", number, width));
      return choices;
    }
  }
  if (inside.find(',') == std::string_view::npos) return {fmt::format("{{{}}}", inside)};
  for (size_t begin = 0; begin <= inside.size();) {
    const size_t end = std::min(inside.find(',', begin), inside.size());
    choices.emplace_back(inside.substr(begin, end - begin));
    begin = end + 1;
  }
  return choices;
}

std::vector<std::string> expand_braces(std::string_view pattern) {
  std::vector<std::string> results{""};
  for (;;) {
    const size_t open = pattern.find('{');
    const size_t close = pattern.find('}', open);
    if (close == std::string_view::npos) break;
    const auto choices = alternatives(pattern.substr(open + 1, close - open - 1));
    if (results.size() * choices.size() > kMaxBraceExpansions) too_many_expansions();
    std::vector<std::string> longer;
    for (const std::string& start : results) {
      for (const std::string& choice : choices)
        longer.push_back(fmt::format("{}{}{}", start, pattern.substr(0, open), choice));
    }
    results = std::move(longer);
    pattern.remove_prefix(close + 1);
  }
  for (std::string& result : results) result += pattern;
  return results;
}

// How many of a pattern's expansions in a row differ only in a glob's extension, as in *.{png,jpg}. One match
// among those is enough.
size_t extensions_in(std::string_view pattern) {
  const std::string_view name = pattern.substr(pattern.rfind('/') + 1);
  const size_t open = name.rfind('{');
  if (open == std::string_view::npos || name.find('*') > open || name[open - 1] != '.' ||
      name.find(',', open) > name.find('}', open))
    return 1;
  return expand_braces(name.substr(open)).size();
}

bool exists_as_named(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path / ".", ignored);
}

// Adds the files that `rest` matches within the folder `prefix`.
void match(const fs::path& base, const std::string& prefix, std::string_view rest,
           std::vector<std::string>& found, const FolderContents* listed = nullptr) {
  const size_t slash = rest.find('/');
  const bool last = slash == std::string_view::npos;
  const std::string part(rest.substr(0, slash));
  rest = last ? "" : rest.substr(slash + 1);

  // A name that really has brackets in it, like "scans [2024]", means itself.
  if (part.find_first_of("*?[") == std::string::npos || exists_as_named(base / (prefix + part))) {
    if (!last) return match(base, prefix + part + '/', rest, found);
    if (exists_as_named(base / (prefix + part)) && !is_folder(base / (prefix + part)))
      add_listed(found, prefix + part);
    return;
  }
  if (!is_folder(base / prefix)) return;
  if (part == "**") {
    while (rest.starts_with("**/")) rest.remove_prefix(3);
    std::vector<fs::path> ancestors;
    auto visit = [&](const std::string& folder, const FolderContents& contents) {
      match(base, folder, last ? "*" : rest, found, &contents);
    };
    return walk(base, prefix, ancestors, visit);
  }
  const FolderContents& contents = listed != nullptr ? *listed : list_local_folder(base / prefix);
  for (const std::string& name : last ? contents.files : contents.folders) {
    if (fnmatch(part.c_str(), name.c_str(), FNM_PERIOD) != 0 || (last && is_a_cache(name))) continue;
    if (last) {
      add_listed(found, prefix + name);
    } else {
      match(base, prefix + name + '/', rest, found);
    }
  }
}

std::vector<std::string> list_local_tree(const fs::path& folder) {
  std::vector<std::string> files;
  std::vector<fs::path> ancestors;
  auto collect = [&](const std::string& prefix, const FolderContents& contents) {
    for (const std::string& name : contents.files) {
      if (!is_hidden(name)) add_listed(files, prefix + name);
    }
  };
  walk(folder, "", ancestors, collect);
  return files;
}

std::vector<std::string> expand_local_pattern(const std::string& pattern, const fs::path& base) {
  std::vector<std::string> files;
  const std::vector<std::string> globs =
      exists_as_named(base / pattern) ? std::vector{pattern} : expand_braces(pattern);
  const size_t group = std::min(extensions_in(pattern), globs.size());
  size_t before_group = 0;
  for (size_t index = 0; index < globs.size(); ++index) {
    throw_if_cancelled();
    const std::string& glob = globs[index];
    const auto first = static_cast<ptrdiff_t>(files.size());
    if (index % group == 0) before_group = files.size();
    match(base, "", glob, files);
    if ((index + 1) % group == 0 && files.size() == before_group) {
      const std::string shown = (base / glob).string();
      if (is_folder(base / glob))
        fail("{} is a folder. To read its files, write {}.", shown, (fs::path(glob) / "*").string());
      if (glob.find_first_of("*?[") == std::string::npos) fail("the file {} does not exist.", shown);
      fail("no file matches {}{}.", shown, group > 1 ? ", or any of the other extensions" : "");
    }
    std::sort(files.begin() + first, files.end());
    files.erase(std::unique(files.begin() + first, files.end()), files.end());
  }
  return files;
}

std::vector<std::string> expand_remote_pattern(const std::string& pattern) {
  require_network(pattern);
  if (remote::remembered_status(pattern))
    return {remote::hidden_for_opening(pattern)};  // a listed name is literal, even with wildcards
  const remote::Url url = remote::split_url(pattern);
  std::vector<std::string> globs = expand_braces(url.path + (url.query.empty() ? "" : '?' + url.query));
  const std::string server = remote::Url{url.scheme, url.user, url.host}.text();
  for (std::string& glob : globs) glob = remote::hidden_for_opening(glob.insert(0, server));
  return remote::match_all(globs, url.query.empty() ? extensions_in(url.path) : 1);
}

uint64_t hash_of(const std::vector<std::string>& names, uint64_t hash = 1) {
  for (const std::string& name : names) hash = XXH3_64bits_withSeed(name.data(), name.size(), hash);
  return hash;
}
uint64_t hash_of(const FolderContents& contents) {
  return hash_of(contents.folders, hash_of(contents.files) + 1);
}

template <typename List>
auto observed(const Listing& listing, List list) {
  AccessObserver* witness = current_work().files;
  if (witness == nullptr) return list();
  try {
    auto names = list();
    witness->saw_listing(listing, hash_of(names));
    return names;
  } catch (const Error&) {
    witness->saw_listing(listing, 0);
    throw;
  }
}

FolderContents contents_of(const std::string& folder) {
  return is_remote(folder) ? sorted(remote::list_folder(folder)) : list_local_folder(folder);
}

std::vector<std::string> tree_of(const std::string& folder) {
  return is_remote(folder) ? remote::list_tree(folder) : list_local_tree(folder);
}

std::vector<std::string> matches_of(const std::string& pattern, const fs::path& base) {
  return is_remote(pattern) ? expand_remote_pattern(pattern) : expand_local_pattern(pattern, base);
}

}  // namespace

void add_listed(std::vector<std::string>& names, std::string name) {
  if (names.size() == kMaxListedFiles)
    fail("there are too many files: the limit is {}.", format_count(kMaxListedFiles));
  names.push_back(std::move(name));
}

FolderContents list_folder(const fs::path& folder) {
  return observed({Listing::Kind::Folder, folder}, [&] { return contents_of(folder); });
}

std::vector<std::string> list_files_under(const fs::path& folder) {
  return observed({Listing::Kind::Tree, folder}, [&] { return tree_of(folder); });
}

void list_files_under_each(
    const std::vector<std::string>& folders,
    const std::function<void(size_t index, const std::vector<std::string>& files)>& take) {
  const size_t at_once = std::any_of(folders.begin(), folders.end(), is_remote) ? 128 : 1;
  for (size_t first = 0; first < folders.size(); first += at_once) {
    std::vector<std::vector<std::string>> files(std::min(at_once, folders.size() - first));
    wait_for_all(files.size(),
                 [&](size_t index) { files[index] = list_files_under(folders[first + index]); });
    for (size_t index = 0; index < files.size(); ++index) take(first + index, files[index]);
  }
}

std::vector<std::string> expand_pattern(const std::string& pattern, const fs::path& base) {
  const size_t limit = is_remote(pattern) ? kMaxUrlBytes : kMaxPatternBytes;
  if (pattern.size() > limit) fail("a path is too long: the limit is {} bytes.", limit);
  return observed({Listing::Kind::Pattern, base, with_credentials_hidden(pattern)},
                  [&] { return matches_of(pattern, base); });
}

uint64_t answer_to(const Listing& listing) {
  try {
    if (listing.kind == Listing::Kind::Folder) return hash_of(contents_of(listing.folder));
    if (listing.kind == Listing::Kind::Tree) return hash_of(tree_of(listing.folder));
    if (!is_remote(listing.pattern)) return hash_of(matches_of(listing.pattern, listing.folder));
    return hash_of(expand_remote_pattern(remote::revealed(listing.pattern).text()));
  } catch (const Error&) {
    return 0;
  }
}

std::string with_credentials_hidden(const std::string& path) {
  return is_remote(path) ? remote::hidden_for_opening(path) : path;
}

}  // namespace headrace
