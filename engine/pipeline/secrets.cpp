#include "pipeline/secrets.h"

#include <set>

#include "core/text.h"
#include "io/location.h"
#include "pipeline/fingerprint.h"

namespace headrace {
namespace {

template <typename Visit>
void for_each_text(Value& value, const Visit& visit) {
  if (value.is_scalar()) visit(value.text);
  for (Value& item : value.items) for_each_text(item, visit);
  for (Value::Entry& entry : value.entries) for_each_text(entry.value, visit);
}

// Where names are the user's own choice. Elsewhere, `token` may well be a column.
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
    const bool refers = entry.value.text.starts_with("${");
    if (entry.value.is_scalar() && !refers && assigns_a_secret(entry.key + ": " + entry.value.text))
      entry.value.text = "hidden";
    hide_named_secrets(entry.value);
  }
}

class SecretFinder {
 public:
  explicit SecretFinder(const Value& written) : written_(written) {
    for (const Value::Entry& entry : written.entries) {
      try {
        if (entry.value.find("file") == nullptr) variables_.define(entry.key, entry.value, false, {});
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is then judged by its place alone
      }
    }
  }

  // A URL may only come into being as its variables are put in.
  void look_at(const std::string& text) {
    const std::string whole = expanded(text);
    const std::string shown = without_credentials(whole);
    if (shown == whole && without_credentials(text) == text) return;
    for (const Value::Entry& entry : written_.entries) {
      if (!mentions(text, entry.key)) continue;
      const std::string value = expanded(entry.value.text);
      if (is_in_credentials(text, entry.key) || (!is_remote(value) && shown.find(value) == std::string::npos))
        add(entry);
    }
  }

  // As in `token: "${mine}"`.
  void look_at_names(const Value& value) {
    for (const Value::Entry& entry : value.entries) {
      if (assigns_a_secret(entry.key + ": " + expanded(entry.value.text))) add_those_in(entry.value.text);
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

  void add(const Value::Entry& variable) {
    if (names.insert(variable.key).second) add_those_in(variable.value.text);
  }

  void add_those_in(const std::string& text) {
    for (const Value::Entry& variable : written_.entries) {
      if (text.find("${") != std::string::npos && mentions(text, variable.key)) add(variable);
    }
  }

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
    SecretFinder finder(*variables);
    for_each_text(document.root(), [&](const std::string& text) { finder.look_at(text); });
    for (const Value* place : places) finder.look_at_names(*place);
    for (const std::string& name : finder.names)
      for_each_text(*variables->find(name), [](std::string& text) { text = "hidden"; });
  }
  for (Value* place : places) hide_named_secrets(*place);
  for_each_text(document.root(), [](std::string& text) { text = without_credentials(text); });
  return document;
}

}  // namespace headrace
