#pragma once

#include <set>

#include "io/location.h"
#include "io/remote/transfer.h"
#include "io/remote/url.h"

// HDFS through its name node's REST interface, which takes ranges in the query and gives no size with a file.
namespace headrace::remote {

// `end` may be kEndless.
Request hdfs_request(const Url& url, int64_t begin, int64_t end);
// `name` is for messages.
FileStatus hdfs_status(const Url& url, const std::string& name);
// What is directly in a folder. Folders end in a slash.
std::set<std::string> list_hdfs(const std::string& folder);

}  // namespace headrace::remote
