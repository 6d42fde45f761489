#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <functional>
#include <stop_token>
#include <string_view>

// Helpers for running inside a Python process: the GIL, signals and forks.
namespace headrace::python {

namespace nb = nanobind;

// How long a wait goes on before Python's signal handlers get their turn.
inline constexpr std::chrono::milliseconds kSignalCheckInterval{20};

void without_gil(const std::function<void()>& work);
// Throws what a handler raises, such as KeyboardInterrupt.
void run_signal_handlers();
// Does the work on another thread, and stops it if a signal handler raises.
void interruptibly(const std::function<void(const std::stop_token&)>& work);

// A fork from now on leaves the child without the engine's threads, and perhaps with their locks held. Such a
// child must neither use nor free anything of the engine's.
void watch_for_forks();
bool is_forked();
void refuse_if_forked();

// Decodes as a file name is decoded, because the text need not be UTF-8.
nb::str to_str(std::string_view text);
// `type` is a class in headrace.errors.
[[noreturn]] void raise_error(const char* type, std::string_view message, std::string_view code = {});

}  // namespace headrace::python
