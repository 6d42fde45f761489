#include "export/python_text.h"
#include "core/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace headrace {
namespace {

constexpr size_t kLineWidth = 110;
constexpr int kDeepestBreak = 60;

struct Character {
  char32_t code;  // the first byte, if it is not valid
  size_t length;
  bool valid;
};

Character first_character(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  const size_t length = std::countl_one(lead);
  const Character broken{lead, 1, length == 0};
  if (length < 2 || length > std::min<size_t>(4, text.size())) return broken;
  char32_t code = lead & (0x7FU >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return broken;
    code = code << 6 | (next & 0x3F);
  }
  constexpr char32_t kLeast[]{0x80, 0x800, 0x10000};
  const bool valid = code >= kLeast[length - 2] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
  return valid ? Character{code, length, true} : broken;
}

template <typename Spell>
std::string respelt(std::string_view text, Spell spell) {
  std::string result;
  while (!text.empty()) {
    const Character next = first_character(text);
    result += spell(next, std::string(text.substr(0, next.length)));
    text.remove_prefix(next.length);
  }
  return result;
}

using Ranges = std::initializer_list<std::pair<char32_t, char32_t>>;

bool is_within(char32_t code, Ranges ranges) {
  return std::any_of(ranges.begin(), ranges.end(),
                     [&](const auto& range) { return code >= range.first && code <= range.second; });
}

// Controls, line separators, and the marks that make an editor show text in another order.
bool is_hidden(const Character& character) {
  return !character.valid || is_within(character.code, {{0, 0x1F},
                                                        {0x7F, 0x9F},
                                                        {0x2028, 0x202E},
                                                        {0x2066, 0x2069},
                                                        {0xFEFF, 0xFEFF},
                                                        {0xFFFE, 0xFFFF}});
}

// Letters that Python's NFKC normalisation leaves alone.
bool is_letter(char32_t code) {
  return is_within(code, {{'0', '9'},
                          {'A', 'Z'},
                          {'_', '_'},
                          {'a', 'z'},
                          {0xC0, 0xD6},
                          {0xD8, 0xF6},
                          {0xF8, 0x131},
                          {0x141, 0x148},
                          {0x14A, 0x17E},
                          {0x391, 0x3A1},
                          {0x3A3, 0x3CE},
                          {0x400, 0x481},
                          {0x3041, 0x3096},
                          {0x30A1, 0x30FA},
                          {0x4E00, 0x9FA5},
                          {0xAC00, 0xD7A3}});
}

std::string escaped(char32_t code) {
  if (code == '\n') return "\\n";
  if (code == '\t') return "\\t";
  return code < 0x100 ? fmt::format("\\x{:02x}", uint32_t{code}) : fmt::format("\\u{:04x}", uint32_t{code});
}

// Where the string or comment that starts at `at` ends, or else the next character.
size_t past_token(std::string_view code, size_t at) {
  if (code[at] == '#') return std::min(code.find('\n', at), code.size());
  if (code[at] != '"') return at + 1;
  const std::string_view quote = code.substr(at, code.substr(at, 3) == R"(""")" ? 3 : 1);
  at += quote.size();
  while (at < code.size() && !code.substr(at).starts_with(quote)) at += code[at] == '\\' ? 2 : 1;
  return std::min(at + quote.size(), code.size());
}

// The longest of a line's outermost pairs of brackets.
struct Brackets {
  size_t open = 0;
  size_t close = 0;
  std::vector<size_t> commas;
};

Brackets widest_brackets(std::string_view line) {
  Brackets widest;
  Brackets current;
  int depth = 0;
  for (size_t at = 0; at < line.size(); at = past_token(line, at)) {
    if (std::string_view("([{").find(line[at]) != std::string_view::npos) {
      if (depth++ == 0) current = {.open = at};
    } else if (std::string_view(")]}").find(line[at]) != std::string_view::npos) {
      current.close = at;
      if (--depth == 0 && at - current.open > widest.close - widest.open) widest = current;
    } else if (depth == 1 && line[at] == ',' && line[at + 1] == ' ') {
      current.commas.push_back(at);
    }
  }
  return widest;
}

}  // namespace

std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(lines.back().size() + 1, text.size()));
  }
  return lines;
}

std::string python_string(std::string_view text) {
  bool is_text = true;
  const auto spell = [&](const Character& character, const std::string& bytes) {
    is_text = is_text && character.valid;
    if (bytes == "\"" || bytes == "\\") return '\\' + bytes;
    return is_hidden(character) ? escaped(character.code) : bytes;
  };
  std::string inside = respelt(text, spell);
  if (is_text) return '"' + inside + '"';
  inside.clear();
  for (const char& byte : text) inside += respelt({&byte, 1}, spell);
  return "b\"" + inside + '"';
}

std::string python_float(double number) {
  if (std::isnan(number)) return "math.nan";
  if (std::isinf(number)) return number > 0 ? "math.inf" : "-math.inf";
  return float_text(number);
}

std::string comment_lines(std::string_view text, int indent) {
  std::string comments;
  for (std::string_view rest : lines_of(text)) {
    do {
      const size_t room = kLineWidth - std::min(indent, kDeepestBreak) - 2;
      const size_t end = rest.size() > room ? rest.rfind(' ', room) : std::string_view::npos;
      std::string line = respelt(rest.substr(0, end), [](const Character& each, const std::string& bytes) {
        return is_hidden(each) ? escaped(each.code) : bytes;
      });
      if (line.ends_with('\\')) line += '.';  // AutoGraph would join the next line to the comment
      comments += fmt::format("{:{}}#{}{}\n", "", indent, line.empty() ? "" : " ", line);
      rest = end == std::string_view::npos ? "" : rest.substr(end + 1);
    } while (!rest.empty());
  }
  return comments;
}

std::string python_name(std::string_view text) {
  std::string name = respelt(text, [](const Character& each, const std::string& bytes) {
    if (each.valid && is_letter(each.code)) return bytes;
    return each.code < 0x80 ? std::string("_") : fmt::format("u{:04x}", uint32_t{each.code});
  });
  if (name.empty() || (name[0] >= '0' && name[0] <= '9') || name.starts_with("__")) name.insert(0, "n");
  constexpr std::string_view kKeywords =
      " False None True and as assert async await break class continue def del elif else except finally for "
      "from global if import in is lambda nonlocal not or pass raise return try while with yield ";
  return kKeywords.find(' ' + name + ' ') == std::string_view::npos ? name : name + '_';
}

std::string claim_name(std::set<std::string>& taken, const std::string& name) {
  return unused_name(name, [&](const std::string& each) { return !taken.insert(each).second; });
}

std::set<std::string> names_in(std::string_view code) {
  const auto in_name = [&](size_t at) {
    return at < code.size() && ((code[at] & 0x80) != 0 || is_letter(code[at]));
  };
  std::set<std::string> names;
  for (size_t at = 0; at < code.size();) {
    const size_t start = at;
    while (in_name(at)) ++at;
    if (at == start) {
      at = past_token(code, at);
    } else if ((start == 0 || code[start - 1] != '.') && !code.substr(at).starts_with('=')) {
      names.emplace(code.substr(start, at - start));
    }
  }
  return names;
}

std::string python_line(std::string_view statement, int indent) {
  const auto plain = [&](std::string_view text, int spaces) {
    return fmt::format("{:{}}{}\n", "", spaces, text);
  };
  if (indent + statement.size() <= kLineWidth || indent > kDeepestBreak) return plain(statement, indent);
  Brackets brackets = widest_brackets(statement);
  if (brackets.close - brackets.open < 20) return plain(statement, indent);

  const int inner = indent + 4;
  constexpr size_t kMostOnTheirOwnLines = 12;
  const bool fills =
      brackets.commas.size() > kMostOnTheirOwnLines || inner + brackets.close - brackets.open <= kLineWidth;
  std::string text = plain(statement.substr(0, brackets.open + 1), indent);
  size_t start = brackets.open + 1;
  brackets.commas.push_back(brackets.close - 1);
  for (size_t next = 0; next < brackets.commas.size(); ++next) {
    const bool last = next + 1 == brackets.commas.size();
    if (!last && fills && inner + brackets.commas[next + 1] + 1 - start <= kLineWidth) continue;
    text += python_line(statement.substr(start, brackets.commas[next] + 1 - start), inner);
    start = brackets.commas[next] + 2;
  }
  return text + plain(statement.substr(brackets.close), indent);
}

}  // namespace headrace
