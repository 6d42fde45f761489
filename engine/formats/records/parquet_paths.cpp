#include "formats/records/parquet_paths.h"

#include <algorithm>
#include <charconv>

#include "io/location.h"
#include "io/remote/url.h"

namespace headrace::parquet {
namespace {

bool is_web(std::string_view path) { return is_remote(path) && remote::split_url(path).is_web(); }

// The folders, and then the file's name.
std::vector<std::string_view> parts_of(std::string_view path) {
  if (is_web(path)) path = path.substr(0, path.find('?'));
  std::vector<std::string_view> parts;
  for (size_t slash = 0; (slash = path.find('/')) != std::string_view::npos; path.remove_prefix(slash + 1))
    parts.push_back(path.substr(0, slash));
  parts.push_back(path);
  return parts;
}

// The test spares most runs from loading libcurl.
std::string unescaped(std::string_view text) {
  return text.find('%') == std::string_view::npos ? std::string(text)
                                                  : remote::percent_decoded(std::string(text));
}

bool is_hidden(std::string_view name) {
  return (name.starts_with('_') || name.starts_with('.')) && name != "." && name != "..";
}

}  // namespace

std::optional<int64_t> Partition::integer() const {
  if (!value) return std::nullopt;
  int64_t number = 0;
  const char* end = value->data() + value->size();
  const auto [stop, error] = std::from_chars(value->data(), end, number);
  return stop == end && error == std::errc() ? std::optional(number) : std::nullopt;
}

std::vector<Partition> partitions_of(std::string_view path) {
  std::vector<std::string_view> folders = parts_of(path);
  folders.pop_back();
  std::vector<Partition> partitions;
  for (const std::string_view part : folders) {
    const std::string folder = is_web(path) ? unescaped(part) : std::string(part);
    const size_t equals = folder.find('=');
    if (equals == 0 || equals == std::string::npos) continue;
    Partition partition{unescaped(folder.substr(0, equals)), unescaped(folder.substr(equals + 1))};
    if (partition.value == "__HIVE_DEFAULT_PARTITION__") partition.value.reset();
    std::erase_if(partitions, [&](const Partition& outer) { return outer.name == partition.name; });
    partitions.push_back(std::move(partition));
  }
  return partitions;
}

std::vector<bool> which_are_data(const std::vector<std::string>& paths) {
  if (paths.empty()) return {};
  // The folders that hold all the files were chosen, whatever they are called.
  std::vector<std::string_view> chosen = parts_of(paths.front());
  for (const std::string& path : paths) {
    const std::vector<std::string_view> parts = parts_of(path);
    chosen.erase(std::mismatch(chosen.begin(), chosen.end(), parts.begin(), parts.end() - 1).first,
                 chosen.end());
  }
  std::vector<bool> data;
  for (const std::string& path : paths) {
    const std::vector<std::string_view> parts = parts_of(path);
    const auto hides = [](std::string_view folder) {
      return is_hidden(folder) && folder.find('=') == std::string_view::npos;
    };
    data.push_back(!is_hidden(parts.back()) &&
                   std::none_of(parts.begin() + std::ssize(chosen), parts.end() - 1, hides));
  }
  // So were tables with such names, if there is nothing else.
  if (std::find(data.begin(), data.end(), true) == data.end()) {
    for (size_t index = 0; index < paths.size(); ++index)
      data[index] = parts_of(paths[index]).back().ends_with(".parquet");
  }
  return data;
}

}  // namespace headrace::parquet
