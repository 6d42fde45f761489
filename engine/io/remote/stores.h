#pragma once

#include <set>

#include <string>
#include <string_view>

#include "io/location.h"
#include "io/remote/transfer.h"
#include "io/remote/url.h"

namespace headrace::remote {

std::string_view trimmed(std::string_view text);

// The first of these environment variables that is set; empty if none is. It is trimmed, as a secret that was
// taken from a file often ends in a line break.
std::string setting(std::initializer_list<const char*> names);

// A number from the environment. Throws Error if it is set to anything but one from `least` to `most`.
double numeric_setting(const char* name, double fallback, double least, double most);

// These build the request for a URL, with its address and credentials. An object store's `query` must already
// be escaped and sorted, for signing. Errors do not name the URL.
Request request_for(const Url& url);
Request s3_request(const Url& url);
Request google_request(const Url& url);
Request hub_request(const Url& url);

// Throws Error unless it is hf://datasets/OWNER/NAME[@REVISION]/PATH.
void check_hub_url(const Url& url);
// As list() in files.h.
std::vector<std::string> list_hub(const std::string& folder, bool one_level);
void forget_hub_addresses();

// WebHDFS takes ranges in the query, and gives no size with a file. `end` may be kEndless.
Request hdfs_request(const Url& url, int64_t begin, int64_t end);
// `name` is for messages.
FileStatus hdfs_status(const Url& url, const std::string& name);
// What is directly in a folder. Folders end in a slash.
std::set<std::string> list_hdfs(const std::string& folder);

// An object's address at a server that has the bucket in the path. `endpoint` may lack its scheme.
std::string address_at(std::string endpoint, std::string_view default_scheme, const Url& url);

}  // namespace headrace::remote
