#include "app/cli/console.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <climits>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <thread>

#include "app/cli/commands.h"
#include "core/error.h"
#include "core/work.h"
#include "io/descriptor.h"
#include "runtime/scheduling/control.h"

namespace headrace::cli {
namespace {

constexpr std::string_view kClearLine = "\r\x1b[K";

std::mutex status_mutex;
bool status_shown = false;
int64_t output_lines = 0;

size_t width_of(std::string_view text) {
  return std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xC0) != 0x80; });
}

void write_error(const std::string& text) { std::fwrite(text.data(), 1, text.size(), stderr); }

}  // namespace

void write_output(std::string_view text) {
  // A pipe gets only what it can take at once, so that a stalled reader cannot hold up Ctrl-C.
  static const size_t piece = lseek(STDOUT_FILENO, 0, SEEK_CUR) < 0 ? PIPE_BUF : SSIZE_MAX;
  while (!text.empty()) {
    pollfd output{STDOUT_FILENO, POLLOUT, 0};
    if (poll(&output, 1, 50) == 0) {
      throw_if_cancelled();
      continue;
    }
    // Whole lines where they fit, so that an interrupted run ends at an element's end.
    const size_t line_end = text.size() > piece ? text.rfind('\n', piece - 1) : std::string_view::npos;
    const ssize_t written =
        write(STDOUT_FILENO, text.data(),
              line_end != std::string_view::npos ? line_end + 1 : std::min(text.size(), piece));
    if (written < 0 && errno != EINTR && errno != EAGAIN) fail_with_errno("write to", "standard output");
    if (written <= 0) continue;
    output_lines += std::count(text.begin(), text.begin() + written, '\n');
    text.remove_prefix(written);
  }
}

int64_t lines_written() { return output_lines; }

void log_line(std::string_view line) {
  const std::lock_guard lock(status_mutex);
  write_error(fmt::format("{}{}\n", std::exchange(status_shown, false) ? kClearLine : "",
                          printable(without_credentials(line))));
}

bool has_status_line() { return isatty(STDERR_FILENO) != 0; }

void show_status(std::string_view text) {
  if (!has_status_line()) return;
  const std::lock_guard lock(status_mutex);
  status_shown = !text.empty();
  // With wrapping off, a narrow terminal cuts the line instead of scrolling.
  write_error(fmt::format("{}\x1b[?7l{}\x1b[?7h", kClearLine, text));
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char byte : text) {
    const bool control = (byte >= 0 && byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7f;
    shown += control ? fmt::format("\\x{:02x}", static_cast<int>(byte)) : std::string(1, byte);
  }
  return shown;
}

std::string format_table(const std::vector<std::vector<std::string>>& rows, size_t left_aligned) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], width_of(row[column]));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string padding(widths[column] - width_of(row[column]), ' ');
      line += (column < left_aligned ? row[column] + padding : padding + row[column]) + "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return printable(text);
}

std::stop_token watch_for_interrupts() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  struct sigaction hang_up {};
  sigaction(SIGHUP, nullptr, &hang_up);
  if (hang_up.sa_handler != SIG_IGN) sigaddset(&signals, SIGHUP);  // respects nohup
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);

  std::stop_source source;
  std::thread([signals, source]() mutable {
    int signal = 0;
    sigwait(&signals, &signal);
    source.request_stop();
    // Supervisors such as timeout(1) send one request twice, to the process and to its group.
    const auto first = std::chrono::steady_clock::now();
    do sigwait(&signals, &signal);
    while (std::chrono::steady_clock::now() - first < std::chrono::milliseconds(200));
    _exit(kInterrupted);
  }).detach();
  return source.get_token();
}

std::jthread showing_status(std::function<std::string()> line) {
  if (!has_status_line()) return {};
  return std::jthread([line = std::move(line)](const std::stop_token& stop) {
    for (StopControl control(stop); !control.cancelled(); control.wait_for(std::chrono::milliseconds(100)))
      show_status(line());
    show_status("");
  });
}

}  // namespace headrace::cli
