#pragma once

#include "core/error.h"
#include "io/remote/transfer.h"

namespace headrace::remote {

// The server says that there is no such thing.
class NotFound : public Error {
 public:
  using Error::Error;
};

// Called for each attempt, as credentials may have been renewed meanwhile.
using RequestMaker = std::function<Request()>;

// A request that is retried with exponential backoff, until it succeeds, fails permanently or runs out of
// retries.
class RetryingRequest {
 public:
  // Error messages begin "cannot `purpose`: ", so `purpose` must hold no credentials.
  RetryingRequest(Connections& connections, std::string purpose, RequestMaker make_request, size_t capacity);

  // Starts the request without waiting.
  void send(std::string range = {});
  // Waits for a successful response, or 416 for a range. Throws Error for any other that retrying does not
  // cure.
  Transfer& answer();
  // Pauses before the next send(), as after a body that broke off. Throws Error after too many failures in a
  // row.
  void back_off(const std::string& reason, double least_seconds = 0);
  void note_progress() { failures_ = 0; }

  [[noreturn]] void fail_because(std::string_view reason) const;

 private:
  void handle_refusal();

  Connections& connections_;
  std::string purpose_;
  RequestMaker make_request_;
  size_t capacity_;
  Request request_;
  std::string range_;
  std::unique_ptr<Transfer> transfer_;
  int failures_ = 0;
  int corrections_ = 0;
};

// The whole body of a response, such as a page of a listing.
std::string fetch_document(const std::string& origin, const std::string& purpose,
                           const RequestMaker& make_request);

}  // namespace headrace::remote
