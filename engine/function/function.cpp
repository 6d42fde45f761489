#include "function/function.h"

#include <chrono>
#include <mutex>

#include "core/work.h"
#include "function/builtins/builtin_list.h"
#include "function/program.h"
#include "function/syntax/parser.h"
#include "function/trace/trace.h"

namespace headrace {
namespace {

constexpr size_t kTracesWorthAWarning = 5;

std::string difference(const Signature& before, const Signature& now) {
  if (field_names(before) == field_names(now)) {
    for (size_t i = 0; i < now.size(); ++i) {
      if (before[i] == now[i]) continue;
      return fmt::format("{} changed from {} to {}", now[i].name, to_string(before[i].type),
                         to_string(now[i].type));
    }
  }
  return fmt::format("its input changed from ({}) to ({})", to_string(before), to_string(now));
}

}  // namespace

struct Function::State {
  State(std::string_view source, FunctionOptions options)
      : module(fn::parse_module(source)), options(std::move(options)) {}

  std::vector<fn::Statement> module;
  FunctionOptions options;

  std::mutex mutex;
  std::vector<SignaturePtr> inputs;
  std::vector<std::shared_ptr<const Program>> programs;  // one for each of those
  std::atomic<int> traces = 0;
  std::atomic<double> trace_seconds = 0;
};

Function::Function(std::string_view source, FunctionOptions options)
    : state_(std::make_unique<State>(source, std::move(options))) {}

Function::~Function() = default;

std::shared_ptr<const Program> Function::program_for(const SignaturePtr& input) {
  State& state = *state_;
  const std::lock_guard lock(state.mutex);
  for (size_t i = 0; i < state.inputs.size(); ++i) {
    if (state.inputs[i] == input || *state.inputs[i] == *input) return state.programs[i];
  }

  // The program's constants outlive any one run, so they are charged to none.
  const WorkScope scope({.control = current_work().control});
  const auto start = std::chrono::steady_clock::now();
  fn::Trace trace = fn::trace(state.module, *input, state.options, fn::all_builtins());
  const std::vector<std::string> printed = std::move(trace.printed);
  state.programs.push_back(fn::compile(std::move(trace), input, state.options));
  state.inputs.push_back(input);
  state.trace_seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  ++state.traces;

  if (Effects* effects = state.options.effects.get()) {
    for (const std::string& line : printed) effects->print(line);
    if (state.inputs.size() == kTracesWorthAWarning) {
      effects->warn(fmt::format(
          "the function has been traced {} times, last because {}. Give its inputs one type, with ? for "
          "a size that varies.",
          kTracesWorthAWarning, difference(**(state.inputs.end() - 2), *input)));
    }
  }
  return state.programs.back();
}

std::vector<std::shared_ptr<const Program>> Function::programs() const {
  const std::lock_guard lock(state_->mutex);
  return state_->programs;
}

int Function::traces() const { return state_->traces; }

double Function::trace_seconds() const { return state_->trace_seconds; }

}  // namespace headrace
