#include "function/walkthrough.h"

#include <map>

#include "function/ops/text.h"
#include "function/program.h"
#include "function/run/eager.h"

namespace headrace {

namespace {

// A later statement may write over a value in place.
std::vector<Tensor> copies_of(std::span<const Tensor> values) {
  std::vector<Tensor> copies;
  for (const Tensor& value : values)
    copy_values(value, copies.emplace_back(Tensor::empty(value.dtype(), value.shape())));
  return copies;
}

}  // namespace

StepRecorder::StepRecorder(std::string_view source, FunctionOptions options, const SignaturePtr& signature) {
  options.eager = options.marks_steps = true;
  options.effects = nullptr;
  program_ = Function(source, std::move(options)).program_for(signature);
}

std::vector<StepRecorder::Step> StepRecorder::run(const std::vector<Tensor>& element, RandomKey key,
                                                  int64_t position, int64_t epoch) const {
  std::vector<Step> steps;
  const auto note = [&](int /*line*/, const fn::TextTemplate& names, std::span<const Tensor> values,
                        double /*seconds*/) {
    steps.push_back({names.texts.front(), {names.texts.begin() + 1, names.texts.end()}, copies_of(values)});
  };
  Step result{
      .values =
          fn::EagerInterpreter(fn::graph_of(*program_), key, nullptr, note, epoch).run(element, position)};
  for (const Field& field : *program_->output()) result.keys.push_back(field.name);
  steps.push_back(std::move(result));
  return steps;
}

Walkthrough walk_through(std::string_view source, FunctionOptions options, const SignaturePtr& signature,
                         const std::vector<Tensor>& element, RandomKey key, int64_t position) {
  options.eager = true;
  options.effects = nullptr;
  const auto program = Function(source, std::move(options)).program_for(signature);

  std::map<int, Walkthrough::Line> lines;
  const auto note = [&lines](int number, const fn::TextTemplate& text, std::span<const Tensor> values,
                             double seconds) {
    Walkthrough::Line& line = lines[number];
    line = {number, text.texts, copies_of(values), line.runs + 1, line.seconds + seconds};
  };
  Walkthrough walk;
  try {
    fn::EagerInterpreter(fn::graph_of(*program), key, nullptr, note).run(element, position);
  } catch (const Error& error) {
    walk.failure = error.problem;
  }
  for (auto& [number, line] : lines) walk.lines.push_back(std::move(line));
  return walk;
}

}  // namespace headrace
