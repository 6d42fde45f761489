#include "io/remote/url.h"

#include <xxhash.h>

#include <algorithm>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "core/error.h"
#include "core/text.h"
#include "io/remote/libcurl.h"

namespace headrace::remote {
namespace {

using CurlText = std::unique_ptr<char, void (*)(void*)>;

constexpr size_t kNowhere = std::string_view::npos;
constexpr std::string_view kTagPrefix = "hidden-";
constexpr size_t kTagDigits = 16;

bool is_tag(std::string_view user) {
  return user.starts_with(kTagPrefix) && user.size() == kTagPrefix.size() + kTagDigits &&
         user.find_first_not_of("0123456789abcdef", kTagPrefix.size()) == kNowhere;
}

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// The query without the parameters that S3, CloudFront, Google and Azure add when they sign a URL.
std::string unsigned_query(std::string_view query) {
  std::string rest;
  bool has_signature = false;
  for (size_t begin = 0; begin < query.size();) {
    const std::string_view pair = query.substr(begin, query.find('&', begin) - begin);
    begin += pair.size() + 1;
    const std::string name = lower_ascii(pair.substr(0, pair.find('=')));
    if (is_one_of(name, {"sig", "signature", "x-amz-signature", "x-goog-signature"})) {
      has_signature = true;
    } else if (!name.starts_with("x-amz-") && !name.starts_with("x-goog-") &&
               !is_one_of(name, {"expires", "awsaccesskeyid", "googleaccessid", "policy", "key-pair-id", "se",
                                 "st", "skt", "ske"})) {
      rest.append(pair) += '&';
    }
  }
  return has_signature ? rest : std::string(query);
}

bool has_secrets(const Url& url) { return !url.query.empty() || (!url.user.empty() && !is_tag(url.user)); }

Url tagged(const Url& url) {
  const std::string identity =
      fmt::format("{}\n{}\n{}\n{}", url.user.substr(0, url.user.find(':')), url.origin(),
                  url.query.empty() ? "" : url.path, unsigned_query(url.query));
  return {url.scheme, fmt::format("{}{:016x}", kTagPrefix, XXH3_64bits(identity.data(), identity.size())),
          url.host, url.path};
}

struct SecretStore {
  struct Secrets {
    std::string user;
    std::string query;
  };

  std::mutex mutex;
  // The origin is part of the key, so that a tag cannot send credentials to another server.
  std::unordered_map<std::string, Secrets> by_tag_and_origin;
};

SecretStore& secret_store() {
  static SecretStore instance;
  return instance;
}

}  // namespace

std::string Url::text() const {
  return fmt::format("{}://{}{}{}{}{}{}", scheme, user, user.empty() ? "" : "@", host, path,
                     query.empty() ? "" : "?", query);
}

Url split_url(std::string_view text) {
  Url url{.scheme = lower_ascii(text.substr(0, text.find("://")))};
  text.remove_prefix(url.scheme.size() + 3);
  const char* ends = url.is_web() ? "/?" : "/";
  const std::string_view authority = text.substr(0, text.find_first_of(ends));
  size_t user_end = authority.rfind('@');
  // If what follows the colon is not a port, it is a password with an unescaped / or ?.
  const size_t colon = authority.find(':');
  if (user_end == kNowhere && colon != kNowhere && !authority.starts_with('[') &&
      authority.find_first_not_of("0123456789", colon + 1) != kNowhere) {
    user_end = text.find('@');
  }
  if (user_end != kNowhere) {
    url.user = text.substr(0, user_end);
    text.remove_prefix(user_end + 1);
  }
  url.host = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(url.host.size());
  url.path = text.substr(0, url.is_web() ? text.find('?') : kNowhere);
  url.query = text.substr(std::min(text.size(), url.path.size() + 1));
  return url;
}

bool is_signed(std::string_view query) { return unsigned_query(query) != query; }

std::optional<Url> parse_address(const std::string& address, const std::string& link) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> handle(curl().url(), curl().url_cleanup);
  const auto follow = [&](const std::string& text, unsigned flags) {
    return curl().url_set(handle.get(), CURLUPART_URL, text.c_str(), flags) == CURLUE_OK;
  };
  if (!follow(address, CURLU_PATH_AS_IS) || (!link.empty() && !follow(link, CURLU_ALLOW_SPACE)))
    return std::nullopt;
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl().url_get(handle.get(), which, &text, 0);
    return text != nullptr ? std::string(CurlText(text, curl().free).get()) : std::string();
  };
  const std::string port = part(CURLUPART_PORT);
  return Url{part(CURLUPART_SCHEME), "", part(CURLUPART_HOST) + (port.empty() ? "" : ':' + port),
             part(CURLUPART_PATH), part(CURLUPART_QUERY)};
}

std::string percent_encoded(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (size_t begin = 0, end = 0; begin < text.size(); begin = end + 1) {
    end = std::min(text.find_first_of(kept, begin), text.size());
    const auto size = static_cast<int>(end - begin);
    if (size > 0) encoded += CurlText(curl().easy_escape(nullptr, &text[begin], size), curl().free).get();
    encoded += text.substr(end, 1);
  }
  return encoded;
}

std::string percent_decoded(const std::string& text) {
  int size = 0;
  const CurlText decoded(curl().easy_unescape(nullptr, text.c_str(), static_cast<int>(text.size()), &size),
                         curl().free);
  return {decoded.get(), static_cast<size_t>(size)};
}

std::string join_url(std::string_view folder, std::string_view name) {
  std::string url(folder);
  if (!url.ends_with('/')) url += '/';
  const bool is_web = split_url(folder).is_web();
  for (const char letter : name) {
    const bool special = is_web && std::string_view("%?#*[{").find(letter) != kNowhere;
    url += special ? percent_encoded({&letter, 1}) : std::string(1, letter);
  }
  return url;
}

std::string hidden(std::string_view url) {
  const Url parts = split_url(url);
  return has_secrets(parts) ? tagged(parts).text() : std::string(url);
}

std::string hidden_for_opening(std::string_view url) {
  if (!has_secrets(split_url(url))) return std::string(url);
  const Url parts = revealed(url);
  const Url name = tagged(parts);
  const std::lock_guard lock(secret_store().mutex);
  secret_store().by_tag_and_origin[name.user + name.origin()] = {parts.user, parts.query};
  return name.text();
}

Url revealed(std::string_view url) {
  Url parts = split_url(url);
  if (!is_tag(parts.user)) return parts;
  const std::lock_guard lock(secret_store().mutex);
  const auto found = secret_store().by_tag_and_origin.find(parts.user + parts.origin());
  if (found == secret_store().by_tag_and_origin.end())
    fail("cannot read {}: its password or query is not known to this run.", hidden(url));
  const auto& [user, query] = found->second;
  parts.user = user;
  parts.query = query + (query.empty() || parts.query.empty() ? "" : "&") + parts.query;
  return parts;
}

}  // namespace headrace::remote
