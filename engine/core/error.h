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
  // One of the codes in docs/problems.md. If it is empty, code_of() derives one from the kind and the place.
  std::string code;
};

// The problem's stable code, which programs match instead of the message.
std::string code_of(const Problem& problem);

// Whether `on_error: skip` may skip an element that failed with this problem. A problem with its own code,
// such as refused credentials or a missing library, would fail every other element too.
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
