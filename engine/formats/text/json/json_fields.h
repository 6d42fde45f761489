#pragma once

#include <set>

#include "formats/text/columns.h"
#include "formats/text/survey.h"
#include "formats/text/text_file.h"

namespace headrace {

struct JsonField {
  std::string key;  // as the files spell it
  std::optional<Fallback> fallback;
  size_t parent_size =
      std::string::npos;   // how much of the key names the objects around it, if that is known
  bool is_json = false;    // its values arrive as their JSON text
  bool is_stated = false;  // its type is the user's choice
};

struct JsonFields {
  std::vector<JsonField> fields;
  std::set<std::string> lists_of_objects;  // the keys in which a lone object is a list of one
};

// Settles what is read from JSON Lines files, and gives `format` its signature, count and warnings.
JsonFields infer_json_fields(const TableFiles& files, const TextOptions& options,
                             const ColumnOptions& columns, RecordFormat& format);

}  // namespace headrace
