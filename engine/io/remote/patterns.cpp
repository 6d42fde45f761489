#include "io/remote/files.h"

#include <fnmatch.h>

#include <algorithm>

#include "core/work.h"
#include "io/remote/retrying_request.h"
#include "io/remote/url.h"

namespace headrace::remote {
namespace {

constexpr const char* kWildcards = "*?[";

using Parts = std::vector<std::string>;

Parts parts_of(std::string_view path) {
  Parts parts;
  for (size_t begin = 0; begin <= path.size(); begin += parts.back().size() + 1)
    parts.emplace_back(path.substr(begin, path.find('/', begin) - begin));
  return parts;
}

bool matches(const Parts& glob, const Parts& name) {
  std::vector<bool> reached(name.size() + 1);  // [n]: the glob so far matches the first n parts
  reached[0] = true;
  for (const std::string& pattern : glob) {
    if (pattern == "**") {
      for (size_t part = 0; part < name.size(); ++part)
        reached[part + 1] = reached[part + 1] || (reached[part] && !name[part].starts_with('.'));
      continue;
    }
    for (size_t part = name.size(); part-- > 0;) {
      // A name that really has brackets in it, like "scans [2024]", means itself.
      reached[part + 1] =
          reached[part] && !name[part].empty() &&
          (pattern == name[part] || fnmatch(pattern.c_str(), name[part].c_str(), FNM_PERIOD) == 0);
    }
    reached[0] = false;
  }
  return reached.back();
}

// A name without wildcards is not checked, because that would add a round trip to the opening of each shard.
std::vector<std::string> match(const std::string& glob) {
  const Url url = split_url(glob);
  const size_t wildcard = url.path.find_first_of(kWildcards);
  if (wildcard == std::string::npos) {
    const bool may_be_a_service = url.is_web() && !url.user.empty();  // as in https://host/?id=7
    if ((url.path.empty() || url.path.ends_with('/')) && !may_be_a_service)
      fail("{} is a folder. To read its files, write {}*.", glob, join_url(glob, ""));
    return {glob};
  }
  const std::string rest = url.path.substr(url.path.rfind('/', wildcard) + 1);
  const std::string folder = glob.substr(0, glob.size() - rest.size());
  Parts parts = parts_of(url.is_web() ? percent_decoded(rest) : rest);
  if (parts.back() == "**") parts.emplace_back("*");
  const int depth =
      std::count(parts.begin(), parts.end(), "**") > 0 ? kAnyDepth : static_cast<int>(parts.size());

  std::vector<std::string> names =
      list(folder, parts[0].substr(0, parts[0].find_first_of(kWildcards)), depth);
  std::erase_if(names, [&](const std::string& name) {
    throw_if_cancelled();
    return !matches(parts, parts_of(name));
  });
  std::sort(names.begin(), names.end());
  for (std::string& name : names) name = join_url(folder, name);
  return names;
}

// The order in which a local tree is walked: a folder's own files, then each sub-folder's.
bool walked_before(std::string_view a, std::string_view b) {
  for (;;) {
    const size_t end_a = a.find('/');
    const size_t end_b = b.find('/');
    const std::pair first(end_a != std::string_view::npos, a.substr(0, end_a));
    const std::pair second(end_b != std::string_view::npos, b.substr(0, end_b));
    if (first != second || !first.first) return first < second;
    a.remove_prefix(end_a + 1);
    b.remove_prefix(end_b + 1);
  }
}

}  // namespace

FolderContents list_folder(const std::string& folder) {
  FolderContents contents;
  for (std::string& name : list(folder, "", 1)) {
    const bool is_folder = name.ends_with('/');
    if (is_folder) name.pop_back();
    if (!name.empty()) (is_folder ? contents.folders : contents.files).push_back(std::move(name));
  }
  return contents;
}

std::vector<std::string> list_tree(const std::string& folder) {
  std::vector<std::string> names = list(folder, "", kAnyDepth);
  std::erase_if(names, [](const std::string& name) {
    return name.starts_with('.') || name.find("/.") != std::string::npos;
  });
  std::sort(names.begin(), names.end(), walked_before);
  return names;
}

std::vector<std::string> match_all(const std::vector<std::string>& globs, size_t group) {
  std::vector<std::vector<std::string>> found(globs.size());
  wait_for_all(globs.size(), [&](size_t index) {
    throw_if_cancelled();
    found[index] = match(globs[index]);
  });
  for (size_t first = 0; first < globs.size(); first += group) {
    if (std::ranges::all_of(std::span(found).subspan(first, group),
                            [](const auto& each) { return each.empty(); }))
      fail("no file matches {}.", globs[first]);
  }
  std::vector<std::string> files;
  for (std::vector<std::string>& each : found) {
    for (std::string& file : each) add_listed(files, std::move(file));
  }
  return files;
}

}  // namespace headrace::remote
