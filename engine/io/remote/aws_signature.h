#pragma once

#include <ctime>

#include "io/remote/transfer.h"

namespace headrace::remote {

struct AwsKeys {
  std::string id;
  std::string secret;
  std::string token;
};

// Adds the headers of Signature Version 4 to a GET, whose URL is escaped and whose query is in order. libcurl
// can sign too, but since 8.14 refuses to for a path that must stay as it is, and 8.14.1 gets a + wrong.
void sign_for_s3(Request& request, const AwsKeys& keys, std::string_view region, std::time_t now);

}  // namespace headrace::remote
