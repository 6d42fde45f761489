#include "pipeline/document/unicode.h"

#include <utf8proc.h>

#include <cstdlib>
#include <memory>

namespace headrace {

std::string composed(const std::string& text) {
  const std::unique_ptr<uint8_t, decltype(&std::free)> result(
      utf8proc_NFC(reinterpret_cast<const uint8_t*>(text.c_str())), std::free);
  return result ? reinterpret_cast<const char*>(result.get()) : text;
}

}  // namespace headrace
