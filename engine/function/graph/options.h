#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace headrace {

// A pipeline variable as a function sees it: the same as the literal written in its place.
struct Constant {
  using List = std::vector<Constant>;
  using Members = std::vector<std::pair<std::string, Constant>>;

  std::variant<std::monostate, bool, int64_t, double, std::string, List, Members> value;
};

// Clang cannot instantiate Constant::Members until some Constant has been destroyed.
inline void complete_constant() { const Constant unused; }

// Where a function's visible effects go. Called from many threads.
class Effects {
 public:
  virtual ~Effects() = default;
  virtual void print(std::string_view line) = 0;
  virtual void count(std::string_view name, int64_t amount) = 0;
  // An image has been decoded by this decoder.
  virtual void decoded(std::string_view /*decoder*/) {}
  // Something that slows the run down, such as repeated retracing.
  virtual void warn(std::string_view /*message*/) {}

  // In eager mode: after each statement, the line that it starts on, what it assigned ("x = [1, 2]") and its
  // time.
  virtual bool wants_lines() const { return false; }
  virtual void line(int /*line*/, std::string_view /*values*/, double /*seconds*/) {}
};

struct FunctionOptions {
  Constant::Members variables;
  std::string functions;            // the defs that the pipeline shares
  std::filesystem::path directory;  // what read_file's relative paths start from
  // Paths in or under these came from the command line, and start from the current folder instead.
  std::vector<std::string> paths_from_current_folder;
  bool optimize = true;
  bool eager = false;
  bool marks_steps =
      false;  // an eager graph marks the calls that work on images or sound, in place of statements
  std::shared_ptr<Effects> effects;  // if it is null, effects are dropped
  // The function is a filter's: it must return one bool, which is the output's only field.
  bool condition = false;
  int clip_rank = 0;  // the input's fields of this rank hold decoded video; 0 if none does
};

}  // namespace headrace
