#include "function/walkthrough.h"

#include <map>

#include "function/ops/text.h"
#include "function/program.h"
#include "function/run/eager.h"

namespace headrace {

Tensor DecodedFiles::get(const fn::Operation& operation, const BytesView& file,
                         const std::function<Tensor()>& decode) {
  constexpr size_t kMostKept = 4;
  std::string how(operation.name());
  for (const fn::Attribute& attribute : operation.attributes()) how += ' ' + attribute.value_text();
  const std::scoped_lock lock(mutex_);  // the other draws want the same file
  for (const Entry& entry : entries_) {
    if (entry.how == how && entry.file == file.identity()) return entry.decoded;
  }
  entries_.push_front({std::move(how), std::string(file.identity()), decode()});
  if (entries_.size() > kMostKept) entries_.pop_back();
  return entries_.front().decoded;
}

StepRecorder::StepRecorder(std::string_view source, FunctionOptions options, const SignaturePtr& signature) {
  options.eager = options.marks_steps = true;
  options.effects = nullptr;
  program_ = Function(source, std::move(options)).program_for(signature);
}

std::vector<StepRecorder::Step> StepRecorder::run(const std::vector<Tensor>& element, RandomKey key,
                                                  int64_t position, int64_t epoch,
                                                  DecodedFiles& decoded) const {
  std::vector<Step> steps;
  const auto note = [&](int /*line*/, const fn::TextTemplate& names, std::span<const Tensor> values,
                        double /*seconds*/) {
    steps.push_back(
        {names.texts.front(), {names.texts.begin() + 1, names.texts.end()}, {values.begin(), values.end()}});
  };
  fn::EagerInterpreter interpreter(fn::graph_of(*program_), key, nullptr, note, epoch);
  interpreter.decoding = std::bind_front(&DecodedFiles::get, &decoded);
  Step result{.values = interpreter.run(element, position)};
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
    line = {number, text.texts, {values.begin(), values.end()}, line.runs + 1, line.seconds + seconds};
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
