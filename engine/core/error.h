#pragma once

#include <fmt/core.h>

#include <exception>
#include <string>
#include <utility>

namespace headrace {

// Counted from 1; line 0 means that the place is not known.
struct TextPosition {
  int line = 0;
  int column = 0;

  bool known() const { return line > 0; }
  bool operator==(const TextPosition&) const = default;
};

enum class ProblemKind {
  Design,   // the pipeline file is wrong
  Data,     // the file is sound, but what it reads is not
  Warning,  // it runs, though probably not as intended
};

// Something to tell the user. Each layer that it passes through adds what it knows of the place.
struct Problem {
  std::string message;
  ProblemKind kind = ProblemKind::Design;
  std::string node;
  std::string parameter;
  TextPosition in_parameter;  // within the parameter's own text, as for a line of a function
  TextPosition in_file;
  std::string variable;  // the one whose definition is at fault, if any
  std::string code;      // one of docs/problems.md; empty where its kind and place say all: see code_of()
};

// The stable name by which programs know it.
std::string code_of(const Problem& problem);

// Whether `on_error: skip` may pass over an element that failed so. What has a code of its own, such as
// refused credentials or a missing library, would fail all the others too.
inline bool is_bad_data(const Problem& problem) { return problem.code.empty(); }

// Bad input of any kind. Our own mistakes are assertions instead.
class Error : public std::exception {
 public:
  explicit Error(Problem problem) : problem(std::move(problem)) {}
  explicit Error(std::string message, TextPosition in_parameter = {})
      : problem{.message = std::move(message), .in_parameter = in_parameter} {}

  const char* what() const noexcept override { return problem.message.c_str(); }

  Problem problem;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> text, Args&&... args) {
  throw Error(fmt::format(text, std::forward<Args>(args)...));
}

template <typename... Args>
[[noreturn]] void fail_as(std::string_view code, fmt::format_string<Args...> text, Args&&... args) {
  throw Error(Problem{.message = fmt::format(text, std::forward<Args>(args)...), .code = std::string(code)});
}

// Unwinds work that nobody wants any more. It is not an Error, so `on_error: skip` cannot swallow it.
class Cancelled : public std::exception {
 public:
  const char* what() const noexcept override { return "cancelled"; }
};

}  // namespace headrace
