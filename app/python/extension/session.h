#pragma once

#include "app/python/extension/interpreter.h"
#include "pipeline/loaded_pipeline.h"
#include "plan/checkpoint.h"
#include "plan/feed.h"

namespace headrace {
class Broadcast;
}

namespace headrace::python {

struct SessionOptions {
  CheckOptions check;
  RunOptions run;
  bool watch = false;
  size_t alignment = 1;             // of each tensor in the host's memory
  std::optional<std::string> text;  // as in LoadOptions
  std::map<std::string, std::vector<std::string>> places;
};

// The engine's side of one loader. Callers hold the GIL, which it releases while it waits. Failures become
// the exceptions of headrace.errors, in the command line's words.
class Session {
 public:
  Session(const std::string& path, SessionOptions options);
  ~Session();

  // What the check found out. The keys are in _engine.pyi.
  nb::dict facts() const;

  void begin_epoch(const Progress& from);
  void seek(int64_t position);
  // A dict of what `convert` makes of each field, or None at the epoch's end.
  nb::object next(nb::handle convert);
  // Whether next() would give None; nothing if that is not known after so many seconds.
  std::optional<bool> at_end(double seconds);
  void end_epoch();
  void close();

  Progress progress() const;
  std::string save(const Progress& progress);
  Progress restore(const std::string& checkpoint, bool ignore_file_times);

  std::string report() const;
  // How many elements have been skipped, and why the first few were.
  nb::tuple skipped() const;

 private:
  void check(const std::string& path);
  std::shared_ptr<Feed> open_feed() const;
  const Checkpoint& checkpoint();
  template <typename Action>
  auto translated(Action action) const;

  SessionOptions options_;
  std::unique_ptr<LoadedPipeline> file_;  // words the errors; its pipeline has moved to feed_
  std::shared_ptr<Feed> feed_;            // null once closed; a call that waits shares it
  std::shared_ptr<const Profile> profile_;
  std::unique_ptr<Broadcast> broadcast_;
  std::optional<Checkpoint> checkpoint_;  // made on first use, as that stats every file
  SignaturePtr named_;
  nb::tuple names_;  // the field names of `named_`
};

}  // namespace headrace::python
