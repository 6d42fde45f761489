#include <fstream>
#include <mutex>

#include "core/error.h"
#include "core/text.h"
#include "io/remote/aws_signature.h"
#include "io/remote/settings.h"
#include "io/remote/stores.h"

namespace headrace::remote {
namespace {

using Profile = std::map<std::string, std::string>;

// Adds what a section of an AWS file says, and tells whether there is one. Of the settings that are nested
// under a service's name, only those of s3 count.
bool read_section(const std::string& path, const std::string& wanted, Profile& profile) {
  std::ifstream file(path);
  bool found = false;
  bool inside = false;
  std::string service;
  for (std::string whole; std::getline(file, whole);) {
    if (whole.starts_with("\xef\xbb\xbf")) whole.erase(0, 3);
    const std::string_view line = trimmed(whole);
    const size_t equals = line.find('=');
    if (line.starts_with('[')) {
      std::string name(trimmed(line.substr(1, line.find(']') - 1)));
      if (name.starts_with("profile ")) name = trimmed(std::string_view(name).substr(name.find(' ')));
      inside = name == wanted;
      found = found || inside;
      service.clear();
    } else if (inside && equals != std::string_view::npos && line.find_first_of("#;") != 0) {
      const std::string key = lower_ascii(trimmed(line.substr(0, equals)));
      const std::string_view value = trimmed(line.substr(equals + 1));
      if (whole.find_first_of(" \t") != 0) service = value.empty() ? key : "";
      if (!value.empty() && (service.empty() || service == "s3")) profile[key] = value;
    }
  }
  return found;
}

// Read afresh for each request, which costs little beside it, so that renewed keys are taken up.
Profile read_profile() {
  const std::string chosen = setting({"AWS_PROFILE", "AWS_DEFAULT_PROFILE"});
  Profile profile;
  bool found = false;
  for (const auto& [variable, usual] :
       {std::pair{"AWS_CONFIG_FILE", "/.aws/config"}, {"AWS_SHARED_CREDENTIALS_FILE", "/.aws/credentials"}}) {
    std::string path = setting({variable});
    if (path.starts_with("~/")) path.replace(0, 1, setting({"HOME"}));
    if (path.empty()) path = setting({"HOME"}) + usual;
    found = read_section(path, chosen.empty() ? "default" : chosen, profile) || found;
    if (profile.contains("services")) read_section(path, "services " + profile["services"], profile);
  }
  if (!found && !chosen.empty() && chosen != "default")
    fail("AWS_PROFILE is {}, but neither the AWS config file nor the credentials file has that profile.",
         chosen);
  return profile;
}

AwsKeys find_keys(Profile& profile) {
  if (const std::string flag = lower_ascii(setting({"AWS_NO_SIGN_REQUEST"}));
      flag == "1" || flag == "yes" || flag == "true")
    return {};
  AwsKeys keys{setting({"AWS_ACCESS_KEY_ID"}), setting({"AWS_SECRET_ACCESS_KEY"}),
               setting({"AWS_SESSION_TOKEN"})};
  if (keys.id.empty() && keys.secret.empty()) {
    keys = {profile["aws_access_key_id"], profile["aws_secret_access_key"], profile["aws_session_token"]};
    for (const char* way : {"role_arn", "sso_session", "sso_start_url", "credential_process"}) {
      if (!keys.id.empty() || !profile.contains(way)) continue;
      fail(
          "the AWS profile gets its keys by {}, which Headrace does not do. Put them in the environment with "
          "`aws configure export-credentials --format env`, or set AWS_NO_SIGN_REQUEST=1 for a public "
          "bucket.",
          way);
    }
  }
  if (keys.id.empty() != keys.secret.empty())
    fail("only half of an AWS key is set. Give both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.");
  return keys;
}

bool is_plain_name(std::string_view name) {
  return !name.empty() &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

// Where buckets have said that they are.
struct Regions {
  std::mutex mutex;
  std::map<std::string, std::string> by_bucket;
};

Regions& regions() {
  static Regions instance;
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
  request.url = endpoint.empty() && is_plain_name(url.host)
                    ? Url{"https", "", url.host + '.' + amazon,
                          url.path.empty() ? "/" : percent_encoded(url.path, "/"), url.query}
                          .text()
                    : address_at(endpoint.empty() ? amazon : endpoint, "https", url);
  request.correct = [bucket, region](const Transfer& refusal) {
    const std::string real = refusal.header("x-amz-bucket-region");
    if (real == region || !is_plain_name(real)) return false;
    const std::lock_guard lock(regions().mutex);
    regions().by_bucket[bucket] = real;
    return true;
  };

  const AwsKeys keys = find_keys(profile);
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
