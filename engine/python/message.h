#pragma once

#include <span>
#include <string_view>

#include "core/data/chunk.h"
#include "io/descriptor.h"

// What the engine and a worker say to each other. They take turns: each writes to its own shared memory, and
// then rings on a socket. Numbers are int64, and a text is its length and its bytes. A tensor is its sizes
// and its values. A column says whether it is dense, and is then one tensor, or else one for each element.
//
// A request is a Command, a count of elements, its terms as JSON text, and a text of seeds, 16 bytes each:
// one for a Restart, and one an element for a Map, whose columns follow. A reply is a ReplyHeader and
// records, each of which starts with its Record.
namespace headrace::python {

enum class Command : int64_t { Load, Map, Restart, Read, Skip };

enum class Record : int64_t {
  // Whether it takes **rest, two counts, each parameter's name and whether it is required, and each file.
  Interface,
  Layout,       // whether it is the whole element; a count; each field's name, type and rank
  Element,      // a tensor for each field of the last layout
  Failure,      // a text
  LastFailure,  // a text; the generator has ended with it
  End,
  FatalFailure,  // a problem's code and a text: a failure that is not the element's fault
  Done,          // there are no more results for this element of a flat map
};

struct ReplyHeader {
  int64_t end = sizeof(ReplyHeader);  // of the records so far
  int64_t steps = 0;                  // elements dealt with so far
  double cpu_seconds = 0;
  double waited_seconds = 0;  // sleeping or on I/O, not waiting for a core
  int64_t drew = 0;           // whether it drew random numbers; set only when probing
  int64_t guessed = 0;        // whether it had to guess the type of an empty list
};

// Memory with no name, which the system frees when its last user ends. Either side may enlarge it.
class SharedMemory {
 public:
  SharedMemory();
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  int descriptor() const { return file_.number(); }
  // The first `size` bytes, until the next call. Throws Error if the system has no room.
  std::byte* reserve(size_t size);

 private:
  FileDescriptor file_;
  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

class RequestWriter {
 public:
  explicit RequestWriter(SharedMemory& memory) : memory_(memory) {}

  size_t size() const { return size_; }

  void add_number(int64_t number) { add_raw(&number, sizeof number); }
  void add_text(std::string_view text);
  // Deferred bytes must have been loaded.
  void add_column(const Column& column);

 private:
  void add_raw(const void* data, size_t size);

  SharedMemory& memory_;
  size_t size_ = 0;
};

// The user's code can overwrite the shared memory, so every read is checked and throws Error if the reply is
// malformed.
class ReplyReader {
 public:
  explicit ReplyReader(std::string_view records) : rest_(records) {}

  bool at_end() const { return rest_.empty(); }
  const char* position() const { return rest_.data(); }

  int64_t number(int64_t most = INT64_MAX);  // never negative
  Record record() { return static_cast<Record>(number(static_cast<int64_t>(Record::Done))); }
  std::string_view raw(int64_t size);
  std::string_view text() { return raw(number()); }

  [[noreturn]] static void refuse();

 private:
  std::string_view rest_;
};

}  // namespace headrace::python
