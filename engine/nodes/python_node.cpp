#include "nodes/python_node.h"

#include "core/text.h"
#include "formats/tensor_type.h"
#include "io/witness.h"
#include "nodes/file_list.h"
#include "nodes/python_arguments.h"
#include "nodes/source_files.h"
#include "pipeline/fingerprint.h"
#include "runtime/deadline.h"

namespace headrace {
namespace {

namespace fs = std::filesystem;

constexpr int kMostProbes = 16;
constexpr double kMostProbingSeconds = 20;
constexpr size_t kMostLessons = 256;

SignaturePtr declared_signature(const Parameters& parameters) {
  if (!parameters.has("signature")) return nullptr;
  return about_parameter("signature", ProblemKind::Design, [&] {
    Signature fields;
    for (const Value::Entry& entry : parameters.value("signature").entries)
      fields.push_back({entry.key, parse_tensor_type(entry.value.text)});
    if (fields.empty())
      fail(R"(signature must give each field's type, as in {{image: "uint8[?,?,3]", label: int64}}.)");
    return make_signature(std::move(fields));
  });
}

python::Terms terms_for(const NodeSetup& node, const PythonArguments& arguments, SignaturePtr expected) {
  return {.callable = workers_of(node)->launch().callable,
          .argument_names = arguments.names,
          .arguments = arguments.json,
          .expected = std::move(expected),
          .declared = node.parameters.has("signature"),
          .log = node.options->log};
}

// What importing and probing a function has taught.
struct Lesson {
  std::vector<std::string> files;  // its modules, and those that its arguments name
  std::vector<FileStatus> statuses;
  SignaturePtr signature;
  bool draws = false;
  std::string doubt;  // why there is no signature
};

// The designer checks again after each edit, and an import can take many seconds.
class Lessons {
 public:
  std::optional<Lesson> find(const std::string& key) {
    const std::lock_guard lock(mutex_);
    const auto found = by_key_.find(key);
    if (found == by_key_.end() || file_statuses(found->second.files) != found->second.statuses)
      return std::nullopt;
    return found->second;
  }
  void keep(const std::string& key, const Lesson& lesson) {
    const std::lock_guard lock(mutex_);
    if (by_key_.size() == kMostLessons) by_key_.clear();
    by_key_[key] = lesson;
  }
  void forget(const std::string& key) {
    const std::lock_guard lock(mutex_);
    by_key_.erase(key);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Lesson> by_key_;
};

Lessons& lessons() {
  static Lessons all;
  return all;
}

// What a lesson depends on besides its files. The stages upstream count only by the signature that they give.
const std::string& lesson_key(const NodeSetup& node) {
  return *node.state->get<std::string>("lesson", [&] {
    const python::Launch& launch = workers_of(node)->launch();
    std::vector<std::string> parts{launch.interpreter, join(launch.module_path, ":"), launch.folder,
                                   fs::current_path()};
    for (const NodeSetup* input : node.inputs)
      parts.push_back(input->facts.signature ? to_string(*input->facts.signature) : "?");
    for (const NodeSetup* each : upstream_of(node)) {
      if (each != &node && !each->inputs.empty()) continue;
      for (const ParameterSpec& spec : each->descriptor->parameters) {
        if (spec.decides_elements && !is_port(spec.type)) parts.push_back(each->parameters.canonical(spec));
      }
      if (each == &node) continue;
      if (const auto files = source_files(*each); files->size() > 0 && !is_remote(files->name(0)))
        parts.push_back(file_statuses({files->name(0)}).front().version);
    }
    return std::make_shared<std::string>(join(parts, "\n"));
  });
}

// A failure here is left for the run to report, as that may never reach the element.
void learn_signature(const NodeSetup& node, python::Pool::Lease worker, python::Terms terms,
                     PythonProbe probe, Lesson& lesson) {
  terms.probing = true;
  terms.log = nullptr;
  lesson.doubt = "there was no element to try it on";
  int probes = 0;
  const auto enough = [&](const python::Outcome& outcome) {
    if (outcome.chunks.empty()) return true;
    const Chunk& chunk = outcome.chunks.front();
    if (chunk.failed()) {
      if (probes == 0) lesson.doubt = chunk.error->message.substr(0, chunk.error->message.find('\n'));
      if (python::is_fatal(*chunk.error)) return true;
    } else if (outcome.usage.guessed != 0) {
      lesson.doubt = "it gave only empty lists, whose type cannot be told";
    } else {
      lesson.signature = chunk.signature;
      lesson.draws = outcome.usage.drew != 0;
    }
    return lesson.signature || ++probes == kMostProbes || outcome.ended;
  };
  try {
    const Deadline deadline(kMostProbingSeconds, StopControl::current_token());
    StopControl control(deadline.token());
    const WorkScope scope({&control, {}, current_work().files});
    probe(node, std::move(worker), terms, enough);
  } catch (const Cancelled&) {
    lesson.doubt = fmt::format("its first element took more than {}", format_seconds(kMostProbingSeconds));
  } catch (const Error& error) {
    lesson.doubt = error.problem.message.substr(0, error.problem.message.find('\n'));
  }
  throw_if_cancelled();
  if (lesson.signature) lesson.doubt.clear();
}

Lesson learn(const NodeSetup& node, const PythonArguments& arguments, PythonProbe probe) {
  const python::Terms terms = terms_for(node, arguments, nullptr);
  python::Pool::Lease worker = workers_of(node)->lease(1, terms.log);
  Lesson lesson{.files = worker->interface().files};
  for (const std::string& file : arguments.files)
    lesson.files.push_back(fs::absolute(node.parameters.directory() / file).lexically_normal());
  lesson.statuses = file_statuses(lesson.files);

  const SignaturePtr input = node.inputs.empty() ? make_signature({}) : node.inputs.front()->facts.signature;
  if (!input || node.parameters.need_item()) return lesson;
  python::bind(worker->interface(), terms, *input);
  if (probe != nullptr && !terms.declared) learn_signature(node, std::move(worker), terms, probe, lesson);
  return lesson;
}

// Checkpoints and disk caches watch them as they do a source's.
void list_as_source_files(const NodeSetup& node, const std::vector<std::string>& files) {
  node.state->get<FileList>("", [&] {
    auto list = std::make_shared<FileList>(node.parameters.directory());
    for (const std::string& file : files) list->add(file);
    return list;
  });
}

// What the check learnt. A copy of a node has an empty one.
Lesson& lesson_of(const NodeSetup& node) {
  return *node.state->get<Lesson>("", [] { return std::make_shared<Lesson>(); });
}

python::Launch launch_of(const NodeSetup& node) {
  const Parameters& parameters = node.parameters;
  const fs::path beside = is_remote(parameters.directory().native()) ? "." : parameters.directory() / ".";
  python::Launch launch{.folder = fs::weakly_canonical(fs::absolute(beside)),
                        .callable = parameters.text("callable"),
                        .timeout_seconds = parameters.number("timeout_s")};
  if (parameters.has("interpreter")) {
    const std::string& named = parameters.text("interpreter");
    launch.interpreter = named.find('/') == std::string::npos ? named : resolve_path(launch.folder, named);
  } else if (!node.options->python.empty()) {
    launch.interpreter = node.options->python;
    launch.module_path = python::shared_module_path();
  } else {
    const char* named = std::getenv("HEADRACE_PYTHON");
    launch.interpreter = named != nullptr && *named != '\0' ? named : "python3";
  }
  return launch;
}

// Its own workers would import it again, and so on without end.
void refuse_within_an_import() {
  if (const char* module = std::getenv("HEADRACE_IMPORTING")) {
    fail(
        "a worker is importing {}, which itself loads a pipeline. Put that under `if __name__ == "
        "\"__main__\":`, "
        "or move the function to a module of its own.",
        module);
  }
}

}  // namespace

std::vector<ParameterSpec> python_parameters(std::string callable_help, std::vector<ParameterSpec> others) {
  std::vector<ParameterSpec> all{
      {.name = "callable",
       .help = std::move(callable_help) +
               " The module is beside the pipeline file, or installed; a path ending in "
               ".py works too.",
       .starter = "module:function"},
      {.name = "arguments",
       .type = ParameterType::ByName,
       .help = "Constant keyword arguments for it, as in {path: train.h5}.",
       .when_absent = "none"},
      {.name = "signature",
       .type = ParameterType::ByName,
       .help =
           R"(Each field of the result and its type, as in {tokens: "int32[?]"}. Values are converted to it.)",
       .when_absent = "learnt from a first call"},
      {.name = "interpreter",
       .help = "The Python that runs it, such as .venv/bin/python. It needs NumPy.",
       .when_absent = "the caller's, HEADRACE_PYTHON or python3",
       .decides_elements = false},
      {.name = "timeout_s",
       .type = ParameterType::Number,
       .help = "After so many seconds on one element, it is taken to hang, and the run fails.",
       .default_value = std::to_string(python::kUsualTimeoutSeconds),
       .minimum = 0,
       .decides_elements = false}};
  all.insert(all.begin() + 1, others.begin(), others.end());
  return all;
}

bool is_python_node(const NodeSetup& node) { return node.descriptor->find("callable") != nullptr; }

std::shared_ptr<python::Pool> workers_of(const NodeSetup& node) {
  return node.state->get<python::Pool>("", [&] {
    const Parameters& parameters = node.parameters;
    for (const auto& [name, field] : parameters.item_fields()) {
      if (name != "arguments")
        fail_parameter(name, name + " cannot depend on the item. Pass the item in arguments.");
    }
    const std::string& callable = parameters.text("callable");
    about_parameter("callable", ProblemKind::Design, [&] {
      const size_t colon = callable.rfind(':');
      if (colon == std::string::npos || colon == 0 || colon + 1 == callable.size())
        fail("callable must be written module:function, as in text:tokenise, not {}.", callable);
      require_python(*node.options, callable);
      refuse_within_an_import();
    });
    if (parameters.number("timeout_s") == 0) fail_parameter("timeout_s", "timeout_s must be more than 0.");
    return std::make_shared<python::Pool>(launch_of(node));
  });
}

void share_workers(const NodeSetup& original, const NodeSetup& copy) {
  if (is_python_node(original)) copy.state->get<python::Pool>("", [&] { return workers_of(original); });
}

void start_a_worker(const NodeSetup& node) {
  if (is_python_node(node)) workers_of(node)->lease(1, nullptr);
}

python::Terms terms_of(const Opening& opening) {
  const NodeSetup& node = opening.node();
  const auto arguments = node.prepared<PythonArguments>(
      opening.parameters(),
      [](const Parameters& parameters) { return std::make_shared<PythonArguments>(parameters); });
  if (FileWitness* witness = current_work().files) {
    const Lesson& lesson = lesson_of(node);
    for (size_t file = 0; file < lesson.files.size(); ++file)
      witness->saw_file(lesson.files[file], lesson.statuses[file]);
    for (const std::string& file : arguments->files) {
      const std::string path = resolve_path(node.parameters.directory(), file);
      witness->saw_file(path, file_statuses({path}).front());
    }
  }
  return terms_for(node, *arguments, node.facts.certain_signature());
}

void describe_python(const NodeSetup& node, NodeFacts& facts, PythonProbe probe) {
  const std::string& callable = workers_of(node)->launch().callable;
  const SignaturePtr declared = declared_signature(node.parameters);
  const PythonArguments arguments(node.parameters);
  std::optional<Lesson> lesson = lessons().find(lesson_key(node));
  if (!lesson) {
    lesson = about_parameter("callable", ProblemKind::Design, [&] { return learn(node, arguments, probe); });
    if (lesson->doubt.empty()) lessons().keep(lesson_key(node), *lesson);
  }
  lesson_of(node) = *lesson;
  list_as_source_files(node, arguments.files);
  facts.signature = declared ? declared : lesson->signature;
  if (declared) facts.by_first_item = false;
  facts.summary = callable.substr(callable.rfind('/') + 1);
  if (lesson->draws) facts.varied_by = node.id;
  if (lesson->doubt.empty()) return;
  if (lesson->doubt.ends_with('.')) lesson->doubt.pop_back();
  facts.warnings.push_back(
      {.message =
           fmt::format("the nodes after it cannot be checked without a `signature`: {}.", lesson->doubt),
       .parameter = "callable",
       .code = "unknown-signature"});
}

Chunk vetted(const NodeSetup& node, Chunk chunk) {
  if (!chunk.failed() || !chunk.error->node.empty()) return chunk;
  lessons().forget(lesson_key(node));  // it may be what is out of date
  if (python::is_fatal(*chunk.error)) throw Error(*chunk.error);
  return chunk;
}

}  // namespace headrace
