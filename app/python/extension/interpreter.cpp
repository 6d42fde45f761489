#include "app/python/extension/interpreter.h"

#include <cxxabi.h>
#include <pthread.h>
#include <unistd.h>

#include <future>

namespace headrace::python {
namespace {

bool forked = false;

void take_gil(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (const abi::__forced_unwind&) {
    // Python ends a daemon thread here once it is exiting, and unwinding through the bindings would abort.
    for (;;) pause();
  }
}

}  // namespace

void without_gil(const std::function<void()>& work) {
  PyThreadState* state = PyEval_SaveThread();
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  take_gil(state);
  if (failure) std::rethrow_exception(failure);
}

void run_signal_handlers() {
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void interruptibly(const std::function<void(const std::stop_token&)>& work) {
  const std::stop_source stop;
  std::future<void> done = std::async(std::launch::async, work, stop.get_token());
  try {
    for (bool ready = false; !ready; run_signal_handlers())
      without_gil([&] { ready = done.wait_for(kSignalCheckInterval) == std::future_status::ready; });
  } catch (const nb::python_error&) {
    stop.request_stop();
    without_gil([&] { done.wait(); });
    throw;
  }
  done.get();
}

void watch_for_forks() {
  [[maybe_unused]] static const int once = pthread_atfork(nullptr, nullptr, [] { forked = true; });
}

bool is_forked() { return forked; }

void refuse_if_forked() {
  if (!forked) return;
  raise_error("Error",
              "this process was forked after a pipeline was loaded, and the engine's threads do not survive "
              "that. Start processes with spawn, or load pipelines only after the fork. A loader is already "
              "parallel, so a DataLoader around it needs num_workers=0.");
}

nb::str to_str(std::string_view text) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its size follows
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

void raise_error(const char* type, std::string_view message, std::string_view code) {
  const nb::object kind = nb::module_::import_("headrace.errors").attr(type);
  PyErr_SetObject(kind.ptr(), kind(to_str(message), to_str(code)).ptr());
  throw nb::python_error();
}

}  // namespace headrace::python
