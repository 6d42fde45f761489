#include "pipeline/secrets.h"

#include <set>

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
    if (!names.insert(variable.key).second) return;
    for (const Value::Entry& other : written_.entries) {
      if (variable.value.text.find("${" + other.key) != std::string::npos) add(other);
    }
  }

  const Value& written_;
  Variables variables_;
};

}  // namespace

bool is_in_credentials(std::string_view text, std::string_view variable) {
  return mentions(text, variable) && !mentions(without_credentials(text), variable);
}

Document without_secrets(Document document) {
  if (Value* variables = document.root().find("variables")) {
    SecretFinder finder(*variables);
    for_each_text(document.root(), [&](const std::string& text) { finder.look_at(text); });
    for (const std::string& name : finder.names)
      for_each_text(*variables->find(name), [](std::string& text) { text = "hidden"; });
  }
  for_each_text(document.root(), [](std::string& text) { text = without_credentials(text); });
  return document;
}

}  // namespace headrace
