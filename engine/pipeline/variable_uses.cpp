#include "pipeline/variable_uses.h"

#include <algorithm>

#include "core/data/dtype.h"
#include "core/text.h"
#include "function/syntax/lexer.h"
#include "function/syntax/names.h"
#include "pipeline/document/references.h"

namespace headrace {
namespace {

enum class Syntax : uint8_t { References, Function, Prose };

Syntax syntax_of(std::string_view parameter) {
  return parameter == "fn" ? Syntax::Function : parameter == "note" ? Syntax::Prose : Syntax::References;
}

// Calls `visit(use, value, syntax)` for each variable's definition, and then for each parameter.
template <typename Root, typename Visit>
void for_each_user(Root& root, const Visit& visit) {
  if (auto* variables = root.find("variables")) {
    for (auto& variable : variables->entries)
      visit(VariableUse{{}, variable.key}, variable.value, Syntax::References);
  }
  if (auto* functions = root.find("functions"))
    visit(VariableUse{{}, "functions"}, *functions, Syntax::Function);
  if (auto* nodes = root.find("nodes")) {
    for (auto& node : nodes->entries) {
      for (auto& parameter : node.value.entries)
        visit(VariableUse{node.key, parameter.key}, parameter.value, syntax_of(parameter.key));
    }
  }
}

// The start of the reference that names a variable. A variable's own name may have a dot in it.
std::string_view variable_in(std::string_view reference, const Document& document) {
  if (reference.starts_with(kItemPrefix)) return {};
  return find_variable(document, reference) ? reference : reference.substr(0, reference.find('.'));
}

std::set<std::string> variables_in(const Document& document, const Value& value, Syntax syntax) {
  std::set<std::string> used;

  if (syntax == Syntax::Function) {
    for (const fn::FreeName& use : fn::name_usage(value.text).free) {
      if (!use.called) used.insert(use.name);
    }
  } else if (syntax == Syntax::References) {
    for_each_scalar(value, [&](const Value& scalar) {
      for (const std::string_view reference : references_in(scalar.text))
        used.emplace(variable_in(reference, document));
    });
  }
  std::erase_if(used, [&](const std::string& name) { return !find_variable(document, name); });
  return used;
}

// Replaces `length` bytes at each of the offsets.
void replace_at(std::string& text, const std::set<size_t>& offsets, size_t length, const std::string& with) {
  for (auto offset = offsets.rbegin(); offset != offsets.rend(); ++offset)
    text.replace(*offset, length, with);
}

void rename_in_function(std::string& source, const std::string& node, const std::string& name,
                        const std::string& new_name) {
  const auto refuse_clash = [&](const fn::FreeName& use) {
    fail("{}: line {} of its function already uses {} for something else. Choose another name.", node,
         use.position.line, new_name);
  };
  // Any other name that is used but not defined is most likely waiting for this very variable.
  const bool is_predefined =
      parse_dtype(new_name) ||
      std::ranges::any_of(fn::kNamedNumbers, [&](const auto& number) { return number.first == new_name; });
  const std::vector<fn::FreeName> before = fn::name_usage(source).free;
  const auto is_use = [&](const fn::FreeName& use) { return use.name == name && !use.called; };
  std::set<size_t> offsets;
  for (const fn::FreeName& use : before) {
    if (use.name == new_name && !use.called && is_predefined) refuse_clash(use);
    if (!is_use(use)) continue;
    if (use.may_be_local) {
      fail("{}: on line {} of its function, {} may be this variable or a local. Rename the local first.",
           node, use.position.line, name);
    }
    offsets.insert(fn::offset_of(source, use.position));
  }
  replace_at(source, offsets, name.size(), new_name);

  // A local with the new name would capture a use, which is then no longer free.
  const std::vector<fn::FreeName> after = fn::name_usage(source).free;
  for (size_t i = 0; i < before.size(); ++i) {
    const bool renamed = is_use(before[i]);
    if (i >= after.size() || after[i].name != (renamed ? new_name : before[i].name) ||
        (renamed && after[i].may_be_local))
      refuse_clash(before[i]);
  }
}

}  // namespace

std::vector<std::string> variable_names(const Document& document) {
  const Value* variables = document.root().find("variables");
  return variables != nullptr ? variables->keys() : std::vector<std::string>();
}

const Value* find_variable(const Document& document, std::string_view name) {
  const Value* variables = document.root().find("variables");
  return variables != nullptr ? variables->find(name) : nullptr;
}

void set_variable(Document& document, const std::string& name, Value value) {
  std::vector<Value::Entry>& sections = document.root().entries;
  if (document.root().find("variables") == nullptr)  // before the nodes, where people look for them
    sections.insert(std::ranges::find(sections, "nodes", &Value::Entry::key), {"variables", Value::map()});
  document.root().find("variables")->set(name, std::move(value));
}

void erase_variable(Document& document, const std::string& name) {
  Value* variables = document.root().find("variables");
  variables->erase(name);
  if (variables->entries.empty()) document.root().erase("variables");
}

std::string unused_variable_name(const Document& document, const std::string& stem) {
  return unused_name(
      stem, [&](const std::string& name) { return static_cast<bool>(find_variable(document, name)); });
}

std::set<std::string> variables_used_by(const Document& document, const Value::Entry& parameter) {
  return variables_in(document, parameter.value, syntax_of(parameter.key));
}

std::vector<VariableUse> uses_of(const Document& document, const std::string& variable, Uses which) {
  std::vector<VariableUse> uses;
  std::set<std::string> sought{variable};
  for_each_user(document.root(), [&](const VariableUse& use, const Value& value, Syntax syntax) {
    const auto is_spelt = [&](const std::string& name) { return value.text.find(name) != std::string::npos; };
    if (syntax == Syntax::Function && std::ranges::none_of(sought, is_spelt)) return;  // saves parsing it
    const auto is_sought = [&](const std::string& name) { return sought.contains(name); };
    if (std::ranges::none_of(variables_in(document, value, syntax), is_sought)) return;
    uses.push_back(use);
    if (which == Uses::AlsoThroughVariables && use.node.empty()) sought.insert(use.key);
  });
  return uses;
}

void rename_variable(Document& document, const std::string& name, const std::string& new_name) {
  if (name == new_name) return;
  if (new_name.empty()) fail("a variable needs a name.");
  if (find_variable(document, new_name)) fail("there is already a variable called {}.", new_name);
  if (new_name == "item" || fn::is_keyword(new_name))
    fail("{} is a reserved word. Choose another name.", new_name);
  if (!fn::is_name(new_name))
    fail("a function could not use the name {}. Use letters, digits and _, and start with a letter.",
         new_name);

  Value root = document.root();
  for_each_user(root, [&](const VariableUse& use, Value& value, Syntax syntax) {
    if (syntax == Syntax::Function)
      rename_in_function(value.text, use.node.empty() ? use.key : use.node, name, new_name);
    if (syntax != Syntax::References) return;
    for_each_scalar(value, [&](Value& scalar) {
      std::set<size_t> offsets;
      for (const std::string_view reference : references_in(scalar.text)) {
        if (variable_in(reference, document) == name) offsets.insert(reference.data() - scalar.text.data());
      }
      replace_at(scalar.text, offsets, name.size(), new_name);
    });
  });
  std::ranges::find(root.find("variables")->entries, name, &Value::Entry::key)->key = new_name;
  document.root() = std::move(root);
}

}  // namespace headrace
