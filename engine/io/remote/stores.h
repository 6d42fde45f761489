#pragma once

#include "io/remote/transfer.h"
#include "io/remote/url.h"

namespace headrace::remote {

// These build the request for a URL, with its address and credentials. An object store's `query` must already
// be escaped and sorted, for signing. Errors do not name the URL.
Request request_for(const Url& url);
Request s3_request(const Url& url);
Request google_request(const Url& url);

// An object's address at a server that has the bucket in the path. `endpoint` may lack its scheme.
std::string address_at(std::string endpoint, std::string_view default_scheme, const Url& url);

}  // namespace headrace::remote
