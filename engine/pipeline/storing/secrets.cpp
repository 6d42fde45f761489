#include "pipeline/storing/secrets.h"

#include <set>

#include "core/text.h"
#include "io/location.h"
#include "pipeline/document/references.h"
#include "pipeline/storing/fingerprint.h"
#include "pipeline/variable_uses.h"

namespace headrace {
namespace {

// The maps whose keys the user chooses. Elsewhere, a key such as `token` may well name a column.
std::vector<Value*> named_values(Value& root) {
  std::vector<Value*> places{root.find("variables")};
  if (Value* nodes = root.find("nodes")) {
    for (Value::Entry& node : nodes->entries) places.push_back(node.value.find("arguments"));
  }
  std::erase(places, nullptr);
  return places;
}

void hide_named_secrets(Value& value) {
  for (Value::Entry& entry : value.entries) {
    const bool refers = !leading_reference(entry.value.text).empty();
    if (entry.value.is_scalar() && !refers && assigns_a_secret(entry.key + ": " + entry.value.text))
      entry.value.text = "hidden";
    hide_named_secrets(entry.value);
  }
}

class SecretFinder {
 public:
  explicit SecretFinder(const Document& document)
      : document_(document), written_(*document.root().find("variables")) {
    for (const Value::Entry& entry : written_.entries) {
      try {
        if (entry.value.find("file") == nullptr) variables_.define(entry.key, entry.value, false, {});
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is then judged by its place alone
      }
    }
  }

  // Finds the variables that go into a URL's credentials. The URL may only form once they are substituted.
  void look_at(const std::string& key, const Value& scalar) {
    const std::string& text = scalar.text;
    const std::string whole = expanded(text);
    const std::string shown = without_credentials(whole);
    if (shown == whole && without_credentials(text) == text) return;
    for (const std::string& name : variables_used_by(document_, {key, scalar})) {
      const std::string value = expanded(written_.find(name)->text);
      if (is_in_credentials(text, name) || (!is_remote(value) && shown.find(value) == std::string::npos))
        add(name);
    }
  }

  // Finds the variables that are assigned to a name like a secret's, as in `token: "${mine}"`.
  void look_at_names(const Value& value) {
    for (const Value::Entry& entry : value.entries) {
      if (assigns_a_secret(entry.key + ": " + expanded(entry.value.text))) add_those_in(entry.value);
      look_at_names(entry.value);
    }
  }

  std::set<std::string> names;

 private:
  std::string expanded(const std::string& text) const {
    try {
      return variables_.substitute(Value::scalar(text)).value.text;
    } catch (const Error&) {
      return text;
    }
  }

  void add(const std::string& name) {
    if (names.insert(name).second) add_those_in(*written_.find(name));
  }

  void add_those_in(const Value& value) {
    for (const std::string& name : variables_used_by(document_, {{}, value})) add(name);
  }

  const Document& document_;
  const Value& written_;
  Variables variables_;
};

}  // namespace

bool assigns_a_secret(std::string_view written) {
  const std::string line = lower_ascii(written);
  for (const std::string_view word :
       {"password", "passwd", "secret", "secret_key", "api_key", "apikey", "access_key", "private_key",
        "access_token", "auth_token", "hf_token", "api_token", "token", "credentials"}) {
    for (size_t at = line.find(word); at != std::string::npos; at = line.find(word, at + 1)) {
      if (word == "token" && at > 0 && line[at - 1] == '_') continue;
      const size_t sign = line.find_first_not_of("\"' ", at + word.size());
      if (sign == std::string::npos || (line[sign] != ':' && line[sign] != '=')) continue;
      const size_t value = line.find_first_not_of("\"' ", sign + 1);
      constexpr size_t kShortestSecret = 6;
      if (value != std::string::npos &&
          std::min(line.find_first_of("\"' ,([}", value), line.size()) - value >= kShortestSecret)
        return true;
    }
  }
  return false;
}

bool is_in_credentials(std::string_view text, std::string_view variable) {
  return mentions(text, variable) && !mentions(without_credentials(text), variable);
}

Document without_secrets(Document document) {
  const std::vector<Value*> places = named_values(document.root());
  if (Value* variables = document.root().find("variables")) {
    SecretFinder finder(document);
    for_each_scalar(*variables, [&](const Value& scalar) { finder.look_at({}, scalar); });
    for (const std::string& id : document.node_ids()) {
      for (const Value::Entry& parameter : document.node(id)->entries)
        for_each_scalar(parameter.value, [&](const Value& scalar) { finder.look_at(parameter.key, scalar); });
    }
    for (const Value* place : places) finder.look_at_names(*place);
    for (const std::string& name : finder.names)
      for_each_scalar(*variables->find(name), [](Value& scalar) { scalar.text = "hidden"; });
  }
  for (Value* place : places) hide_named_secrets(*place);
  for_each_scalar(document.root(), [](Value& scalar) { scalar.text = without_credentials(scalar.text); });
  return document;
}

}  // namespace headrace
