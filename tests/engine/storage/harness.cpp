#include "tests/engine/storage/harness.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <QFile>
#include <csignal>
#include <random>

#include "io/descriptor.h"
#include "io/reader.h"

namespace headrace::testing {
namespace {

sockaddr_in loopback(int port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

int new_socket() { return socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0); }

int bound_socket() {
  const int number = new_socket();
  const sockaddr_in any_port = loopback(0);
  if (bind(number, reinterpret_cast<const sockaddr*>(&any_port), sizeof any_port) != 0)
    qFatal("no port is free");
  return number;
}

int port_of(int socket) {
  sockaddr_in address{};
  socklen_t size = sizeof address;
  getsockname(socket, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin_port);
}

bool connect_to(const FileDescriptor& socket, int port) {
  const sockaddr_in address = loopback(port);
  return connect(socket.number(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

void send_all(int socket, std::string_view bytes, const std::stop_token& stop) {
  for (pollfd room{socket, POLLOUT, 0}; !bytes.empty() && !stop.stop_requested();) {
    if (poll(&room, 1, 10) == 0) continue;
    const ssize_t sent = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent < 0 && errno != EAGAIN) return;
    if (sent > 0) bytes.remove_prefix(sent);
  }
}

std::string receive(int socket) {
  std::string bytes(1 << 16, '\0');
  bytes.resize(std::max<ssize_t>(0, recv(socket, bytes.data(), bytes.size(), 0)));
  return bytes;
}

}  // namespace

Child::Child(const std::string& program, const Names& arguments, const std::filesystem::path& folder) {
  QStringList list;
  for (const std::string& argument : arguments) list << argument.c_str();
  process_.setWorkingDirectory(folder.c_str());
  process_.setChildProcessModifier([] { prctl(PR_SET_PDEATHSIG, SIGKILL); });
  process_.start(program.c_str(), list);
  process_.waitForStarted();
}

Outcome Child::finish() {
  const bool ended = process_.waitForFinished() && process_.exitStatus() == QProcess::NormalExit;
  return {ended ? process_.exitCode() : -1, process_.readAllStandardOutput().toStdString(),
          process_.readAllStandardError().toStdString()};
}

void Child::kill() {
  process_.kill();
  process_.waitForFinished();
}

Outcome Project::print(Names options) const {
  options.insert(options.begin(), {"print", "p.yaml"});
  return headrace(options);
}

Environment::Environment(std::initializer_list<std::pair<std::string, std::string>> variables) {
  for (const auto& [name, value] : variables) {
    before_.emplace_back(name, qgetenv(name.c_str()));
    setenv(name.c_str(), value.c_str(), 1);
  }
}

Environment::~Environment() {
  for (const auto& [name, value] : before_) qputenv(name.c_str(), value);
}

void isolate_from_the_user(const Scratch& home) {
  for (const QString& name : QProcessEnvironment::systemEnvironment().keys()) {
    for (const char* start : {"AWS_", "GOOGLE_", "CLOUDSDK_", "HEADRACE_NETWORK_"}) {
      if (name.startsWith(start)) qunsetenv(qPrintable(name));
    }
  }
  qputenv("HOME", home.path().c_str());
  // So that the real ones never run.
  for (const char* helper : {"aws", "gcloud"})
    QFile::link("/bin/false", QString::fromStdString(home.path()) + '/' + helper);
  qputenv("PATH", home.path().c_str() + (':' + qgetenv("PATH")));
  qputenv("no_proxy", "*");
}

std::string random_bytes(size_t size, unsigned seed) {
  std::mt19937_64 random(seed);
  std::vector<uint64_t> words(size / 8 + 1);
  for (uint64_t& word : words) word = random();
  return {reinterpret_cast<const char*>(words.data()), size};
}

std::string read_all(const std::string& path, int64_t offset) {
  const auto reader = open_reader(path, {.offset = offset});
  std::string all;
  std::string part(100'003, '\0');
  while (const size_t got = reader->read(std::as_writable_bytes(std::span(part)))) all.append(part, 0, got);
  return all;
}

int count_in(std::string_view text, std::string_view part) {
  int count = 0;
  for (size_t place = 0; (place = text.find(part, place)) != std::string_view::npos; ++place) ++count;
  return count;
}

std::vector<int> free_ports(int count) {
  std::deque<FileDescriptor> held;
  std::vector<int> ports(count);
  for (int& port : ports) port = port_of(held.emplace_back(bound_socket()).number());
  return ports;
}

bool accepts_connections(int port) { return connect_to(FileDescriptor(new_socket()), port); }

Nginx::Nginx(const std::string& server) {
  std::filesystem::create_directory(path("www"));
  write("nginx.conf", fmt::format(R"(daemon off; master_process off; pid nginx.pid; events {{}}
    http {{
      client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
      log_format brief '$connection $request_uri'; access_log access.log brief;
      server {{ listen 127.0.0.1:{}; root www; autoindex on; {} }}
    }})",
                                  port, server));
  child_ = std::make_unique<Child>("/usr/sbin/nginx",
                                   Names{"-p", path(), "-c", "nginx.conf", "-e", "error.log"}, path());
  if (!eventually([&] { return accepts_connections(port); }))
    qFatal("nginx did not start. Is nginx-light installed? %s", read("error.log").c_str());
}

std::string Nginx::url(const std::string& path) const {
  return fmt::format("http://127.0.0.1:{}/{}", port, path);
}

Saboteur::Saboteur(int server_port) : server_port_(server_port), listener_(bound_socket()) {
  listen(listener_, 64);
  thread_ = std::jthread([this](const std::stop_token& stop) {
    std::vector<std::jthread> clients;
    for (pollfd caller{listener_, POLLIN, 0}; !stop.stop_requested();) {
      if (poll(&caller, 1, 10) > 0)
        clients.emplace_back([this, stop, client = accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC)] {
          serve(client, stop);
        });
    }
  });
}

Saboteur::~Saboteur() {
  thread_ = {};
  close(listener_);
}

void Saboteur::serve(int client, const std::stop_token& stop) {
  const FileDescriptor closes(client);
  const FileDescriptor server(new_socket());
  if (!connect_to(server, server_port_)) return;
  Fault fault{Fault::Cut, SIZE_MAX};
  for (std::array<pollfd, 2> ends{{{client, POLLIN, 0}, {server.number(), POLLIN, 0}}};
       !stop.stop_requested();) {
    if (poll(ends.data(), ends.size(), 10) <= 0) continue;
    const bool from_client = ends[0].revents != 0;
    const std::string bytes = receive(from_client ? client : server.number());
    if (bytes.empty()) return;
    if (from_client) {
      const std::lock_guard lock(mutex_);
      requests_ += bytes;
      fault = faults_.empty() ? Fault{Fault::Cut, SIZE_MAX} : faults_.front();
      if (!faults_.empty()) faults_.pop_front();
    }
    if (fault.kind == Fault::Answer) return send_all(client, fault.answer, stop);
    const std::string_view passed = std::string_view(bytes).substr(0, from_client ? SIZE_MAX : fault.after);
    send_all(from_client ? server.number() : client, passed, stop);
    if (!from_client) fault.after -= passed.size();
    if (!from_client && fault.after == 0 && fault.kind == Fault::Cut) return;
  }
}

std::string Saboteur::url(const std::string& path) const {
  return fmt::format("http://127.0.0.1:{}/{}", port_of(listener_), path);
}

void Saboteur::plan(const std::vector<Fault>& faults) {
  const std::lock_guard lock(mutex_);
  faults_.assign(faults.begin(), faults.end());
}

size_t Saboteur::faults_left() {
  const std::lock_guard lock(mutex_);
  return faults_.size();
}

std::string Saboteur::requests() {
  const std::lock_guard lock(mutex_);
  return requests_;
}

Saboteur::Fault refusal(int status, const std::string& headers, const std::string& body) {
  return {Saboteur::Fault::Answer, 0,
          fmt::format("HTTP/1.1 {} No\r\nConnection: close\r\n{}Content-Length: {}\r\n\r\n{}", status,
                      headers, body.size(), body)};
}

}  // namespace headrace::testing
