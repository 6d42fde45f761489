#include "python/calls.h"

#include <algorithm>

#include "core/json_writer.h"
#include "core/text.h"
#include "python/results.h"

namespace headrace::python {
namespace {

constexpr std::string_view kFatalMark = "callable";

thread_local WorkerTime spent;

std::string to_json(const CallSpec& terms, const Signature& input, const Binding& binding) {
  using Raw = JsonWriter::Raw;
  JsonWriter json;
  const auto add_input = [&](const auto& keyword) {
    const TensorType& type = input[keyword.second].type;
    json.array_of(keyword.first, name_of(type.dtype), type.shape.rank());
  };
  const auto add_expected = [&] {
    if (!terms.expected) return;
    for (const Field& field : *terms.expected)
      json.members(field.name, [&] { json.array_of(name_of(field.type.dtype), field.type.shape); });
  };
  json.object([&] {
    json.members("callable", terms.callable, "arguments", Raw{terms.arguments}, "declared", terms.declared,
                 "probing", terms.probing);
    json.members("mode", static_cast<int>(terms.mode), "epoch", terms.epoch);
    json.members("fields",
                 [&] { json.list(terms.fields, [&](const std::string& name) { json.value(name); }); });
    json.members("inputs", [&] { json.list(binding.keywords, add_input); });
    json.members("expected", [&] { json.object(add_expected); });
    binding.replaced < 0 ? json.members("replaced", Raw{"null"})
                         : json.members("replaced", input[binding.replaced].name);
  });
  return std::move(json.text);
}

RequestWriter begin_request(Worker& worker, Command command, std::string_view terms, int64_t count,
                            RandomKey key, int64_t position = 0) {
  std::vector<std::array<uint32_t, 4>> seeds(command == Command::Map || command == Command::Restart ? count
                                                                                                    : 0);
  for (auto& seed : seeds) seed = key.block(position++, 0);
  RequestWriter request(worker.process().requests());
  request.add_number(static_cast<int64_t>(command));
  request.add_number(count);
  request.add_text(terms);
  request.add_text({reinterpret_cast<const char*>(seeds.data()), seeds.size() * sizeof(seeds.front())});
  return request;
}

struct RoundTrip {
  RoundTrip(Worker& worker, const RequestWriter& request, const Log& log) {
    const auto began = std::chrono::steady_clock::now();
    worker.send(request);
    if (const auto why = worker.await(log)) fatal = {.message = *why, .parameter = std::string(kFatalMark)};
    usage = worker.process().header();
    const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
    const double unexplained = std::max(0.0, seconds - usage.cpu_seconds - usage.waited_seconds);
    spent = {spent.cpu_seconds + usage.cpu_seconds, spent.queued_seconds + unexplained};
    reply = read_reply(worker.process().records());
  }

  Reply reply;
  ReplyHeader usage;
  std::optional<Problem> fatal;
};

bool fits(const Tensor& value, const TensorType& type) {
  return value.dtype() == type.dtype && type.shape.admits(value.shape());
}

// Why an element, whose fields are in the expected order, is not as expected; empty if it is.
std::string mismatch(const Chunk& chunk, int64_t row, const CallSpec& terms) {
  for (size_t index = 0; index < chunk.columns.size(); ++index) {
    const Field& field = (*terms.expected)[index];
    const Tensor value = chunk.columns[index].row(row);
    if (fits(value, field.type)) continue;
    return fmt::format("{} gave {} as {}, but {} {}. {}", terms.callable, field.name, to_string(value.type()),
                       terms.declared ? "its signature says" : "at first it gave", to_string(field.type),
                       terms.declared ? "Correct one of the two; a size that varies is written ?."
                                      : "Give it one type always, or state that type in `signature`.");
  }
  return {};
}

// Adds the elements to `chunks`, with a failure for each that is not as expected.
void conform(Chunk chunk, const CallSpec& terms, std::vector<Chunk>& chunks) {
  if (!terms.expected) return chunks.push_back(std::move(chunk));
  std::vector<Column> ordered;
  for (const Field& field : *terms.expected) {
    if (const int place = find_field(*chunk.signature, field.name); place >= 0)
      ordered.push_back(std::move(chunk.columns[place]));
  }
  if (ordered.size() != terms.expected->size() || ordered.size() != chunk.columns.size()) {
    const Problem problem{fmt::format("{} gave the fields {}, but {} {}. Every element needs the same.",
                                      terms.callable, join(field_names(*chunk.signature), ", "),
                                      terms.declared ? "its signature has" : "at first it gave",
                                      join(field_names(*terms.expected), ", "))};
    for (int64_t row = 0; row < chunk.size; ++row) chunks.push_back(chunk.failure_of(row, problem));
    return;
  }
  chunk.signature = terms.expected;
  chunk.columns = std::move(ordered);
  if (std::ranges::all_of(chunk.columns, &Column::is_dense) && mismatch(chunk, 0, terms).empty())
    return chunks.push_back(std::move(chunk));
  int64_t first = 0;
  for (int64_t row = 0; row < chunk.size; ++row) {
    std::string why = mismatch(chunk, row, terms);
    if (why.empty()) continue;
    if (row > first) chunks.push_back(chunk.slice(first, row - first));
    chunks.push_back(chunk.failure_of(row, {std::move(why)}));
    first = row + 1;
  }
  if (chunk.size > first) chunks.push_back(chunk.slice(first, chunk.size - first));
}

// `elements` are the inputs that gave these results; for a source they have only origins.
void add_results(Results& results, Chunk elements, int replaced, const CallSpec& terms,
                 std::vector<Chunk>& chunks) {
  if (results.failure) return chunks.push_back(elements.failure_of(0, std::move(*results.failure)));
  if (results.whole) {
    elements.columns = std::move(results.columns);
    elements.signature = make_signature(std::move(results.fields));
  } else {
    if (replaced < 0) ReplyReader::refuse();
    Signature fields = *elements.signature;
    fields[replaced].type = results.fields.front().type;
    elements.columns[replaced] = std::move(results.columns.front());
    elements.signature = make_signature(std::move(fields));
  }
  conform(std::move(elements), terms, chunks);
}

// Calls the function for each element separately, so that an unreadable file fails only its own element.
Outcome map_one_by_one(Worker& worker, const CallSpec& terms, const Chunk& input, RandomKey key,
                       int64_t position) {
  Outcome all;
  for (int64_t row = 0; row < input.size; ++row) {
    for (Chunk& result : map_elements(worker, terms, input.slice(row, 1), key, position + row).chunks) {
      all.chunks.push_back(std::move(result));
      all.rows.push_back(row);
    }
    if (!all.chunks.empty() && all.chunks.back().failed() && is_fatal(*all.chunks.back().error)) break;
  }
  return all;
}

}  // namespace

bool is_fatal(const Problem& problem) { return problem.parameter == kFatalMark; }

WorkerTime spent_for_this_thread() { return spent; }

Binding bind(const Interface& interface, const CallSpec& terms, const Signature& input) {
  std::vector<std::string> names;
  std::vector<Interface::Parameter> open;
  for (const Interface::Parameter& parameter : interface.parameters) {
    names.push_back(parameter.name);
    if (std::ranges::count(terms.argument_names, parameter.name) == 0) open.push_back(parameter);
  }
  for (const std::string& name : terms.argument_names) {
    if (find_field(input, name) >= 0) fail("{} is both an argument and a field. Rename the argument.", name);
    if (!interface.takes_rest && std::ranges::count(names, name) == 0)
      fail("{} has no parameter {}. {}", terms.callable, name, suggest_name(name, names));
  }
  const bool lone = input.size() == 1 && !open.empty() &&
                    std::ranges::count(names, input.front().name) == 0 &&
                    std::none_of(open.begin() + 1, open.end(), std::mem_fn(&Interface::Parameter::required));
  Binding binding{.replaced = input.size() == 1 ? 0
                              : open.empty()    ? -1
                                                : find_field(input, open.front().name)};
  std::vector<bool> taken(input.size());
  for (const Interface::Parameter& parameter : open) {
    const int field = lone && &parameter == &open.front() ? 0 : find_field(input, parameter.name);
    if (field >= 0) {
      binding.keywords.emplace_back(parameter.name, field);
      taken[field] = true;
    } else if (parameter.required && input.empty()) {
      fail("{0} needs a value for {1}. Give it one, as in arguments: {{{1}: 1}}.", terms.callable,
           parameter.name);
    } else if (parameter.required) {
      fail("the input has no field {}, and the parameters of {} take fields by name. {}", parameter.name,
           terms.callable, suggest_name(parameter.name, field_names(input)));
    }
  }
  for (int field = 0; interface.takes_rest && field < std::ssize(input); ++field) {
    if (!taken[field]) binding.keywords.emplace_back(input[field].name, field);
  }
  return binding;
}

Outcome map_elements(Worker& worker, const CallSpec& terms, const Chunk& input, RandomKey key,
                     int64_t position) {
  const bool indexes = terms.mode == Mode::Item || terms.mode == Mode::Length;
  const Binding binding =
      indexes ? Binding{.keywords = {{"index", 0}}} : bind(worker.interface(), terms, *input.signature);
  std::vector<Column> columns;
  try {
    for (const auto& [keyword, field] : binding.keywords)
      columns.push_back(input.columns[field].transformed(loaded));
  } catch (const Error& error) {
    if (input.size > 1) return map_one_by_one(worker, terms, input, key, position);
    return {.chunks = {input.failure_of(0, error.problem)}, .rows = {0}};
  }
  RequestWriter request = begin_request(worker, Command::Map, to_json(terms, *input.signature, binding),
                                        input.size, key, position);
  for (const Column& column : std::exchange(columns, {})) request.add_column(column);

  RoundTrip exchange(worker, request, terms.log);
  Outcome outcome{.usage = exchange.usage};
  int64_t row = 0;
  for (Results& results : exchange.reply.results) {
    const bool is_flat = terms.mode == Mode::FlatMap;
    if (is_flat) row = results.done_before;
    if (row + (is_flat ? 1 : results.size) > input.size) ReplyReader::refuse();
    Chunk elements = is_flat ? Chunk{.size = results.size} : input.slice(row, results.size);
    for (int64_t result = 0; is_flat && result < results.size; ++result)
      elements.origins.append(input.origins, row, 1);
    add_results(results, std::move(elements), is_flat ? -1 : binding.replaced, terms, outcome.chunks);
    outcome.rows.resize(outcome.chunks.size(), row);
    row += results.size;
  }
  if (terms.mode == Mode::FlatMap) row = std::min(exchange.reply.done, input.size);
  // The worker may have died after the last element, but no result is lost then.
  if (row == input.size) return outcome;
  if (!exchange.fatal) ReplyReader::refuse();
  outcome.chunks.push_back(input.failure_of(row, *exchange.fatal));
  outcome.rows.push_back(row);
  return outcome;
}

Generator::Generator(Pool::Lease worker, CallSpec terms, RandomKey key)
    : worker_(std::move(worker)),
      terms_(std::move(terms)),
      terms_text_(to_json(terms_, {}, bind(worker_->interface(), terms_, {}))),
      key_(key),
      names_(numbered_records(
          terms_.callable +
          (terms_.argument_names.empty() || terms_.arguments.size() > 200 ? "" : ' ' + terms_.arguments) +
          " element")) {}

// Dropping the generator runs its `finally` and `with` blocks. The destructor does not wait for them.
Generator::~Generator() {
  if (may_be_closed_) worker_->send_last(begin_request(*worker_, Command::Restart, terms_text_, 1, key_));
}

Outcome Generator::advance(Command command, int64_t count) {
  may_be_closed_ = false;
  if (!std::exchange(started_, true)) {
    const RoundTrip restart(*worker_, begin_request(*worker_, Command::Restart, terms_text_, 1, key_),
                            terms_.log);
    if (restart.fatal) return {.chunks = {Chunk::failure(*restart.fatal)}, .ended = true};
  }
  RoundTrip exchange(*worker_, begin_request(*worker_, command, terms_text_, count, key_), terms_.log);
  Outcome outcome{.usage = exchange.usage, .ended = exchange.reply.ended || exchange.fatal};
  may_be_closed_ = !outcome.ended;
  const auto elements_at = [&](int64_t first, int64_t size) {
    return Chunk{.size = size, .origins = Origins(names_, first, size)};
  };
  int64_t first = position_;
  position_ += exchange.usage.steps;
  for (Results& results : exchange.reply.results) {
    if (exchange.reply.raised && &results == &exchange.reply.results.back()) {
      // This failure replaces all that the generator would still have yielded, so it has no origin.
      outcome.chunks.push_back(Chunk::failure(
          {fmt::format("{}, and all after it: {}", names_->name(position_ - 1), results.failure->message)}));
    } else {
      add_results(results, elements_at(first, results.size), -1, terms_, outcome.chunks);
      first += results.size;
    }
  }
  if (exchange.fatal) outcome.chunks.push_back(elements_at(position_, 1).failure_of(0, *exchange.fatal));
  return outcome;
}

}  // namespace headrace::python
