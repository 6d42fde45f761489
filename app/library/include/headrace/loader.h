#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

// The engine, for a C++ training loop. This header is all that later releases promise to keep.
namespace headrace::v1 {

// One field of a batch: a contiguous row-major array in the host's memory, which the caller owns.
struct Array {
  std::string dtype;  // as in a signature: "float32", "bytes"
  std::vector<int64_t> shape;
  std::shared_ptr<void> numbers;   // null for bytes
  std::vector<std::string> texts;  // for bytes

  // `T` must be the type that `dtype` names.
  template <typename T>
  T* data() const {
    return static_cast<T*>(numbers.get());
  }
};

using Batch = std::map<std::string, Array>;

// These match the command line's options of the same names.
struct Options {
  std::map<std::string, std::string> set;
  std::string node;
  std::optional<uint64_t> seed;
  int threads = 0;
  int64_t memory_budget = 0;
  bool allow_python = false;
};

// Runs a pipeline file, without its consumer node. Every method throws std::runtime_error, with the same
// messages as the command line.
class __attribute__((visibility("default"))) Loader {
 public:
  explicit Loader(const std::filesystem::path& file, const Options& options = {});
  ~Loader();

  // Ends any epoch under way and begins this one. Epoch 0 begins without a call.
  void begin_epoch(int64_t epoch);
  // Returns nothing at the epoch's end.
  std::optional<Batch> next();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace headrace::v1
