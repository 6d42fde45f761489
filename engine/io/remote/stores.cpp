#include "io/remote/stores.h"

#include <charconv>
#include <cstdlib>

#include "core/error.h"

namespace headrace::remote {

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

std::string setting(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    const char* value = std::getenv(name);
    if (value != nullptr && !trimmed(value).empty()) return std::string(trimmed(value));
  }
  return {};
}

double numeric_setting(const char* name, double fallback, double least, double most) {
  const std::string text = setting({name});
  if (text.empty()) return fallback;
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && *end == '\0' && value >= least && value <= most) return value;
  fail("{} must be a number from {} to {}, not {}.", name, least, most, text);
}

Request request_for(const Url& url) {
  if (url.scheme == "s3") return s3_request(url);
  if (url.scheme == "gs") return google_request(url);
  if (url.scheme == "hf") return hub_request(url);
  // A space or an accent may be typed as it is.
  constexpr std::string_view kSyntax = "%/?#[]@!$&'()*+,;=:";
  const size_t colon = std::min(url.user.find(':'), url.user.size());
  return {.url = Url{url.scheme, "", url.host, percent_encoded(url.path, kSyntax),
                     percent_encoded(url.query, kSyntax)}
                     .text(),
          .user = percent_decoded(url.user.substr(0, colon)),
          .password = percent_decoded(url.user.substr(std::min(colon + 1, url.user.size()))),
          .has_credentials = !url.user.empty() || is_signed(url.query),
          .advice = url.user.empty() && url.query.empty()
                        ? "If it needs a password, write user:password@ before the host"
                        : "Check the URL's password or signature, which may have expired"};
}

std::string address_at(std::string endpoint, std::string_view default_scheme, const Url& url) {
  while (endpoint.ends_with('/')) endpoint.pop_back();
  if (endpoint.find("://") == std::string::npos) endpoint = fmt::format("{}://{}", default_scheme, endpoint);
  return fmt::format("{}/{}{}{}{}", endpoint, url.host, percent_encoded(url.path, "/"),
                     url.query.empty() ? "" : "?", url.query);
}

}  // namespace headrace::remote
