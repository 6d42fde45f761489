#pragma once

#include <nlohmann/json.hpp>

// Members of what a server or a helper has answered, which may be anything.
namespace headrace::remote {

using Json = nlohmann::json;

inline const Json& member_of(const Json& object, const char* key) {
  static const Json kNull;
  return object.contains(key) ? object[key] : kNull;
}

inline std::string text_in(const Json& object, const char* key) {
  return member_of(object, key).is_string() ? object[key].get<std::string>() : std::string();
}

inline int64_t number_in(const Json& object, const char* key, int64_t otherwise = 0) {
  return member_of(object, key).is_number_unsigned() ? object[key].get<int64_t>() & INT64_MAX : otherwise;
}

}  // namespace headrace::remote
