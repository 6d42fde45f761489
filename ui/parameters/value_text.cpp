#include "ui/parameters/value_text.h"

#include "pipeline/document/literal.h"
#include "pipeline/document/references.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

Value read_as(Value::Kind kind, const QString& yaml, const QString& text) {
  try {
    if (Value value = parse_yaml(yaml.toStdString()); value.kind == kind) return value;
  } catch (const Error&) {  // half-typed
  }
  return Value::scalar(text.toStdString());
}

}  // namespace

QString text_of(const Value* value, ParameterType type) {
  if (!value || value->is_null()) return {};
  if (value->is_scalar()) return qstring(value->text);
  if (type == ParameterType::Table && value->is_map()) {
    QString lines;
    for (const Value::Entry& entry : value->entries) {
      lines += qstring(to_flow_yaml(Value::scalar(entry.key)) + ": " + to_flow_yaml(entry.value) + "\n");
    }
    return lines;
  }
  const QString flow = qstring(to_flow_yaml(*value));
  const bool bare = value->is_list() ? is_list(type) : type == ParameterType::ByName;
  return bare ? flow.sliced(1).chopped(1) : flow;
}

Value value_of(const QString& text, ParameterType type) {
  const QString trimmed = text.trimmed();
  if (type == ParameterType::Text ? text.isEmpty() : trimmed.isEmpty()) return {};
  // In brackets, YAML would need a reference quoted.
  if (type != ParameterType::Function && type != ParameterType::Text &&
      !lone_reference(trimmed.toStdString()).empty())
    return Value::scalar(trimmed.toStdString());
  switch (type) {
    case ParameterType::Text:
    case ParameterType::Function:
      return Value::scalar(text.toStdString());
    case ParameterType::Table:
      return read_as(Value::Kind::Map, text, trimmed);
    case ParameterType::ByName:
      if (!trimmed.contains(':')) return Value::scalar(trimmed.toStdString());
      return read_as(Value::Kind::Map, trimmed.startsWith('{') ? trimmed : '{' + trimmed + '}', trimmed);
    case ParameterType::TextList:
    case ParameterType::IntegerList:
    case ParameterType::NumberList:
      return read_as(Value::Kind::List, trimmed.startsWith('[') ? trimmed : '[' + trimmed + ']', trimmed);
    case ParameterType::Files:
      return read_as(Value::Kind::List, trimmed.startsWith('[') ? trimmed : QString(), trimmed);
    default:
      return Value::scalar(trimmed.toStdString());
  }
}

Value read_yaml_or_text(const QString& text) {
  const QString trimmed = text.trimmed();
  if (trimmed.startsWith('[')) return read_as(Value::Kind::List, trimmed, trimmed);
  if (trimmed.startsWith('{')) return read_as(Value::Kind::Map, trimmed, trimmed);
  if (trimmed.startsWith('"') || trimmed.startsWith('\''))
    return read_as(Value::Kind::Scalar, trimmed, trimmed);
  return Value::scalar(trimmed.toStdString());
}

QString yaml_or_text(const Value& value) {
  if (!value.is_scalar()) return qstring(to_flow_yaml(value));
  const Value bare = read_yaml_or_text(qstring(value.text));
  if (!value.text.empty() && bare == value && literal_of(bare).index() == literal_of(value).index())
    return qstring(value.text);
  Value quoted = value;
  quoted.quoted = true;
  return qstring(to_flow_yaml(quoted));
}

}  // namespace headrace::ui
