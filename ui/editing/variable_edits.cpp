#include "ui/editing/variable_edits.h"

#include <QRegularExpression>
#include <algorithm>
#include <set>

#include "core/dtype.h"
#include "function/syntax/parser.h"
#include "ui/code_editor/completion.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

using fn::Expression;
using fn::Statement;

// Finds where a function reads names that it has not bound itself. As in the tracer, a name is the
// pipeline's until something is assigned to it.
class FreeNames {
 public:
  struct Use {
    std::string name;
    TextPosition position;
    bool hides_sought = false;  // the name that was sought is a local there
  };

  FreeNames(const std::vector<Statement>& module, std::string sought) : sought_(std::move(sought)) {
    Bound bound;
    block(module, bound);
  }

  std::vector<Use> uses;

 private:
  using Bound = std::set<std::string>;

  void block(const std::vector<Statement>& statements, Bound& bound) {
    for (const Statement& statement : statements) {
      const std::vector<Expression>& parts = statement.parts;
      const bool assigns =
          statement.kind == Statement::Kind::Assign || statement.kind == Statement::Kind::For;
      if (assigns) read(parts.back(), bound);
      for (size_t i = 0; i + (assigns ? 1 : 0) < parts.size(); ++i)
        assigns ? bind(parts[i], bound) : read(parts[i], bound);
      if (statement.kind == Statement::Kind::Define) bound.insert(statement.text);
      Bound otherwise = bound;
      block(statement.body, bound);
      block(statement.otherwise, otherwise);
      bound.merge(otherwise);
    }
  }

  void bind(const Expression& target, Bound& bound) {
    if (target.kind == Expression::Kind::Subscript) return read(target, bound);
    if (target.kind == Expression::Kind::Name) bound.insert(target.text);
    for (const Expression& part : target.parts) bind(part, bound);
  }

  void read(const Expression& expression, const Bound& bound) {
    const std::vector<Expression>& parts = expression.parts;
    if (expression.kind == Expression::Kind::Name) {
      if (!bound.contains(expression.text))
        uses.push_back({expression.text, expression.position, !sought_.empty() && bound.contains(sought_)});
    } else if (expression.definition) {
      Bound inner = bound;
      inner.insert(expression.definition->rest);
      for (const fn::Parameter& parameter : expression.definition->parameters) {
        if (parameter.fallback) read(*parameter.fallback, bound);
        inner.insert(parameter.name);
      }
      block(expression.definition->body, inner);
    } else if (expression.kind == Expression::Kind::Comprehension) {
      Bound inner = bound;
      bind(parts[1], inner);
      for (size_t i = 0; i < parts.size(); ++i) read(parts[i], i == 2 ? bound : inner);
    } else {
      // No variable can be called, and one called `split` does not hide the built-in from a call.
      const bool calls_name =
          expression.kind == Expression::Kind::Call && parts[0].kind == Expression::Kind::Name;
      for (size_t i = calls_name ? 1 : 0; i < parts.size(); ++i) read(parts[i], bound);
    }
  }

  std::string sought_;
};

// Where the name stands as a word, and not as an attribute or a keyword argument.
std::vector<int> words_in(const QString& source, const std::string& name) {
  const QRegularExpression word("(?<![\\w.])" + QRegularExpression::escape(qstring(name)) + "(?!\\w|=[^=}])",
                                QRegularExpression::UseUnicodePropertiesOption);
  const QString code = code_only(source);
  std::vector<int> places;
  for (const QRegularExpressionMatch& match : word.globalMatch(code)) places.push_back(match.capturedStart());
  return places;
}

// Where a function's text refers to the variable. Throws Error if `new_name` would mean something else there.
std::vector<int> references_in_function(const std::string& text, const std::string& name,
                                        const std::string& new_name) {
  if (text.find(name) == std::string::npos && (new_name.empty() || text.find(new_name) == std::string::npos))
    return {};
  const QString source = qstring(text);
  std::vector<int> words = words_in(source, name);
  std::vector<Statement> module;
  try {
    module = fn::parse_module(text);
  } catch (const Error&) {
    return words;  // half-written, so its scopes are not known
  }
  std::vector<int> line_starts{0};
  for (int at = 0; at < source.size(); ++at) {
    if (source[at] == '\n') line_starts.push_back(at + 1);
  }
  std::set<int> places;
  for (const FreeNames::Use& use : FreeNames(module, new_name).uses) {
    // A name that is used and not yet defined is most often waiting for this very variable.
    const bool has_meaning =
        use.name == "pi" || use.name == "inf" || use.name == "nan" || parse_dtype(use.name);
    if ((use.name == new_name && has_meaning) || (use.name == name && use.hides_sought))
      fail("line {} of its function already uses {} for something else. Choose another name.",
           use.position.line, new_name);
    if (use.name != name || words.empty()) continue;
    // Within an f-string the column is only close.
    const int near = line_starts[use.position.line - 1] + use.position.column - 1;
    const auto word =
        std::ranges::min_element(words, {}, [near](int place) { return std::abs(place - near); });
    places.insert(*word);
    words.erase(word);
  }
  return {places.begin(), places.end()};
}

// Where `${name}` or `${name.member}` has its name. `$${` stands for `${` itself.
std::vector<int> references_in_text(const std::string& text, const std::string& name) {
  if (text.find("${" + name) == std::string::npos) return {};
  const QRegularExpression reference(R"((?<!\$)\$\{()" + QRegularExpression::escape(qstring(name)) + ")[.}]");
  const QString source = qstring(text);
  std::vector<int> places;
  for (const QRegularExpressionMatch& match : reference.globalMatch(source))
    places.push_back(match.capturedStart(1));
  return places;
}

// Calls `visit(owner, scalar, is_function)` for each text that may refer to a variable.
template <typename Root, typename Visit>
void for_each_text(Root& root, Visit visit) {
  const auto within = [&visit](const std::string& owner, Root& value, const auto& self) -> void {
    if (value.is_scalar()) visit(owner, value, false);
    for (Root& item : value.items) self(owner, item, self);
    for (auto& entry : value.entries) self(owner, entry.value, self);
  };
  for (auto& section : root.entries) {
    for (auto& owner : section.value.entries) {
      if (section.key == "variables") within(owner.key, owner.value, within);
      if (section.key != "nodes") continue;
      for (auto& parameter : owner.value.entries) {
        if (parameter.key == "fn") visit(owner.key, parameter.value, true);
        if (parameter.key != "fn" && parameter.key != "note") within(owner.key, parameter.value, within);
      }
    }
  }
}

void require_usable(const Document& document, const std::string& name) {
  static const QRegularExpression kName("^[A-Za-z_][A-Za-z0-9_]*$");
  if (name.empty()) fail("a variable needs a name.");
  if (find_variable(document, name)) fail("there is already a variable called {}.", name);
  if (!qstring(name).contains(kName))
    fail("a function could not use the name {}. Use letters, digits and _, and start with a letter.", name);
  if (name == "item" || keywords().contains(qstring(name)))
    fail("{} is a reserved word. Choose another name.", name);
}

}  // namespace

const Value* find_variable(const Document& document, const std::string& name) {
  const Value* variables = document.root().find("variables");
  return variables ? variables->find(name) : nullptr;
}

void set_variable(Document& document, const std::string& name, Value value) {
  std::vector<Value::Entry>& sections = document.root().entries;
  if (!document.root().find("variables"))  // where a reader looks for them
    sections.insert(std::ranges::find(sections, "nodes", &Value::Entry::key),
                    {"variables", Value::map(), {}});
  document.root().find("variables")->set(name, std::move(value));
}

void erase_variable(Document& document, const std::string& name) {
  Value* variables = document.root().find("variables");
  variables->erase(name);
  if (variables->entries.empty()) document.root().erase("variables");
}

std::string unused_variable_name(const Document& document, const std::string& stem) {
  std::string name = stem;
  for (int number = 2; find_variable(document, name); ++number) name = stem + '_' + std::to_string(number);
  return name;
}

Value loaded_from(Value path) {
  Value value;
  value.set("file", std::move(path));
  return value;
}

const Value* file_of(const Value* variable) {
  return variable && variable->entries.size() == 1 ? variable->find("file") : nullptr;
}

std::string lone_reference(const Value& value) {
  const std::string& text = value.text;
  return text.starts_with("${") && text.find('}') == text.size() - 1 ? text.substr(2, text.size() - 3) : "";
}

std::vector<std::string> users_of_variable(const Document& document, const std::string& name) {
  std::vector<std::string> users;
  for_each_text(document.root(), [&](const std::string& owner, const Value& value, bool is_function) {
    if (!users.empty() && users.back() == owner) return;
    if (is_function ? !references_in_function(value.text, name, {}).empty()
                    : !references_in_text(value.text, name).empty())
      users.push_back(owner);
  });
  return users;
}

void rename_variable(Document& document, const std::string& name, const std::string& new_name) {
  if (name == new_name) return;
  require_usable(document, new_name);
  for_each_text(document.root(), [&](const std::string& owner, Value& value, bool is_function) {
    std::vector<int> places;
    try {
      places = is_function ? references_in_function(value.text, name, new_name)
                           : references_in_text(value.text, name);
    } catch (const Error& error) {
      fail("{}: {}", owner, error.what());
    }
    if (places.empty()) return;
    QString text = qstring(value.text);
    for (auto place = places.rbegin(); place != places.rend(); ++place)
      text.replace(*place, qstring(name).size(), qstring(new_name));
    value.text = text.toStdString();
  });
  std::ranges::find(document.root().find("variables")->entries, name, &Value::Entry::key)->key = new_name;
}

}  // namespace headrace::ui
