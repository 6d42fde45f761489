#pragma once

#include "core/data/chunk.h"
#include "core/random.h"
#include "python/pool.h"

namespace headrace::python {

// What is done with the function for each element.
enum class Mode : uint8_t {
  Map,
  FlatMap,  // it yields any number of results
  Filter,   // the result is the bool field `keep`
  Item,     // it is called once, and the input's one field indexes what it returned
  Length,   // the same, but the result is that object's length
};

// What a function is called with, and what it has to give.
struct CallSpec {
  std::string callable;
  std::vector<std::string> argument_names;
  std::string arguments = "{}";  // as JSON
  SignaturePtr expected;         // null where only running can tell
  bool declared = false;         // the user stated it, so values are converted to it
  bool probing = false;          // to learn the signature
  Log log;
  Mode mode = Mode::Map;
  std::vector<std::string> fields;  // the names of a tuple's parts
  int64_t epoch = 0;
};

// The result of one request to a worker.
struct Outcome {
  std::vector<Chunk> chunks;  // the last may be fatal: see is_fatal()
  std::vector<int64_t> rows;  // for a flat map, the input's row that each chunk came from
  ReplyHeader usage;
  bool ended = false;  // whether the generator has ended
};

// Whether the worker died or hung at this element. No element is to blame, so it cannot be skipped.
bool is_fatal(const Problem& problem);

// Which of the input's fields go to which keyword.
struct Binding {
  std::vector<std::pair<std::string, int>> keywords;
  int replaced = -1;  // the input field that a result replaces, unless it is a dict
};
// Matches fields to parameters. Throws Error if they do not fit. A source's input has no fields.
Binding bind(const Interface& interface, const CallSpec& terms, const Signature& input);

// Gives a result or a failure for each element of `input`, whose first is seeded by `key` and `position`.
Outcome map_elements(Worker& worker, const CallSpec& terms, const Chunk& input, RandomKey key,
                     int64_t position);

// One pass over a generator. It is seeded once, at its start, so it may also seed itself.
class Generator {
 public:
  // Throws Error if the function cannot be called.
  Generator(Pool::Lease worker, CallSpec terms, RandomKey key);
  Generator(const Generator&) = delete;
  Generator& operator=(const Generator&) = delete;
  ~Generator();

  int64_t position() const { return position_; }
  // Up to `most` elements: as many as it yields in a few milliseconds.
  Outcome read(int64_t most) { return advance(Command::Read, most); }
  // The outcome has a chunk only if a failure ended the generator.
  Outcome skip(int64_t count) { return advance(Command::Skip, count); }

 private:
  Outcome advance(Command command, int64_t count);

  Pool::Lease worker_;
  const CallSpec terms_;
  const std::string terms_text_;
  const RandomKey key_;
  const RecordNamesPtr names_;
  int64_t position_ = 0;
  bool started_ = false;
  bool may_be_closed_ = false;
};

// The time that workers have spent on the calling thread's requests so far.
struct WorkerTime {
  double cpu_seconds = 0;
  double queued_seconds = 0;  // waiting for a core
};
WorkerTime spent_for_this_thread();

}  // namespace headrace::python
