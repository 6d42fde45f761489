#include "io/remote/transfer.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <deque>
#include <mutex>

#include "core/text.h"
#include "core/work.h"
#include "io/remote/libcurl.h"
#include "io/remote/stores.h"

namespace headrace::remote {
namespace {

constexpr long kReceiveBytes = 128 << 10;
constexpr int kPollMilliseconds = 20;  // between chances to cancel
constexpr size_t kMostIdle = 64;
constexpr size_t kMostHeaders = 256;

// Multi handles that nobody is using, each with its connections still open; the latest is first.
struct ConnectionPool {
  std::mutex mutex;
  std::deque<std::pair<std::string, CURLM*>> handles;
};

ConnectionPool& connection_pool() {
  static ConnectionPool& instance = *new ConnectionPool;  // closing them at exit would only take time
  return instance;
}

bool is_permanent(CURLcode code) {
  switch (code) {
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_TOO_MANY_REDIRECTS:
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_BAD_FUNCTION_ARGUMENT:
      return true;
    default:
      return false;
  }
}

}  // namespace

Connections::Connections(std::string origin) : origin_(std::move(origin)) {
  const Curl& library = curl();
  const std::lock_guard lock(connection_pool().mutex);
  auto& handles = connection_pool().handles;
  const auto found =
      std::find_if(handles.begin(), handles.end(), [&](const auto& each) { return each.first == origin_; });
  if (found != handles.end()) {
    multi_ = found->second;
    handles.erase(found);
  } else if (multi_ = library.multi_init(); multi_ == nullptr) {
    throw std::bad_alloc();
  }
}

Connections::~Connections() {
  std::unique_lock lock(connection_pool().mutex);
  auto& handles = connection_pool().handles;
  handles.emplace_front(std::move(origin_), multi_);
  if (handles.size() <= kMostIdle) return;
  CURLM* oldest = handles.back().second;
  handles.pop_back();
  lock.unlock();
  curl().multi_cleanup(oldest);
}

void Connections::advance() {
  int count = 0;
  curl().multi_perform(multi_, &count);
  while (const CURLMsg* message = curl().multi_info_read(multi_, &count)) {
    Transfer* transfer = nullptr;
    curl().easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &transfer);
    transfer->finish(message->data.result);
  }
}

struct Transfer::Handle {
  Handle() {
    if (easy == nullptr) throw std::bad_alloc();
  }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() {
    curl().easy_cleanup(easy);
    curl().slist_free_all(headers);
  }

  // A refused option is an error, because some are for safety: one restricts redirects to HTTP.
  template <typename Value>
  void set(CURLoption option, Value value) const {
    if (const CURLcode code = curl().easy_setopt(easy, option, value); code != CURLE_OK) {
      fail_as("missing-library",
              "libcurl refuses its option {}: {}. Remote files need version 7.85 or later.",
              static_cast<int>(option), curl().easy_strerror(code));
    }
  }
  void set_if_given(CURLoption option, const std::string& text) const {
    if (!text.empty()) set(option, text.c_str());
  }

  CURL* easy = curl().easy_init();
  curl_slist* headers = nullptr;
};

Transfer::Transfer(Connections& connections, const Request& request, const std::string& range,
                   size_t capacity)
    : connections_(connections),
      body_(std::max<size_t>(capacity, kReceiveBytes)),
      handle_(std::make_unique<Handle>()) {
  headers_[kLinkedTag] = request.linked_tag;
  Handle& handle = *handle_;
  for (const std::string& line : request.headers)
    handle.headers = curl().slist_append(handle.headers, line.c_str());
  handle.set(CURLOPT_URL, request.url.c_str());
  handle.set(CURLOPT_HTTPHEADER, handle.headers);
  handle.set_if_given(CURLOPT_RANGE, range);
  handle.set_if_given(CURLOPT_USERNAME, request.user);
  handle.set_if_given(CURLOPT_PASSWORD, request.password);
  handle.set_if_given(CURLOPT_CAINFO, request.certificates.empty()
                                          ? setting({"CURL_CA_BUNDLE", "SSL_CERT_FILE"})
                                          : request.certificates);
  if (request.form) handle.set(CURLOPT_COPYPOSTFIELDS, request.form->c_str());
  handle.set(request.exact ? CURLOPT_PATH_AS_IS : CURLOPT_FOLLOWLOCATION, 1L);
  handle.set(CURLOPT_MAXREDIRS, 10L);
  handle.set(CURLOPT_PROTOCOLS_STR, "http,https");
  handle.set(CURLOPT_REDIR_PROTOCOLS_STR, "http,https");
  // Over HTTP/2 the ranges would share one connection's speed, and a paused one would pile up in memory.
  handle.set(CURLOPT_HTTP_VERSION, long{CURL_HTTP_VERSION_1_1});
  handle.set(CURLOPT_USERAGENT, "headrace");
  handle.set(CURLOPT_BUFFERSIZE, kReceiveBytes);
  handle.set(CURLOPT_NOSIGNAL, 1L);
  // Since 7.87, cancelling need not wait for a name lookup.
  curl().easy_setopt(handle.easy, CURLOPT_QUICK_EXIT, 1L);
  handle.set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  handle.set(CURLOPT_PRIVATE, this);
  handle.set(CURLOPT_HEADERFUNCTION, &on_header);
  handle.set(CURLOPT_HEADERDATA, this);
  handle.set(CURLOPT_WRITEFUNCTION, &on_body);
  handle.set(CURLOPT_WRITEDATA, this);
  if (curl().multi_add_handle(connections_.multi_, handle.easy) != CURLM_OK) finish(CURLE_FAILED_INIT);
}

Transfer::~Transfer() { curl().multi_remove_handle(connections_.multi_, handle_->easy); }

size_t Transfer::on_header(char* data, size_t /*one*/, size_t size, void* transfer) {
  Transfer& self = *static_cast<Transfer*>(transfer);
  const std::string_view line(data, size);
  if (line.starts_with("HTTP/")) {  // again after each redirect
    std::erase_if(self.headers_, [](const auto& each) { return each.first != kLinkedTag; });
    self.headers_ended_ = false;
    const std::string_view code = line.substr(line.find(' ') + 1);
    std::from_chars(code.begin(), code.end(), self.status_);
  } else if (trimmed(line).empty()) {
    self.headers_ended_ = true;
  } else if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
    if (self.headers_.size() == kMostHeaders) return 0;
    self.headers_[lower_ascii(line.substr(0, colon))] = trimmed(line.substr(colon + 1));
  }
  return size;
}

size_t Transfer::on_body(char* data, size_t /*one*/, size_t size, void* transfer) {
  Transfer& self = *static_cast<Transfer*>(transfer);
  if (size > self.body_.size() - self.filled_) {
    self.paused_ = true;
    return CURL_WRITEFUNC_PAUSE;
  }
  std::memcpy(self.body_.data() + self.filled_, data, size);
  self.filled_ += size;
  return size;
}

void Transfer::finish(int code) {
  ended_ = true;
  // libcurl takes a connection that closes amid the headers for an empty body.
  const auto result = code == CURLE_OK && !headers_ended_ ? CURLE_GOT_NOTHING : static_cast<CURLcode>(code);
  if (result == CURLE_OK) return;
  // libcurl's detailed message is not used, because it may quote a URL with its credentials.
  std::string reason = curl().easy_strerror(result);
  if (std::islower(static_cast<unsigned char>(reason[1])) != 0)
    reason.replace(0, 1, lower_ascii(reason.substr(0, 1)));
  if (result == CURLE_PEER_FAILED_VERIFICATION)
    reason =
        "the server's certificate is not trusted, or is another's. CURL_CA_BUNDLE can name a file of those "
        "to trust";
  failure_ = {reason, is_permanent(result)};
}

std::string_view Transfer::peek() {
  if (consumed_ == filled_) {
    consumed_ = filled_ = 0;
    if (std::exchange(paused_, false)) curl().easy_pause(handle_->easy, CURLPAUSE_CONT);
    if (filled_ == 0 && !ended_) blocking([this] { wait(); });
  }
  return {reinterpret_cast<const char*>(body_.data()) + consumed_, filled_ - consumed_};
}

// Only time spent in here counts towards the timeout, so a reader may pause for as long as it likes.
void Transfer::wait() {
  const std::chrono::duration<double> timeout(numeric_setting("HEADRACE_NETWORK_TIMEOUT", 30, 0.01, 86400));
  const auto began = std::chrono::steady_clock::now();
  for (;;) {
    throw_if_cancelled();
    connections_.advance();
    if (filled_ > 0 || ended_) return;
    if (std::chrono::steady_clock::now() - began > timeout) {
      curl().multi_remove_handle(connections_.multi_, handle_->easy);
      ended_ = true;
      failure_ = {"nothing came for " + format_seconds(timeout.count())};
      return;
    }
    curl().multi_poll(connections_.multi_, nullptr, 0, kPollMilliseconds, nullptr);
  }
}

std::string Transfer::last_url() const {
  const char* url = nullptr;
  curl().easy_getinfo(handle_->easy, CURLINFO_EFFECTIVE_URL, &url);
  return url != nullptr ? url : "";
}

bool Transfer::led_to_a_folder() const {
  long redirects = 0;
  curl().easy_getinfo(handle_->easy, CURLINFO_REDIRECT_COUNT, &redirects);
  const std::string url = last_url();
  return redirects > 0 && url.substr(0, url.find('?')).ends_with('/');
}

double Transfer::retry_after_seconds() const {
  curl_off_t seconds = 0;
  curl().easy_getinfo(handle_->easy, CURLINFO_RETRY_AFTER, &seconds);
  // As in "api";r=0;t=55, where t is the time until the next window.
  const std::string limit = header("ratelimit");
  if (const size_t at = limit.find(";t="); status_ == 429 && seconds == 0 && at != limit.npos)
    std::from_chars(limit.data() + at + 3, limit.data() + limit.size(), seconds);
  return static_cast<double>(seconds);
}

std::string Transfer::header(const std::string& lower_case_name) const {
  const auto found = headers_.find(lower_case_name);
  return found == headers_.end() ? std::string() : found->second;
}

}  // namespace headrace::remote
