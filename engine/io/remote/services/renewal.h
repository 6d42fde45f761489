#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

// Credentials that expire.
namespace headrace::remote {

// What one of the user's own programs prints, or nothing if it is not installed. Throws Error if it fails or
// hangs. Its own messages go to the terminal.
std::optional<std::string> output_of(const std::vector<std::string>& command, std::string_view title);

// Secrets by name, each fetched again shortly before it expires. Thread-safe.
class Renewed {
 public:
  struct Secret {
    std::string text;
    double seconds;  // for which it is valid
  };

  // Other threads wait for the one that asks.
  std::string get(const std::string& name, const std::function<Secret()>& ask);
  // For a secret that a server has refused. Another thread may have replaced it already.
  void forget(const std::string& name, const std::string& text);

 private:
  struct Held {
    std::string text;
    std::chrono::system_clock::time_point renew_at;
  };

  // The wait can be cancelled.
  std::unique_lock<std::mutex> lock();

  std::mutex mutex_;
  std::map<std::string, Held> by_name_;
};

}  // namespace headrace::remote
