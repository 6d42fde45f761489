#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/memory.h"

namespace headrace::remote {

class Transfer;

// The hub names a file's version in this header of a redirect, so it is kept past that.
inline constexpr const char* kLinkedTag = "x-linked-etag";

struct Request {
  std::string url;
  std::vector<std::string> headers;
  std::string user;
  std::string password;
  std::optional<std::string> form;  // to POST
  std::string certificates;         // a CA bundle to use instead of the system's
  // Sends the path as it is and follows no redirect. Object stores need this, because a key may hold `..`,
  // and their headers must not go to another server.
  bool exact = false;

  bool has_credentials = false;  // if so, a refusal is not about one file
  std::string advice;            // for when access is refused
  // Optional: learns from a refusal, and says whether asking again would now help.
  std::function<bool(const Transfer& refusal)> correct;
  std::function<void(const Transfer& answer)> note;  // optional
  std::string linked_tag;                            // from an earlier redirect to `url`
};

// Open connections to one server, borrowed from the process's pool. Only one thread may use it at a time,
// because waiting for any of its transfers advances them all.
class Connections {
 public:
  explicit Connections(std::string origin);
  Connections(const Connections&) = delete;
  Connections& operator=(const Connections&) = delete;
  ~Connections();

  const std::string& origin() const { return origin_; }
  // Advances every transfer as far as it can without waiting.
  void advance();

 private:
  friend class Transfer;

  std::string origin_;
  void* multi_ = nullptr;
};

// One request and its response, of which at most `capacity` bytes are held unread.
class Transfer {
 public:
  // `range` is as in "0-99", or empty.
  Transfer(Connections& connections, const Request& request, const std::string& range, size_t capacity);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  // Waits for more of the body. It is empty at the end, whether or not all went well. Throws Cancelled.
  std::string_view peek();
  void consume(size_t count) { consumed_ += count; }

  // These are valid after a peek(). The status is 0 if there was no response.
  int status() const { return status_; }
  std::string header(const std::string& lower_case_name) const;

  std::string last_url() const;  // after any redirects
  // Whether redirects led to a path that ends in a slash.
  bool led_to_a_folder() const;
  // The delay that the Retry-After or RateLimit header asks for, or 0.
  double retry_after_seconds() const;

  struct Failure {
    std::string reason;
    bool permanent = false;  // trying again cannot help
  };
  // Why the transfer ended early, if it did.
  const std::optional<Failure>& failure() const { return failure_; }

 private:
  friend class Connections;
  struct Handle;

  static size_t on_header(char* data, size_t /*one*/, size_t size, void* transfer);
  static size_t on_body(char* data, size_t /*one*/, size_t size, void* transfer);
  void finish(int code);
  void wait();

  Connections& connections_;
  Buffer body_;
  std::unique_ptr<Handle> handle_;
  size_t filled_ = 0;
  size_t consumed_ = 0;
  bool paused_ = false;
  bool headers_ended_ = false;
  bool ended_ = false;
  int status_ = 0;
  std::map<std::string, std::string> headers_;
  std::optional<Failure> failure_;
};

}  // namespace headrace::remote
