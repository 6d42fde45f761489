#include "io/remote/services/aws_signature.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <array>

#include "io/remote/services/crypto.h"
#include "io/remote/url.h"

namespace headrace::remote {
namespace {

using Digest = std::array<unsigned char, SHA256_DIGEST_LENGTH>;

std::string hex(const Digest& digest) { return fmt::format("{:02x}", fmt::join(digest, "")); }

std::string sha256(std::string_view text) {
  static const auto hash = HEADRACE_CRYPTO(SHA256);
  Digest digest{};
  hash(unsigned_bytes(text), text.size(), digest.data());
  return hex(digest);
}

template <typename Key>
Digest hmac(const Key& key, std::string_view text) {
  static const auto authenticate = HEADRACE_CRYPTO(HMAC);
  static const auto method = HEADRACE_CRYPTO(EVP_sha256);
  Digest digest{};
  authenticate(method(), key.data(), static_cast<int>(key.size()), unsigned_bytes(text), text.size(),
               digest.data(), nullptr);
  return digest;
}

}  // namespace

void sign_for_s3(Request& request, const AwsKeys& keys, std::string_view region, std::time_t now) {
  const std::optional<Url> url = parse_address(request.url);
  if (!url) fail("the endpoint is not a valid URL. Correct AWS_ENDPOINT_URL, or the profile's endpoint_url.");
  const std::string time = fmt::format("{:%Y%m%dT%H%M%SZ}", fmt::gmtime(now));
  const std::string day = time.substr(0, time.find('T'));
  const std::string empty_body = sha256("");
  std::map<std::string, std::string> headers{
      {"host", url->host}, {"x-amz-content-sha256", empty_body}, {"x-amz-date", time}};
  if (!keys.token.empty()) headers["x-amz-security-token"] = keys.token;

  std::string lines;
  std::string names;
  for (const auto& [name, value] : headers) {
    request.headers.push_back(fmt::format("{}: {}", name, value));
    lines += fmt::format("{}:{}\n", name, value);
    names += (names.empty() ? "" : ";") + name;
  }
  const std::string canonical =
      fmt::format("GET\n{}\n{}\n{}\n{}\n{}", url->path, url->query, lines, names, empty_body);
  const std::string scope = fmt::format("{}/{}/s3/aws4_request", day, region);
  const Digest key = hmac(hmac(hmac(hmac("AWS4" + keys.secret, day), region), "s3"), "aws4_request");
  const Digest signature =
      hmac(key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope, sha256(canonical)));
  request.headers.push_back(
      fmt::format("Authorization: AWS4-HMAC-SHA256 Credential={}/{}, SignedHeaders={}, Signature={}", keys.id,
                  scope, names, hex(signature)));
  request.has_credentials = true;
}

}  // namespace headrace::remote
