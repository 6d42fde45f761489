#pragma once

#include <cmath>
#include <optional>
#include <span>

#include "ui/editing/function_calls.h"

// A map's function, seen as steps with numbers that can be turned.
namespace headrace::ui {

// One number. It may be a default that the text does not have yet.
struct Knob {
  std::string label;
  double value = 0;
  double low = 0;
  double high = 1;
  double step = 0;           // 0 for a number that need not be whole
  double least = -INFINITY;  // the two ends of a range may not cross
  double most = INFINITY;

  // The bytes that a new value replaces, and what goes round it.
  size_t begin = 0;
  size_t end = 0;
  std::string before;
  std::string after;
  bool needs_point = false;  // an integer would change the result's type
};

struct RecipeStep {
  std::string title;  // a built-in, or a line with numbers of its own
  std::optional<CallText> removable;
  std::vector<Knob> knobs;
};

std::vector<RecipeStep> steps_in(std::string_view source);
std::string with_value(std::string source, const Knob& knob, double value);
std::string without_step(std::string source, const CallText& call);

struct StepKind {
  enum class Stage { Geometry, Pixels, Last };

  const char* name;
  const char* title;
  const char* arguments;  // after the image
  Stage stage;
  bool is_random;
};
std::span<const StepKind> step_kinds();
// Puts it after the steps of its kind. Nothing if the function does not work on an image.
std::optional<std::string> with_step(const std::string& source, const StepKind& kind);

// The function as validation needs it: random crops are centred, and the other random steps are left out.
std::string without_randomness(std::string source);

}  // namespace headrace::ui
