#include "app/cli/interrupts.h"

#include <unistd.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "app/cli/commands.h"

namespace headrace::cli {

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

}  // namespace headrace::cli
