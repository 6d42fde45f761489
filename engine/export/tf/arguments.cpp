#include "export/tf/arguments.h"

#include "core/text.h"
#include "export/python_text.h"
#include "export/tf/code.h"
#include "pipeline/document/literal.h"
#include "pipeline/document/references.h"

namespace headrace::tf {
namespace {

std::string item_field(std::string_view reference) {
  return fmt::format("item[{}]", python_string(reference.substr(kItemPrefix.size())));
}

bool is_lone_item(const Value& value) { return lone_reference(value.text).starts_with(kItemPrefix); }

}  // namespace

const Value& Arguments::value(const std::string& name) const {
  if (!uses_item(name)) return node_.parameters.value(name);
  const Value* written = job_.document.parameter(node_.id, name);
  if (written == nullptr) throw Untranslated{"an item's field in --set"};
  return *written;
}

std::string Arguments::text(const Value& scalar) const {
  if (is_lone_item(scalar)) return fmt::format("as_text({})", item_field(lone_reference(scalar.text)));
  if (!node_.parameters.need_item() || !refers_to_item(scalar)) return python_string(scalar.text);
  std::vector<std::string> parts;
  std::string fixed;  // the text since the last of the item's fields
  for (const auto& [kind, piece] : split_references(scalar.text)) {
    if (kind == TextPiece::Kind::Literal) {
      fixed += piece;
    } else if (!piece.starts_with(kItemPrefix)) {
      fixed += node_.parameters.variables().substitute(Value::scalar(reference_to(piece))).value.text;
    } else {
      if (!fixed.empty()) parts.push_back(python_string(std::exchange(fixed, {})));
      parts.push_back(fmt::format("as_text({})", item_field(piece)));
    }
  }
  if (!fixed.empty()) parts.push_back(python_string(fixed));
  return fmt::format("tf.strings.join([{}])", join(parts, ", "));
}

std::string Arguments::number(const std::string& name, std::string_view dtype) const {
  if (!uses_item(name)) {
    return dtype == "tf.int64" ? std::to_string(node_.parameters.integer(name))
                               : python_float(node_.parameters.number(name));
  }
  const Value& written = value(name);
  return is_lone_item(written)
             ? fmt::format("tf.cast({}, {})", item_field(lone_reference(written.text)), dtype)
             : fmt::format("tf.strings.to_number({}, {})", text(written), dtype);
}

std::string Arguments::paths(const std::string& name) const {
  const Value& written = value(name);
  std::vector<std::string> patterns;
  for (const Value& pattern : written.is_list() ? written.items : std::vector{written})
    patterns.push_back(text(pattern));
  return join(patterns, ", ");
}

std::string Arguments::data(const Value& value, DType dtype) const {
  if (value.is_list()) {
    std::vector<std::string> items;
    items.reserve(value.items.size());
    for (const Value& item : value.items) items.push_back(data(item, dtype));
    return '[' + join(items, ", ") + ']';
  }
  if (dtype == DType::Bytes) return text(value);
  if (is_lone_item(value))
    return fmt::format("tf.cast({}, {})", item_field(lone_reference(value.text)), dtype_name(dtype));
  const std::optional<bool> flag = parse_boolean(value.text);
  const std::optional<double> number = flag ? static_cast<double>(*flag) : parse_number(value.text);
  if (!number) throw Untranslated{fmt::format("the value {}", value.text)};
  if (dtype == DType::Bool) return python_bool(*number != 0);
  return is_float(dtype) ? python_float(*number)
                         : std::to_string(parse_integer(value.text).value_or(static_cast<int64_t>(*number)));
}

std::string Arguments::by_field(const std::string& name, const Signature& fields, bool as_tensors) const {
  static const Value zero = Value::scalar("0");
  static const Value no_text = Value::scalar("");
  const bool given = node_.parameters.has(name) || uses_item(name);
  std::vector<std::string> entries;
  for (const Field& field : fields) {
    const bool is_text = field.type.dtype == DType::Bytes;
    const Value* found = !given                 ? nullptr
                         : value(name).is_map() ? value(name).find(field.name)
                                                : &value(name);
    // One number for all the fields does not apply to text.
    if (given && is_text && found == &value(name) && parse_number(found->text)) found = nullptr;
    if (found == nullptr && !as_tensors) continue;
    const std::string plain = data(found != nullptr ? *found : is_text ? no_text : zero, field.type.dtype);
    entries.push_back(fmt::format(
        "{}: {}", python_string(field.name),
        as_tensors ? fmt::format("tf.convert_to_tensor({}, {})", plain, dtype_name(field.type.dtype))
                   : plain));
  }
  return '{' + join(entries, ", ") + '}';
}

}  // namespace headrace::tf
