#pragma once

#include <QProcess>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

#include "tests/support/scratch.h"
#include "tests/support/suite.h"

namespace headrace::testing {

using Names = std::vector<std::string>;

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;
};

// A program that is killed when this, or the test, ends.
class Child {
 public:
  Child(const std::string& program, const Names& arguments, const std::filesystem::path& folder);
  ~Child() { kill(); }

  Outcome finish();
  void kill();
  void terminate() { process_.terminate(); }

 private:
  QProcess process_;
};

// A folder in which `headrace` runs, with a pipeline file p.yaml.
struct Project : Scratch {
  void pipeline(const std::string& nodes) const { write("p.yaml", "headrace: 1\n" + nodes); }
  Outcome headrace(const Names& arguments) const {
    return Child(HEADRACE_COMMAND, arguments, path()).finish();
  }
  Outcome print(Names options = {}) const;
};

// Sets environment variables while in scope.
class Environment {
 public:
  Environment(std::initializer_list<std::pair<std::string, std::string>> variables);
  Environment(const Environment&) = delete;
  ~Environment();

 private:
  std::vector<std::pair<std::string, QByteArray>> before_;
};

// Leaves no proxy, cloud setting or home folder of the person who runs the tests in force.
void isolate_from_the_user(const Scratch& home);

std::string random_bytes(size_t size, unsigned seed);
std::string read_all(const std::string& path, int64_t offset = 0);
int count_in(std::string_view text, std::string_view part);

template <typename Condition>
bool eventually(Condition condition, int seconds = 20) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

// Different ports on loopback that nothing listens on.
std::vector<int> free_ports(int count);
bool accepts_connections(int port);

// nginx on loopback, serving the folder `www` with an index. `server` adds to its server block.
class Nginx : public Scratch {
 public:
  explicit Nginx(const std::string& server = {});

  std::string url(const std::string& path = {}) const;
  // A line for each request: its connection's number, then its address.
  std::string log() const { return read("access.log"); }

  const int port = free_ports(1)[0];

 private:
  std::unique_ptr<Child> child_;
};

// Stands before a server on loopback, and spoils its answers as told.
class Saboteur {
 public:
  struct Fault {
    enum { Cut, Stall, Answer } kind;
    size_t after = 0;    // bytes of the response, headers included
    std::string answer;  // given in place of the server's
  };

  explicit Saboteur(int server_port);
  ~Saboteur();

  std::string url(const std::string& path = {}) const;
  // Each request takes the next.
  void plan(const std::vector<Fault>& faults);
  size_t faults_left();
  std::string requests();  // all that clients have sent

 private:
  void serve(int client, const std::stop_token& stop);

  int server_port_;
  int listener_;
  std::mutex mutex_;
  std::deque<Fault> faults_;
  std::string requests_;
  std::jthread thread_;
};

Saboteur::Fault refusal(int status, const std::string& headers = {}, const std::string& body = {});

}  // namespace headrace::testing
