#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace headrace::remote {

struct Url {
  std::string scheme;  // in lower case
  std::string user;    // with its password
  std::string host;    // with its port; or a bucket
  std::string path;    // from the first slash. An object store's is the key itself, with nothing escaped
  std::string query;

  // Whether it is written as a web address is, with escapes and a query.
  bool is_web() const { return scheme != "s3" && scheme != "gs" && scheme != "hf"; }
  bool is_hdfs() const { return scheme == "webhdfs" || scheme == "swebhdfs"; }
  std::string origin() const { return scheme + "://" + host; }
  std::string text() const;
};

// Cuts a name that a user wrote at its delimiters, and changes nothing in it. libcurl cannot do this: it
// refuses variables and unescaped passwords, which must still be hidden, and takes a key's ? and # for
// syntax.
Url split_url(std::string_view text);

// A web address as libcurl will request it, or where `link` leads from there, without any credentials.
// Returns nothing if either is malformed. This and the percent functions load libcurl.
std::optional<Url> parse_address(const std::string& address, const std::string& link = {});

// Whether a query holds a signature, as S3, CloudFront, Google and Azure write one.
bool is_signed(std::string_view query);

// Escapes all but letters, digits, `-._~` and `kept`.
std::string percent_encoded(std::string_view text, std::string_view kept = {});
std::string percent_decoded(const std::string& text);

// The URL of `name` within `folder`, which has no query. On the web, what would read as syntax is escaped.
std::string join_url(std::string_view folder, std::string_view name);

// Replaces a URL's user, password and query by a tag: https://hidden-TAG@host/path. The result still ends
// with the file's name, and names made by appending to it open with the same credentials. URLs that may name
// different files get different tags, but a new password or signature keeps the tag.
std::string hidden(std::string_view url);
// As hidden(), and this process remembers the credentials so that it can open the result.
std::string hidden_for_opening(std::string_view url);
// Restores the credentials. Throws Error if the URL has a tag that this process did not make.
Url revealed(std::string_view url);

}  // namespace headrace::remote
