#include "io/remote/retrying_request.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <random>
#include <set>
#include <thread>

#include "core/text.h"
#include "core/work.h"
#include "io/remote/stores.h"

namespace headrace::remote {
namespace {

constexpr double kFirstPauseSeconds = 0.1;
constexpr double kLongestPauseSeconds = 20;
constexpr double kLongestAskedPauseSeconds = 300;  // the window of the hub's rate limits
constexpr int kRetriesOfUnknownServer = 2;
constexpr int kMostCorrections = 2;
constexpr size_t kLargestDocument = size_t{256} << 20;

// The servers that have answered so far. One that never has is more likely misspelt than down, so it gets
// fewer retries.
class KnownServers {
 public:
  void add(const std::string& origin) {
    const std::lock_guard lock(mutex_);
    origins_.insert(origin);
  }
  bool contains(const std::string& origin) {
    const std::lock_guard lock(mutex_);
    return origins_.contains(origin);
  }

 private:
  std::mutex mutex_;
  std::set<std::string> origins_;
};

KnownServers& known_servers() {
  static KnownServers instance;
  return instance;
}

// Extracts the error's name from a response of S3, Google's storage or its token service. The rest of the
// body is not shown, because it may quote credentials.
std::string error_code(std::string_view body) {
  for (const std::string_view mark :
       {"<Code>", R"("error": ")", R"("error":")", R"("exception": ")", R"("exception":")"}) {
    const size_t start = body.find(mark);
    if (start == std::string_view::npos) continue;
    const std::string_view rest = body.substr(start + mark.size(), 64);
    return {rest.begin(), std::find_if(rest.begin(), rest.end(), [](unsigned char letter) {
              return std::isalpha(letter) == 0 && letter != '_';
            })};
  }
  return {};
}

// Advice for refusals that are not about permissions.
std::optional<std::string> advice_for(std::string_view code) {
  if (code == "RequestTimeTooSkewed") return "Set this machine's clock, which is more than 15 minutes out";
  if (code == "StandbyException") return "That name node is the standby. Give the active one";
  if (code == "ExpiredToken") return "Renew the session's token";
  if (code == "InvalidObjectState") return "The object is archived, and must be restored first";
  return std::nullopt;
}

bool is_transient(int status, std::string_view code) {
  return status == 408 || status == 429 || (status >= 500 && status != 501 && status != 505) ||
         code == "RequestTimeout";
}

}  // namespace

RetryingRequest::RetryingRequest(Connections& connections, std::string purpose, RequestMaker make_request,
                                 size_t capacity)
    : connections_(connections),
      purpose_(std::move(purpose)),
      make_request_(std::move(make_request)),
      capacity_(capacity) {}

void RetryingRequest::send(std::string range) {
  transfer_.reset();
  range_ = std::move(range);
  try {
    request_ = make_request_();
  } catch (const Error& error) {
    // Making a request fails only if the credentials or the endpoint are wrong.
    fail_as(is_bad_data(error.problem) ? "credentials" : error.problem.code, "cannot {}: {}", purpose_,
            error.what());
  }
  transfer_ = std::make_unique<Transfer>(connections_, request_, range_, capacity_);
}

Transfer& RetryingRequest::answer() {
  for (;; send(range_)) {
    const bool has_body = !transfer_->peek().empty();
    const int status = transfer_->status();
    if (status != 0) known_servers().add(connections_.origin());
    if (const auto& failure = transfer_->failure(); failure && !has_body && status < 400) {
      if (failure->permanent) fail_because(failure->reason);
      back_off(failure->reason);
    } else if (status == 200 || (!range_.empty() && (status == 206 || status == 416))) {
      if (request_.note) request_.note(*transfer_);
      return *transfer_;
    } else {
      handle_refusal();
    }
  }
}

void RetryingRequest::handle_refusal() {
  std::string body;  // reading it also frees the connection for the next request
  for (std::string_view part; body.size() < 16 << 10 && !(part = transfer_->peek()).empty();) {
    body += part;
    transfer_->consume(part.size());
  }
  const int status = transfer_->status();
  const std::string code = error_code(body);
  const std::string said = fmt::format("HTTP {}{}{}", status, code.empty() ? "" : " ", code);
  if (request_.correct && corrections_ < kMostCorrections && request_.correct(*transfer_)) {
    ++corrections_;
  } else if (is_transient(status, code)) {
    back_off("the server answered " + said, transfer_->retry_after_seconds());
  } else if (status == 404 || status == 410) {
    throw NotFound(fmt::format("cannot {}: it does not exist ({}).{}", purpose_, said,
                               code == "NoSuchKey" ? " If it is a folder, add /* to read its files." : ""));
  } else if (status == 401 || status == 403 || (status == 400 && !code.empty())) {
    fail_as(request_.has_credentials && code != "InvalidObjectState" ? "credentials" : "",
            "cannot {}: the server refused ({}). {}.", purpose_, said,
            advice_for(code).value_or(request_.advice));
  } else {
    fail_because("the server answered " + said);
  }
}

void RetryingRequest::back_off(const std::string& reason, double least_seconds) {
  int retries = static_cast<int>(numeric_setting("HEADRACE_NETWORK_RETRIES", 10, 0, 1000));
  if (!known_servers().contains(connections_.origin())) retries = std::min(retries, kRetriesOfUnknownServer);
  if (failures_ >= retries)
    fail_because(fmt::format("{}, after {}", reason, count_of(failures_ + 1, "try", "tries")));
  // The jitter keeps readers that failed together from retrying together.
  std::random_device chance;
  const double pause = std::min(std::ldexp(kFirstPauseSeconds, failures_++), kLongestPauseSeconds) *
                       std::uniform_real_distribution(0.5, 1.0)(chance);
  wait_for_milliseconds(1000 * std::max(pause, std::min(least_seconds, kLongestAskedPauseSeconds)));
}

void RetryingRequest::fail_because(std::string_view reason) const {
  fail("cannot {}: {}.", purpose_, reason);
}

std::string fetch_document(const std::string& origin, const std::string& purpose,
                           const RequestMaker& make_request) {
  Connections connections(origin);
  RetryingRequest request(connections, purpose, make_request, 0);
  for (;;) {
    request.send();
    Transfer& transfer = request.answer();
    std::string body;
    for (std::string_view part; !(part = transfer.peek()).empty(); transfer.consume(part.size())) {
      body += part;
      if (body.size() > kLargestDocument)
        request.fail_because("the answer is too long: the limit is " + format_bytes(kLargestDocument));
    }
    if (!transfer.failure()) return body;
    request.back_off(transfer.failure()->reason);
  }
}

}  // namespace headrace::remote
