#include "nodes/detection/source_guesses.h"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <set>

#include "core/error.h"
#include "core/text.h"
#include "io/reader.h"

namespace headrace {
namespace {

constexpr size_t kStartBytes = size_t{1} << 16;

using Row = std::vector<std::string>;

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

std::string file_name_of(const std::string& path) { return path.substr(path.rfind('/') + 1); }

std::string extension_of(const std::string& path) {
  std::string name = lower_ascii(file_name_of(path));
  for (const std::string_view ending : {".gz", ".zst", ".zstd", ".bz2", ".xz", ".zip"}) {
    if (name.ends_with(ending)) name.erase(name.size() - ending.size());
  }
  const size_t dot = name.rfind('.');
  return dot == std::string::npos ? "" : name.substr(dot + 1, name.find('-', dot) - dot - 1);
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

bool has_word(std::string_view list, std::string_view word) {
  return std::ranges::any_of(std::views::split(list, ' '),
                             [&](const auto& each) { return std::ranges::equal(each, word); });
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
