#include <openssl/evp.h>
#include <openssl/pem.h>

#include <chrono>
#include <filesystem>
#include <fstream>

#include "io/remote/retrying_request.h"
#include "io/remote/services/crypto.h"
#include "io/remote/services/json_answers.h"
#include "io/remote/services/renewal.h"
#include "io/remote/stores.h"

namespace headrace::remote {
namespace {

using Clock = std::chrono::system_clock;

std::string base64_url(std::string_view bytes) {
  std::string text(bytes.size() / 3 * 4 + 5, '\0');
  text.resize(HEADRACE_CRYPTO(EVP_EncodeBlock)(reinterpret_cast<unsigned char*>(text.data()),
                                               unsigned_bytes(bytes), static_cast<int>(bytes.size())));
  std::erase(text, '=');
  std::replace(text.begin(), text.end(), '+', '-');
  std::replace(text.begin(), text.end(), '/', '_');
  return text;
}

template <typename T, typename Release>
std::unique_ptr<T, Release> owned(T* object, Release release) {
  return {object, release};
}

// RSA over SHA-256. Empty if `pem` is not a key.
std::string signature_of(std::string_view message, const std::string& pem) {
  const auto source = owned(HEADRACE_CRYPTO(BIO_new_mem_buf)(pem.c_str(), -1), HEADRACE_CRYPTO(BIO_free));
  char no_passphrase = '\0';  // otherwise OpenSSL would prompt for one
  const auto key =
      owned(HEADRACE_CRYPTO(PEM_read_bio_PrivateKey)(source.get(), nullptr, nullptr, &no_passphrase),
            HEADRACE_CRYPTO(EVP_PKEY_free));
  const auto signer = owned(HEADRACE_CRYPTO(EVP_MD_CTX_new)(), HEADRACE_CRYPTO(EVP_MD_CTX_free));
  size_t size = 2048;
  std::string signature(size, '\0');
  const bool done =
      key &&
      HEADRACE_CRYPTO(EVP_DigestSignInit)(signer.get(), nullptr, HEADRACE_CRYPTO(EVP_sha256)(), nullptr,
                                          key.get()) == 1 &&
      HEADRACE_CRYPTO(EVP_DigestSign)(signer.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                                      unsigned_bytes(message), message.size()) == 1;
  signature.resize(done ? size : 0);
  return signature;
}

// What to POST to `service` for a token.
std::string grant_for(const Json& credentials, const std::string& service, const std::string& file) {
  const std::string type = text_in(credentials, "type");
  if (type == "authorized_user") {
    std::string form = "grant_type=refresh_token";
    for (const char* key : {"client_id", "client_secret", "refresh_token"})
      form += fmt::format("&{}={}", key, percent_encoded(text_in(credentials, key)));
    return form;
  }
  const int64_t now = Clock::to_time_t(Clock::now());
  const Json claims{{"iss", text_in(credentials, "client_email")},
                    {"scope", "https://www.googleapis.com/auth/devstorage.read_only"},
                    {"aud", service},
                    {"iat", now},
                    {"exp", now + 3600}};
  const std::string message = base64_url(R"({"alg":"RS256","typ":"JWT"})") + '.' + base64_url(claims.dump());
  const std::string signature = signature_of(message, text_in(credentials, "private_key"));
  if (signature.empty()) fail("the private_key in {} is not valid. Download a new key.", file);
  return fmt::format("grant_type={}&assertion={}.{}",
                     percent_encoded("urn:ietf:params:oauth:grant-type:jwt-bearer"), message,
                     base64_url(signature));
}

// gcloud does not say when a token expires, but gives none with under three minutes left.
Renewed::Secret ask_gcloud(const std::vector<std::string>& command) {
  return {std::string(trimmed(output_of(command, "gcloud").value_or(""))), 180};
}

Renewed::Secret ask_for_token(const std::string& file) {
  std::ifstream stream(file);
  if (!stream || std::filesystem::is_directory(file)) fail("the credentials in {} cannot be read.", file);
  const Json credentials = Json::parse(stream, nullptr, false);
  if (const std::string type = text_in(credentials, "type");
      type != "authorized_user" && type != "service_account") {
    Renewed::Secret token{};
    if (!type.empty()) token = ask_gcloud({"gcloud", "auth", "application-default", "print-access-token"});
    if (!token.text.empty()) return token;
    fail(
        "{} is neither a service account's key nor a user's credentials. Install gcloud, which reads the "
        "other kinds, "
        "or put a token in GOOGLE_OAUTH_ACCESS_TOKEN.",
        file);
  }
  std::string service = text_in(credentials, "token_uri");
  if (service.find("://") == std::string::npos) service = "https://oauth2.googleapis.com/token";
  const Request request{.url = service,
                        .form = grant_for(credentials, service, file),
                        .exact = true,
                        .advice = "Renew those credentials"};
  const std::string purpose = "get a token for " + file;
  const Json answer = Json::parse(
      fetch_document(split_url(service).origin(), purpose, [&] { return Request(request); }), nullptr, false);
  const std::string token = text_in(answer, "access_token");
  if (token.empty()) fail("cannot {}: the answer holds none.", purpose);
  return {token, static_cast<double>(number_in(answer, "expires_in", 3600))};
}

// What `gcloud auth application-default login` leaves; empty if there is none.
std::string login_file() {
  const std::string folder = setting({"CLOUDSDK_CONFIG"});
  const std::string file = (folder.empty() ? setting({"HOME"}) + "/.config/gcloud" : folder) +
                           "/application_default_credentials.json";
  std::error_code ignored;
  return std::filesystem::exists(file, ignored) ? file : std::string();
}

}  // namespace

Request google_request(const Url& url) {
  static Renewed tokens;
  static std::atomic<bool> needs_login = false;
  const std::string emulator = setting({"STORAGE_EMULATOR_HOST"});
  Request request{
      .url = address_at(emulator.empty() ? "https://storage.googleapis.com" : emulator, "http", url),
      .exact = true,
      .advice = "Check that the Google account may read it"};
  std::string token = setting({"GOOGLE_OAUTH_ACCESS_TOKEN", "CLOUDSDK_AUTH_ACCESS_TOKEN"});
  std::string file = setting({"GOOGLE_APPLICATION_CREDENTIALS"});
  if (file.empty() && emulator.empty()) file = login_file();  // the saved login never goes to an emulator
  const auto renewed = [file] {
    return tokens.get(file, [&] {
      return file.empty() ? ask_gcloud({"gcloud", "auth", "print-access-token"}) : ask_for_token(file);
    });
  };
  if (token.empty() && (!file.empty() || emulator.empty())) {
    // A public bucket needs no login, so gcloud's own is asked for only after a refusal.
    if (!file.empty() || needs_login) token = renewed();
    request.correct = [=](const Transfer& refusal) {
      if (token.empty() && (refusal.status() == 401 || refusal.status() == 403))
        return needs_login = !renewed().empty();
      if (refusal.status() == 401) tokens.forget(file, token);
      return refusal.status() == 401;
    };
  }
  if (token.empty()) {
    request.advice =
        "No credentials were sent: set GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth "
        "application-default login`";
  } else {
    request.headers.push_back("Authorization: Bearer " + token);
    request.has_credentials = true;
  }
  return request;
}

}  // namespace headrace::remote
