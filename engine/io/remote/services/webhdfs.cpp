#include "io/remote/download.h"
#include "io/remote/files.h"
#include "io/remote/services/json_answers.h"
#include "io/remote/stores.h"

namespace headrace::remote {
namespace {

Request operation(const Url& url, std::string query) {
  const std::string user =
      url.user.empty() ? setting({"HADOOP_USER_NAME", "USER"}) : percent_decoded(url.user);
  const std::string token = setting({"WEBHDFS_DELEGATION_TOKEN"});
  const bool names_itself =
      url.query.find("delegation=") != std::string::npos || url.query.find("user.name=") != std::string::npos;
  if (!url.query.empty()) query += '&' + url.query;
  if (!names_itself && !token.empty()) query += "&delegation=" + percent_encoded(token);
  if (!names_itself && token.empty() && !user.empty())
    query += "&user.name=" + percent_encoded(user.substr(0, user.find(':')));
  const std::string path = "/webhdfs/v1" + percent_encoded(percent_decoded(url.path), "/");
  return {.url = Url{url.scheme == "swebhdfs" ? "https" : "http", "", url.host, path, query}.text(),
          .has_credentials = query.find("&delegation=") != std::string::npos,
          .advice =
              "Set HADOOP_USER_NAME to a user who may read it or, under Kerberos, WEBHDFS_DELEGATION_TOKEN"};
}

Json ask(const Url& url, const std::string& purpose, const char* query, const char* member) {
  Json answer = Json::parse(fetch_document(url.origin(), purpose, [&] { return operation(url, query); }),
                            nullptr, false);
  if (!answer.contains(member))
    fail("cannot {}: the answer is not WebHDFS's. Give the name node's HTTP port, which is often 9870.",
         purpose);
  return std::move(answer[member]);
}

FileStatus status_in(const Json& entry) {
  const int64_t size = number_in(entry, "length");
  return {size, version_of(size, fmt::format("{} {}", number_in(entry, "modificationTime"),
                                             number_in(entry, "fileId")))};
}

}  // namespace

Request hdfs_request(const Url& url, int64_t begin, int64_t end) {
  return operation(url, fmt::format("op=OPEN&offset={}{}", begin,
                                    end == kEndless ? "" : fmt::format("&length={}", end - begin)));
}

FileStatus hdfs_status(const Url& url, const std::string& name) {
  const Json entry = ask(url, "read " + name, "op=GETFILESTATUS", "FileStatus");
  if (text_in(entry, "type") == "DIRECTORY")
    fail("cannot read {}: it is a folder. To read its files, add /*.", name);
  return status_in(entry);
}

std::set<std::string> list_hdfs(const std::string& folder) {
  const RemoteObject object(folder);
  const Json listing = ask(object.url(), "list " + object.name(), "op=LISTSTATUS", "FileStatuses");
  std::set<std::string> names;
  for (const Json& entry : member_of(listing, "FileStatus")) {
    const std::string name = text_in(entry, "pathSuffix");
    if (name.empty()) continue;
    const bool is_folder = text_in(entry, "type") == "DIRECTORY";
    names.insert(is_folder ? name + '/' : name);
    if (!is_folder) remember_status(join_url(folder, name), status_in(entry));
  }
  return names;
}

}  // namespace headrace::remote
