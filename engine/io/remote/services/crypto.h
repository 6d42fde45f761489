#pragma once

#include <string_view>

#include "core/late_library.h"

// One of OpenSSL's functions, which is loaded only once a request has to be signed.
#define HEADRACE_CRYPTO(name) \
  library_function<decltype(::name)>("libcrypto.so.3", #name, "signing a request needs OpenSSL 3")

namespace headrace::remote {

inline const unsigned char* unsigned_bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

}  // namespace headrace::remote
