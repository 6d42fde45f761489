#include "export/tf/helpers.h"

#include <algorithm>
#include <tuple>

#include "export/python_text.h"

namespace headrace::tf {
namespace {

struct Piece {
  std::set<std::string> defines;
  std::string text;
  bool is_import = false;
};

void add_pieces(const std::string& module, std::vector<Piece>& found) {
  for (const std::string_view line : lines_of(module)) {
    const size_t names = line.starts_with("from ") ? line.find(" import ") + 7 : line.rfind(' ');
    if (line.starts_with("def ")) {
      found.push_back({.defines = {std::string(line.substr(4, line.find('(') - 4))}, .text = "\n\n"});
    } else if (line.starts_with("from tf_") || line.starts_with(R"(""")")) {
      continue;  // an export is one file, with a heading of its own
    } else if (line.starts_with("import ") || line.starts_with("from ")) {
      found.push_back({.defines = names_in(line.substr(names)), .is_import = true});
    }
    if (!found.empty()) found.back().text.append(line) += '\n';
  }
}

std::vector<Piece> pieces() {
  std::vector<Piece> found;
  for (const char* name : {"tf_sources.py", "tf_stages.py", "tf_tensors.py", "tf_images.py"})
    add_pieces(filled_template(name), found);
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
  std::set<std::tuple<bool, bool, std::string>>
      imports;  // the standard library's first, and `from` last in each
  for (const Piece& piece : all) {
    if (!is_wanted(piece)) continue;
    if (piece.is_import) {
      imports.emplace(piece.text.find(" as ") != std::string::npos, piece.text.starts_with("from "),
                      piece.text);
    } else {
      helpers.definitions += piece.text;
    }
  }
  for (const auto& [foreign, from, text] : imports) helpers.imports += text;
  return helpers;
}

}  // namespace headrace::tf
