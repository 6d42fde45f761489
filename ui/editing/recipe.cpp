#include "ui/editing/recipe.h"

#include <algorithm>
#include <cmath>

#include "function/reference.h"
#include "function/syntax/lexer.h"
#include "nodes/detection/source_guesses.h"

namespace headrace::ui {
namespace {

using Kind = fn::Token::Kind;
using Stage = StepKind::Stage;

constexpr StepKind kKinds[] = {
    {"random_resized_crop", "Random resized crop", ", 224", Stage::Geometry, true},
    {"random_crop", "Random crop", ", 224, pad_if_needed=True", Stage::Geometry, true},
    {"random_flip", "Random flip", "", Stage::Geometry, true},
    {"random_affine", "Random turn, shift and zoom", ", 15, translate=[0.1, 0.1], scale=[0.9, 1.1]",
     Stage::Geometry, true},
    {"random_perspective", "Random perspective", ", distortion_scale=0.3", Stage::Geometry, true},
    {"resize", "Resize", ", 256", Stage::Geometry, false},
    {"center_crop", "Centre crop", ", 224", Stage::Geometry, false},
    {"letterbox", "Letterbox", ", 224", Stage::Geometry, false},
    {"rotate", "Rotate", ", 10", Stage::Geometry, false},
    {"color_jitter", "Colour jitter", ", brightness=0.4, contrast=0.4, saturation=0.4, hue=0.05",
     Stage::Pixels, true},
    {"rand_augment", "RandAugment", "", Stage::Pixels, true},
    {"trivial_augment", "TrivialAugment", "", Stage::Pixels, true},
    {"gaussian_blur", "Gaussian blur", ", 9", Stage::Pixels, true},
    {"grayscale", "Greyscale", ", 3", Stage::Pixels, false},
    {"solarize", "Solarize", ", 128", Stage::Pixels, false},
    {"random_erasing", "Random erasing", "", Stage::Last, true},
};
constexpr std::string_view kOtherSteps =
    "normalize mixup cutmix mosaic encode_jpeg decode_video decode_audio mel_spectrogram";
// These say what a value is, and are nothing to turn.
constexpr std::string_view kFixed = "x y data samples axis channels fill mask_fill value flip_order start";

struct Range {
  std::string_view parameters;
  double low;
  double high;
  double step;
};
constexpr Range kRanges[] = {{"p brightness contrast saturation distortion_scale translate", 0, 1, 0},
                             {"scale", 0.01, 1, 0},
                             {"hue", 0, 0.5, 0},
                             {"ratio", 0.2, 4, 0},
                             {"degrees", 0, 180, 0},
                             {"angle", -180, 180, 0},
                             {"shear", 0, 45, 0},
                             {"sigma", 0.1, 5, 0},
                             {"alpha", 0.05, 2, 0},
                             {"size", 16, 640, 1},
                             {"padding", 0, 64, 1},
                             {"kernel_size", 1, 31, 2},
                             {"magnitude", 0, 30, 1},
                             {"num_ops", 0, 5, 1},
                             {"threshold", 0, 255, 1},
                             {"quality", 1, 100, 1}};

const StepKind* kind_of(std::string_view name) {
  const auto* found = std::ranges::find_if(kKinds, [&](const StepKind& kind) { return kind.name == name; });
  return found == std::end(kKinds) ? nullptr : found;
}

bool is_number(const fn::Token& token) { return token.kind == Kind::Integer || token.kind == Kind::Float; }
double value_of(const fn::Token& token) {
  return token.kind == Kind::Integer ? static_cast<double>(token.integer) : token.number;
}
bool ends_a_value(const fn::Token& token) {
  return token.kind == Kind::Operator ? token.is(")") || token.is("]") || token.is("}")
                                      : !fn::is_keyword(token.text);
}

// A sign belongs to its number, and 3/4 is one number where it is a whole item. Indices are left out.
std::vector<Knob> numbers_in(std::string_view source) {
  const std::vector<fn::Token> tokens = code_tokens_of(source);
  std::vector<Knob> knobs;
  std::vector<bool> in_subscript{false};
  for (size_t index = 0; index < tokens.size(); ++index) {
    const fn::Token& token = tokens[index];
    if (token.is("(") || token.is("["))
      in_subscript.push_back(token.is("[") && index > 0 && ends_a_value(tokens[index - 1]));
    if ((token.is(")") || token.is("]")) && in_subscript.size() > 1) in_subscript.pop_back();
    if (!is_number(token) || in_subscript.back()) continue;
    Knob knob{.value = value_of(token),
              .step = token.kind == Kind::Integer ? 1.0 : 0.0,
              .begin = token.begin,
              .end = token.end,
              .needs_point = token.kind == Kind::Float};
    const bool starts_an_item =
        index == 0 || tokens[index - 1].is(",") || tokens[index - 1].is("[") || tokens[index - 1].is("=");
    if (index > 0 && tokens[index - 1].is("-") && (index == 1 || !ends_a_value(tokens[index - 2]))) {
      knob.value = -knob.value;
      knob.begin = tokens[index - 1].begin;
    } else if (starts_an_item && index + 2 < tokens.size() && tokens[index + 1].is("/") &&
               is_number(tokens[index + 2]) && value_of(tokens[index + 2]) != 0) {
      index += 2;
      knob = {.value = knob.value / value_of(tokens[index]),
              .begin = knob.begin,
              .end = tokens[index].end,
              .needs_point = true};
    }
    const double reach = std::max(2 * std::abs(knob.value), knob.step > 0 ? 10.0 : 1.0);
    knob.low = knob.value < 0 ? -reach : 0;
    knob.high = reach;
    knobs.push_back(std::move(knob));
  }
  return knobs;
}

void name_knobs(std::span<Knob> knobs, const std::string& builtin, const std::string& parameter) {
  const auto* range =
      std::ranges::find_if(kRanges, [&](const Range& each) { return has_word(each.parameters, parameter); });
  const bool is_pair_of_sides = has_word("size translate kernel_size padding", parameter);
  for (size_t index = 0; index < knobs.size(); ++index) {
    Knob& knob = knobs[index];
    knob.label = knobs.size() == 1                        ? parameter
                 : knobs.size() == 2 && !is_pair_of_sides ? parameter + (index == 0 ? " from" : " to")
                                                          : fmt::format("{} {}", parameter, index + 1);
    if (range == std::end(kRanges)) continue;
    if (knobs.size() == 2 && !is_pair_of_sides && knobs[0].value <= knobs[1].value)
      (index == 0 ? knob.most : knob.least) = knobs[1 - index].value;
    knob.low = std::min(knob.value < 0 ? -range->high : range->low, knob.value);
    knob.high = std::max(builtin == "random_affine" && parameter == "scale" ? 2 : range->high, knob.value);
    knob.step = range->step;
    knob.needs_point = false;
  }
}

// Its parameters, as a call in which the defaults are keyword arguments.
std::string declaration_of(const std::string& builtin) {
  static const std::vector<BuiltinEntry> kAll = builtin_reference();
  const auto found = std::ranges::find(kAll, builtin, &BuiltinEntry::name);
  return "f(" + (found == kAll.end() ? "" : found->parameters) + ")";
}

// It takes the numbers that it uses out of `unclaimed`.
RecipeStep step_for(const CallText& call, std::vector<Knob>& unclaimed) {
  RecipeStep step{call.name, kind_of(call.name) ? std::optional(call) : std::nullopt};
  const std::string declaration = declaration_of(call.name);
  const std::vector<CallText::Argument> parameters = calls_in(declaration).back().arguments;
  for (size_t place = 0; place < parameters.size(); ++place) {
    const std::string fallback = text_of(declaration, parameters[place]);
    const std::string& name = parameters[place].keyword.empty() ? fallback : parameters[place].keyword;
    std::vector<Knob> knobs;
    if (const CallText::Argument* given = call.find(place, name); given && place > 0) {
      const auto is_within = [&](const Knob& knob) {
        return knob.begin >= given->begin && knob.end <= given->end;
      };
      std::ranges::copy_if(unclaimed, std::back_inserter(knobs), is_within);
      std::erase_if(unclaimed, is_within);
    } else if (!given && !parameters[place].keyword.empty()) {
      for (Knob& knob : knobs = numbers_in(fallback)) {
        knob.before = ", " + name + '=' + fallback.substr(0, knob.begin);
        knob.after = fallback.substr(knob.end);
        knob.begin = knob.end = call.arguments.back().end;
      }
    }
    name_knobs(knobs, call.name, name);
    if (!has_word(kFixed, name)) step.knobs.insert(step.knobs.end(), knobs.begin(), knobs.end());
  }
  return step;
}

// As a statement of its own if the call is one, and otherwise round it.
std::string applied_after(std::string source, size_t begin, size_t end, const StepKind& kind) {
  const size_t line = source.rfind('\n', begin) + 1;
  const size_t line_end = source.find('\n', end);
  const std::vector<fn::Token> before = code_tokens_of(std::string_view(source).substr(line, begin - line));
  const bool is_statement = line > 0 && line_end != std::string::npos && before.size() == 2 &&
                            before[1].is("=") &&
                            code_tokens_of(std::string_view(source).substr(end, line_end - end)).empty();
  if (is_statement)
    return source.insert(line_end + 1,
                         fmt::format("{0}{1} = {2}({1}{3})\n", source.substr(line, before[0].begin),
                                     before[0].text, kind.name, kind.arguments));
  return source.insert(end, kind.arguments + std::string(")")).insert(begin, kind.name + std::string("("));
}

}  // namespace

std::vector<RecipeStep> steps_in(std::string_view source) {
  std::vector<Knob> unclaimed = numbers_in(source);
  std::vector<RecipeStep> steps;
  for (const CallText& call : calls_in(source)) {
    if (!call.arguments.empty() && (kind_of(call.name) || has_word(kOtherSteps, call.name)))
      steps.push_back(step_for(call, unclaimed));
    if (has_word("transpose reshape decode_image one_hot", call.name) && call.arguments.size() > 1)
      std::erase_if(unclaimed, [&](const Knob& knob) {
        return knob.begin >= call.arguments[1].begin && knob.end <= call.end;
      });
  }
  int64_t last_line = 0;
  for (Knob& knob : unclaimed) {
    const int64_t line = std::ranges::count(source.substr(0, knob.begin), '\n') + 1;
    if (std::exchange(last_line, line) != line) steps.push_back({fmt::format("line {}", line)});
    knob.label = fmt::format("number {}", steps.back().knobs.size() + 1);
    steps.back().knobs.push_back(std::move(knob));
  }
  return steps;
}

std::string with_value(std::string source, const Knob& knob, double value) {
  std::string number = fmt::format("{:.10g}", std::clamp(value, knob.least, knob.most));
  if (knob.needs_point && number.find_first_of(".e") == std::string::npos) number += ".0";
  return source.replace(knob.begin, knob.end - knob.begin, knob.before + number + knob.after);
}

std::string without_step(std::string source, const CallText& call) {
  const std::string image = text_of(source, call.arguments.front());
  return with_call_replaced(std::move(source), call, image);
}

std::span<const StepKind> step_kinds() { return kKinds; }

std::optional<std::string> with_step(const std::string& source, const StepKind& kind) {
  std::vector<CallText> calls = calls_in(source);
  std::erase_if(calls, [](const CallText& call) { return call.arguments.empty(); });
  const auto last_of = [&](auto is_wanted) -> const CallText* {
    const auto found = std::find_if(calls.rbegin(), calls.rend(), is_wanted);
    return found == calls.rend() ? nullptr : &*found;
  };
  const CallText* normalize = last_of([](const CallText& call) { return call.name == "normalize"; });
  const CallText* decode = last_of(
      [](const CallText& call) { return call.name == "decode_image" || call.name == "decode_video"; });
  const CallText* earlier = last_of(
      [&](const CallText& call) { return kind_of(call.name) && kind_of(call.name)->stage <= kind.stage; });
  // Geometric steps may move a whole dict, of which the others take only the image.
  const bool moves_a_dict = std::ranges::any_of(code_tokens_of(source), [](const fn::Token& token) {
    return token.kind == Kind::Text && has_word("mask masks boxes keypoints", token.text);
  });
  const bool is_geometry = kind.stage == Stage::Geometry;
  if (kind.stage == Stage::Last && normalize)
    return applied_after(source, normalize->begin, normalize->end, kind);
  if (earlier && (is_geometry || !moves_a_dict))
    return applied_after(source, earlier->begin, earlier->end, kind);
  if (is_geometry && moves_a_dict) return std::nullopt;
  if (normalize && (moves_a_dict || !decode))
    return applied_after(source, normalize->arguments[0].begin, normalize->arguments[0].end, kind);
  if (decode) return applied_after(source, decode->begin, decode->end, kind);
  const CallText* later = last_of([](const CallText& call) { return kind_of(call.name) != nullptr; });
  return later
             ? std::optional(applied_after(source, later->arguments[0].begin, later->arguments[0].end, kind))
             : std::nullopt;
}

std::string without_randomness(std::string source) {
  const auto is_random = [](const CallText& call) {
    return !call.arguments.empty() &&
           (kind_of(call.name) ? kind_of(call.name)->is_random : has_word("mixup cutmix", call.name));
  };
  for (;;) {
    const std::vector<CallText> calls = calls_in(source);
    const auto call = std::ranges::find_if(calls, is_random);
    if (call == calls.end()) return source;
    std::string text = text_of(source, call->arguments[0]);
    const CallText::Argument* second = call->find(1, call->name.ends_with("crop") ? "size" : "y");
    const std::string other = second ? text_of(source, *second) : "";
    if (call->name == "random_resized_crop") {
      // The usual crop is 224 of 256.
      const std::vector<Knob> sides = numbers_in(other);
      const std::string larger =
          sides.empty() || other.find_first_not_of("0123456789[](), ") != std::string::npos
              ? (fn::is_name(other) ? other
                                    : (other.find(',') != std::string::npos ? "max(" : "(") + other + ")") +
                    " * 8 // 7"
              : std::to_string(std::llround(std::ranges::max(sides, {}, &Knob::value).value * 8 / 7));
      text = fmt::format("center_crop(resize({}, {}), {})", text, larger, other);
    } else if (call->name == "random_crop") {
      const CallText::Argument* fill = call->find(4, "mask_fill");
      text = fmt::format("center_crop({}, {}{})", text, other,
                         fill ? ", mask_fill=" + text_of(source, *fill) : "");
    } else if (!kind_of(call->name)) {
      text = fmt::format("({}, {})", text, other);
    }
    source = with_call_replaced(std::move(source), *call, text);
  }
}

}  // namespace headrace::ui
