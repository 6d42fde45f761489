#include "function/walkthrough.h"

#include <map>

#include "function/ops/text.h"
#include "function/program.h"
#include "function/run/eager.h"

namespace headrace {

Walkthrough walk_through(std::string_view source, FunctionOptions options, const SignaturePtr& signature,
                         const std::vector<Tensor>& element, RandomKey key, int64_t position) {
  options.eager = true;
  options.effects = nullptr;
  const auto program = Function(source, std::move(options)).program_for(signature);

  std::map<int, Walkthrough::Line> lines;
  const auto note = [&lines](int number, const fn::TextTemplate& text, std::span<const Tensor> values,
                             double seconds) {
    Walkthrough::Line& line = lines[number];
    line = {number, text.texts, {}, line.runs + 1, line.seconds + seconds};
    for (const Tensor& value : values) {  // a later statement may write over one in place
      line.values.push_back(Tensor::empty(value.dtype(), value.shape()));
      copy_values(value, line.values.back());
    }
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
