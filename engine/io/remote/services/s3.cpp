#include <ini.h>

#include <atomic>
#include <cstring>
#include <fstream>
#include <mutex>

#include "core/error.h"
#include "core/text.h"
#include "io/remote/services/aws_signature.h"
#include "io/remote/services/json_answers.h"
#include "io/remote/services/renewal.h"
#include "io/remote/stores.h"

namespace headrace::remote {
namespace {

using Profile = std::map<std::string, std::string>;

// Adds the settings of one section of an AWS config or credentials file to a profile.
class SectionReader {
 public:
  SectionReader(std::string section, Profile& profile) : wanted_(std::move(section)), profile_(profile) {}

  // Returns whether the file has the section.
  bool read(const std::string& path) {
    static std::once_flag configured;
    std::call_once(configured, [] {
      ini_use_stack = ini_allow_multiline = ini_allow_inline_comments = false;
      ini_initial_alloc = ini_max_line = kLongestLine;
    });
    file_.open(path);
    ini_parse_stream(next_line, this, on_setting, this);
    return found_;
  }

 private:
  static constexpr int kLongestLine = 1 << 20;  // inih's default of 200 would cut a session token short

  // Headings are noted here, because inih keeps only 49 characters of one and reports no empty section.
  static char* next_line(char* buffer, int size, void* reader) {
    auto& self = *static_cast<SectionReader*>(reader);
    if (!self.file_.getline(buffer, size)) return nullptr;
    const std::string_view line = buffer + std::strspn(buffer, " \t\xef\xbb\xbf");
    self.is_indented_ = *buffer == ' ' || *buffer == '\t';
    if (!line.starts_with('[')) return buffer;
    std::string_view name = trimmed(line.substr(1, line.find(']') - 1));
    if (name.starts_with("profile ")) name = trimmed(name.substr(name.find(' ')));
    self.is_inside_ = name == self.wanted_;
    self.found_ = self.found_ || self.is_inside_;
    self.service_.clear();
    return buffer;
  }

  // A name with no value opens a service's indented settings. Only those of s3 count.
  static int on_setting(void* reader, const char* /*section*/, const char* name, const char* value) {
    auto& self = *static_cast<SectionReader*>(reader);
    if (!self.is_indented_) self.service_ = *value == '\0' ? lower_ascii(name) : "";
    if (self.is_inside_ && *value != '\0' && (self.service_.empty() || self.service_ == "s3"))
      self.profile_[lower_ascii(name)] = value;
    return 1;
  }

  std::string wanted_;
  Profile& profile_;
  std::ifstream file_;
  std::string service_;
  bool is_indented_ = false;
  bool is_inside_ = false;
  bool found_ = false;
};

// The files are read again for each request, so that renewed keys are used. That costs little beside a
// request.
Profile read_profile() {
  const std::string chosen = setting({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"});
  Profile profile;
  bool found = false;
  for (const auto& [variable, usual] :
       {std::pair{"AWS_CONFIG_FILE", "/.aws/config"}, {"AWS_SHARED_CREDENTIALS_FILE", "/.aws/credentials"}}) {
    std::string path = setting({variable});
    if (path.starts_with("~/")) path.replace(0, 1, setting({"HOME"}));
    if (path.empty()) path = setting({"HOME"}) + usual;
    found = SectionReader(chosen.empty() ? "default" : chosen, profile).read(path) || found;
    if (profile.contains("services")) SectionReader("services " + profile["services"], profile).read(path);
  }
  if (!found && !chosen.empty() && chosen != "default")
    fail("AWS_PROFILE is {}, but neither the AWS config file nor the credentials file has that profile.",
         chosen);
  return profile;
}

// Keys from the profile's credential_process, or else from the aws command, which knows roles and SSO.
class HelperKeys {
 public:
  explicit HelperKeys(std::string process) : process_(std::move(process)) {}

  // Empty if there is no aws command.
  AwsKeys get() {
    answer_ = held().get(name(), [&] { return ask(); });
    const Json keys = Json::parse(answer_, nullptr, false);
    return {text_in(keys, "AccessKeyId"), text_in(keys, "SecretAccessKey"), text_in(keys, "SessionToken")};
  }
  void forget() const { held().forget(name(), answer_); }

 private:
  static Renewed& held() {
    static Renewed instance;
    return instance;
  }
  std::string name() const { return setting({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"}) + '\n' + process_; }

  Renewed::Secret ask() const {
    const char* title =
        process_.empty() ? "`aws configure export-credentials`" : "the AWS profile's credential_process";
    const std::optional<std::string> answer =
        process_.empty() ? output_of({"aws", "configure", "export-credentials", "--format", "process"}, title)
                         : output_of({"/bin/sh", "-c", process_}, title);
    if (!answer) return {"", 0};
    const Json keys = Json::parse(*answer, nullptr, false);
    if (text_in(keys, "AccessKeyId").empty()) fail("{} printed no AccessKeyId.", title);
    const std::string expiry = text_in(keys, "Expiration");
    std::tm parts{};
    const char* zone = strptime(expiry.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
    if (zone == nullptr) return {*answer, INFINITY};
    strptime(zone + std::strspn(zone, ".0123456789"), "%z", &parts);
    const int64_t offset = parts.tm_gmtoff;
    return {*answer, static_cast<double>(timegm(&parts) - offset - std::time(nullptr))};
  }

  std::string process_;
  std::string answer_;
};

AwsKeys stored_keys(Profile& profile) {
  AwsKeys keys{setting({"AWS_ACCESS_KEY_ID"}), setting({"AWS_SECRET_ACCESS_KEY"}),
               setting({"AWS_SESSION_TOKEN"})};
  // A role's own keys are only for assuming it.
  if (keys.id.empty() && keys.secret.empty() && !profile.contains("role_arn"))
    keys = {profile["aws_access_key_id"], profile["aws_secret_access_key"], profile["aws_session_token"]};
  if (keys.id.empty() != keys.secret.empty())
    fail("only half of an AWS key is set. Give both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.");
  return keys;
}

// Also has the request learn from a refusal of them.
AwsKeys find_keys(Profile& profile, Request& request) {
  if (const std::string flag = lower_ascii(setting({"AWS_NO_SIGN_REQUEST"}));
      flag == "1" || flag == "yes" || flag == "true")
    return {};
  AwsKeys keys = stored_keys(profile);
  if (!keys.id.empty()) return keys;
  // A public bucket needs no keys, so a machine's own role is asked for only after a refusal.
  static std::atomic<bool> needs_keys = false;
  const char* way = nullptr;
  for (const char* each : {"credential_process", "sso_start_url", "sso_session", "role_arn"})
    way = profile.contains(each) ? each : way;
  HelperKeys helper(way == nullptr || std::strcmp(way, "credential_process") != 0 ? "" : profile[way]);
  if (way != nullptr || needs_keys) keys = helper.get();
  if (way != nullptr && keys.id.empty()) {
    fail(
        "the AWS profile gets its keys by {}, which needs version 2.9 or later of the aws command. Install "
        "that, or "
        "set AWS_NO_SIGN_REQUEST=1 for a public bucket.",
        way);
  }
  request.correct = [helper, is_signed = !keys.id.empty(),
                     first = request.correct](const Transfer& refusal) mutable {
    if (first(refusal)) return true;
    if (is_signed && refusal.status() == 400) {  // as for a token that has expired
      helper.forget();
      return true;
    }
    try {
      return !is_signed && refusal.status() == 403 && (needs_keys = !helper.get().id.empty());
    } catch (const Error&) {
      return false;
    }
  };
  return keys;
}

bool is_plain_name(std::string_view name) {
  return !name.empty() &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

// The region that each bucket reported in a redirect.
struct RegionCache {
  std::mutex mutex;
  std::map<std::string, std::string> by_bucket;
};

RegionCache& regions() {
  static RegionCache instance;
  return instance;
}

}  // namespace

Request s3_request(const Url& url) {
  Profile profile = read_profile();
  const auto chosen = [&](std::initializer_list<const char*> variables, const char* key) {
    const std::string value = setting(variables);
    return value.empty() ? profile[key] : value;
  };
  const std::string endpoint = chosen({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}, "endpoint_url");
  const std::string bucket = endpoint + '/' + url.host;
  std::string region = chosen({"AWS_REGION", "AWS_DEFAULT_REGION"}, "region");
  if (region.empty()) region = "us-east-1";
  {
    const std::lock_guard lock(regions().mutex);
    if (regions().by_bucket.contains(bucket)) region = regions().by_bucket[bucket];
  }

  Request request{.certificates = chosen({"AWS_CA_BUNDLE"}, "ca_bundle"), .exact = true};
  const std::string amazon =
      fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
  // Amazon's certificate does not cover a bucket with dots as part of the host's name.
  const std::string& style = profile["addressing_style"];
  const bool is_in_host =
      style == "virtual" || (style != "path" && endpoint.empty() && is_plain_name(url.host));
  Url address = split_url(address_at(endpoint.empty() ? amazon : endpoint, "https", {}));
  if (is_in_host) address.host.insert(0, url.host + '.');
  address.path +=
      (is_in_host ? percent_encoded(url.path, "/").erase(0, 1) : url.host + percent_encoded(url.path, "/"));
  address.query = url.query;
  request.url = address.text();
  request.correct = [bucket, region](const Transfer& refusal) {
    const std::string real = refusal.header("x-amz-bucket-region");
    if (real == region || !is_plain_name(real)) return false;
    const std::lock_guard lock(regions().mutex);
    regions().by_bucket[bucket] = real;
    return true;
  };

  const AwsKeys keys = find_keys(profile, request);
  if (keys.id.empty()) {
    request.advice = "No keys were sent: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE";
    return request;
  }
  sign_for_s3(request, keys, region, std::time(nullptr));
  request.advice =
      "Check the AWS keys, their rights and the region, or set AWS_NO_SIGN_REQUEST=1 for a public bucket";
  return request;
}

}  // namespace headrace::remote
