#pragma once

#include <ctime>

#include "io/remote/transfer.h"

namespace headrace::remote {

struct AwsKeys {
  std::string id;
  std::string secret;
  std::string token;
};

// Adds the headers of Signature Version 4 to a GET request. Its URL must be escaped and its query sorted.
// libcurl's own signing is not used: since 8.14 it refuses a path that must stay as it is, and 8.14.1 signs a
// + wrongly.
void sign_for_s3(Request& request, const AwsKeys& keys, std::string_view region, std::time_t now);

}  // namespace headrace::remote
