#include "export/tf/helpers.h"

#include <algorithm>

#include "export/python_text.h"
#include "export/templates.h"

namespace headrace::tf {
namespace {

struct Piece {
  std::set<std::string> defines;
  std::string text;
  bool is_import = false;
};

std::vector<Piece> pieces() {
  const std::string whole = filled_template("tf_helpers.py");
  std::vector<Piece> found;
  for (const std::string_view line : lines_of(whole)) {
    if (line.starts_with("def ")) {
      found.push_back({.defines = {std::string(line.substr(4, line.find('(') - 4))}, .text = "\n\n"});
    } else if (line.starts_with("import ") || line.starts_with("from ")) {
      const size_t names = line.starts_with("from ") ? line.find(" import ") + 7 : line.rfind(' ');
      found.push_back({.defines = names_in(line.substr(names)), .is_import = true});
    }
    if (!found.empty()) found.back().text.append(line) += '\n';
  }
  for (Piece& piece : found) piece.text.erase(piece.text.find_last_not_of('\n') + 2);
  return found;
}

}  // namespace

std::set<std::string> helper_names() {
  std::set<std::string> names;
  for (Piece& piece : pieces()) names.merge(piece.defines);
  return names;
}

Helpers helpers_for(const std::string& code) {
  const std::vector<Piece> all = pieces();
  std::set<std::string> wanted = names_in(code);
  const auto is_wanted = [&](const Piece& piece) {
    return std::any_of(piece.defines.begin(), piece.defines.end(),
                       [&](const std::string& name) { return wanted.contains(name); });
  };
  for (size_t before = 0; std::exchange(before, wanted.size()) != wanted.size();) {
    for (const Piece& piece : all) {
      if (!piece.is_import && is_wanted(piece)) wanted.merge(names_in(piece.text));
    }
  }
  Helpers helpers;
  for (const Piece& piece : all) {
    if (is_wanted(piece)) (piece.is_import ? helpers.imports : helpers.definitions) += piece.text;
  }
  return helpers;
}

}  // namespace headrace::tf
