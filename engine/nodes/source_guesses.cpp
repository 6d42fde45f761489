#include "nodes/source_guesses.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "core/error.h"
#include "io/reader.h"

namespace headrace {
namespace {

constexpr size_t kStartBytes = size_t{1} << 16;

using Row = std::vector<std::string>;

// Without empty ones, and without a last one that may be cut short.
std::vector<std::string> first_lines(const std::string& path) {
  std::string text = start_of_file(path);
  if (text.size() == kStartBytes) text.resize(text.rfind('\n') + 1);
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::vector<std::string> lines;
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.find_first_of("\r\n", begin), text.size());
    if (end > begin) lines.push_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return lines;
}

// Good enough for file names; the csv node does the real reading.
Row cells_of(const std::string& line, char delimiter) {
  Row cells(1);
  bool quoted = false;
  for (const char letter : line) {
    if (letter == '"' && delimiter != '|') {
      quoted = !quoted;
    } else if (letter == delimiter && !quoted) {
      cells.emplace_back();
    } else if (letter != ' ' || !cells.back().empty()) {
      cells.back() += letter;
    }
  }
  return cells;
}

// The ways in which a cell could name one of the files, in whole or without its extension.
std::vector<FileColumn> ways_to_name(const std::string& cell, const std::vector<std::string>& files) {
  constexpr size_t kMostWays = 8;
  std::vector<FileColumn> ways;
  for (const std::string_view file : files) {
    for (const std::string_view named : {file, file.substr(0, file.rfind('.'))}) {
      if (cell.empty() || !named.ends_with(cell) || ways.size() == kMostWays) continue;
      const std::string prefix(named.substr(0, named.size() - cell.size()));
      if (prefix.empty() || prefix.ends_with('/'))
        ways.push_back({.prefix = prefix, .suffix = std::string(file.substr(named.size()))});
    }
  }
  return ways;
}

}  // namespace

std::string start_of_file(const std::string& path) {
  std::string start(kStartBytes, '\0');
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};
  try {
    start.resize(open_reader(path)->read(std::as_writable_bytes(std::span(start))));
  } catch (const Error&) {
    return {};
  }
  return start;
}

TokenLayout guess_token_layout(const std::string& path) {
  constexpr uint32_t kLargestVocabulary = 1 << 20;
  constexpr uint32_t kShardMark = 20240520;  // llm.c and its descendants: 256 int32s, and then uint16s
  constexpr int kUsualWindow = 1024;
  const std::string start = start_of_file(path);
  std::vector<uint32_t> words(start.size() / sizeof(uint32_t));
  if (!words.empty()) std::memcpy(words.data(), start.data(), words.size() * sizeof(uint32_t));

  const int header_bytes = !words.empty() && words.front() == kShardMark ? 1024 : 0;
  bool small = header_bytes == 0 && !words.empty();
  bool padded = words.size() > 1;
  for (size_t place = 0; place < words.size(); ++place) {
    small &= words[place] < kLargestVocabulary;
    padded &= place % 2 == 0 || words[place] == 0;
  }
  const int width = !small ? 2 : padded ? 8 : 4;
  return {width == 8 ? "int64" : fmt::format("uint{}", 8 * width), header_bytes,
          std::clamp((static_cast<int>(start.size()) - header_bytes) / width, 1, kUsualWindow)};
}

std::string first_generator(const std::string& path) {
  std::string function;
  for (const std::string& line : first_lines(path)) {
    if (line.starts_with("def ")) function = line.substr(4, line.find('(') - 4);
    if (line.starts_with("class ")) function.clear();
    const size_t indent = line.find_first_not_of(" \t");
    const bool yields = indent != std::string::npos && line.compare(indent, 6, "yield ") == 0;
    if (yields && !function.empty() && !function.starts_with('_')) return function;
  }
  return {};
}

std::optional<FileColumn> find_file_column(const std::string& table, const std::vector<std::string>& files) {
  constexpr size_t kMostColumns = 16;  // that are tried: names of files come early
  const std::vector<std::string> lines = first_lines(table);
  if (lines.size() < 2) return std::nullopt;
  const std::string& head = lines.front();
  const size_t mark =
      head.find_first_of("|\t") != std::string::npos ? head.find_first_of("|\t") : head.find_first_of(",;");
  const char delimiter = mark == std::string::npos ? ',' : head[mark];
  std::vector<Row> rows(lines.size());
  std::ranges::transform(lines, rows.begin(),
                         [=](const std::string& line) { return cells_of(line, delimiter); });

  std::optional<FileColumn> best;
  size_t most_named = 0;
  for (size_t column = 0; column < std::min({rows[0].size(), rows[1].size(), kMostColumns}); ++column) {
    for (FileColumn& way : ways_to_name(rows[1][column], files)) {
      const auto names_a_file = [&](const Row& row) {
        return column < row.size() &&
               std::ranges::binary_search(files, way.prefix + row[column] + way.suffix);
      };
      std::set<std::string> named;  // distinct, as a label such as 0 or 1 may be a file's name too
      for (const Row& row : rows) {
        if (names_a_file(row)) named.insert(row[column]);
      }
      // A table that is sorted by class may start with rows that are all in one class's folder.
      const bool in_class_folder = std::ranges::any_of(rows[1], [&way](const std::string& cell) {
        return ('/' + way.prefix).ends_with('/' + cell + '/');
      });
      const bool nearly_all = std::ranges::count_if(rows, names_a_file) * 10 >= (std::ssize(rows) - 1) * 9;
      if (named.size() <= most_named || in_class_folder || !nearly_all) continue;
      most_named = named.size();
      way.delimiter = delimiter;
      for (size_t each = 0; names_a_file(rows[0]) && each < rows[0].size(); ++each)
        way.made_up_names.push_back(each == column ? "file" : fmt::format("column_{}", each + 1));
      way.name = way.made_up_names.empty() ? rows[0][column] : "file";
      best = way;
    }
  }
  return best;
}

}  // namespace headrace
