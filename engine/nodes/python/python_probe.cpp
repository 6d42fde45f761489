#include "nodes/python/python_probe.h"

#include "core/text.h"
#include "formats/tensor_type.h"
#include "io/access_observer.h"
#include "nodes/common/file_list.h"
#include "nodes/python/python_arguments.h"
#include "pipeline/running/dry_run.h"
#include "pipeline/upstream.h"

namespace headrace {
namespace {

constexpr int kMostProbes = 16;
constexpr double kMostProbingSeconds = 20;
constexpr size_t kMostCachedProbes = 256;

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

python::CallSpec terms_for(const NodeSetup& node, const PythonArguments& arguments, SignaturePtr expected,
                           python::Mode mode) {
  return {
      .callable = workers_of(node)->launch().callable,
      .argument_names = arguments.names,
      .arguments = arguments.json,
      .expected = std::move(expected),
      .declared = node.parameters.has("signature"),
      .log = node.options->log,
      .mode = mode,
      .fields = node.parameters.has("fields") ? node.parameters.texts("fields") : std::vector<std::string>()};
}

// What the check has learnt by importing a function and calling it.
struct ProbeResult {
  std::vector<std::string> files;  // its modules, and those that its arguments name
  std::vector<FileStatus> statuses;
  SignaturePtr signature;
  bool draws = false;
  int64_t length = 0;  // of a data set
  std::string doubt;   // why there is no signature
};

// The designer checks again after each edit, and an import can take many seconds.
class ProbeCache {
 public:
  std::optional<ProbeResult> find(const std::string& key) {
    const std::lock_guard lock(mutex_);
    const auto found = by_key_.find(key);
    if (found == by_key_.end() || file_statuses(found->second.files) != found->second.statuses)
      return std::nullopt;
    return found->second;
  }
  void keep(const std::string& key, const ProbeResult& probed) {
    const std::lock_guard lock(mutex_);
    if (by_key_.size() == kMostCachedProbes) by_key_.clear();
    by_key_[key] = probed;
  }
  void forget(const std::string& key) {
    const std::lock_guard lock(mutex_);
    by_key_.erase(key);
  }

 private:
  std::mutex mutex_;
  std::map<std::string, ProbeResult> by_key_;
};

ProbeCache& probe_cache() {
  static ProbeCache all;
  return all;
}

// What a probe's result depends on besides its files. The stages upstream count only by the signature that
// they give.
const std::string& probe_key(const NodeSetup& node) {
  return *node.state->get<std::string>("lesson", [&] {
    const python::Launch& launch = workers_of(node)->launch();
    std::vector<std::string> parts{launch.interpreter, join(launch.module_path, ":"),
                                   launch.folder,      std::filesystem::current_path(),
                                   launch.pickle,      node.descriptor->type};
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
void learn_signature(const NodeSetup& node, python::Pool::Lease worker, python::CallSpec terms,
                     PythonProbe probe, ProbeResult& probed) {
  terms.probing = true;
  terms.log = nullptr;
  probed.doubt = "there was no element to try it on";
  int probes = 0;
  const auto enough = [&](const python::Outcome& outcome) {
    if (outcome.chunks.empty()) return terms.mode != python::Mode::FlatMap;
    const Chunk& chunk = outcome.chunks.front();
    if (chunk.failed()) {
      if (probes == 0) probed.doubt = chunk.error->message.substr(0, chunk.error->message.find('\n'));
      if (python::is_fatal(*chunk.error)) return true;
    } else if (outcome.usage.guessed != 0) {
      probed.doubt = "it gave only empty lists, whose type cannot be told";
    } else {
      probed.signature = chunk.signature;
      probed.draws = outcome.usage.drew != 0;
    }
    return probed.signature || ++probes == kMostProbes || outcome.ended;
  };
  try {
    const WorkScope uncharged({current_work().control, {}, current_work().files});
    if (!within_seconds(kMostProbingSeconds, [&] { probe(node, std::move(worker), terms, enough); }))
      probed.doubt = fmt::format("its first element took more than {}", format_seconds(kMostProbingSeconds));
  } catch (const Error& error) {
    probed.doubt = error.problem.message.substr(0, error.problem.message.find('\n'));
  }
  throw_if_cancelled();
  if (probed.signature) probed.doubt.clear();
}

ProbeResult learn(const NodeSetup& node, const PythonArguments& arguments, PythonProbe probe,
                  python::Mode mode) {
  const python::CallSpec terms = terms_for(node, arguments, nullptr, mode);
  python::Pool::Lease worker = workers_of(node)->lease(1, terms.log);
  ProbeResult probed{.files = worker->interface().files};
  for (const std::string& file : arguments.files)
    probed.files.push_back(std::filesystem::absolute(node.parameters.directory() / file).lexically_normal());
  probed.statuses = file_statuses(probed.files);

  const SignaturePtr input = node.inputs.empty() ? make_signature({}) : node.inputs.front()->facts.signature;
  if (!input || node.parameters.need_item()) return probed;
  python::bind(worker->interface(), terms, *input);
  if (probe != nullptr && !terms.declared) learn_signature(node, std::move(worker), terms, probe, probed);
  return probed;
}

// Lets checkpoints and disk caches watch these files as they do a source's.
void list_as_source_files(const NodeSetup& node, const std::vector<std::string>& files) {
  node.state->get_shared<FileList>([&] {
    auto list = std::make_shared<FileList>(node.parameters.directory());
    for (const std::string& file : files) list->add(file);
    return list;
  });
}

// The result of the check's probe. It is empty for a dry run's copy of the node.
ProbeResult& probe_result_of(const NodeSetup& node) { return *node.state->get<ProbeResult>(); }

}  // namespace

python::CallSpec terms_of(const StreamContext& context, python::Mode mode) {
  const NodeSetup& node = context.node();
  const auto arguments = node.prepared<PythonArguments>(
      context.parameters(),
      [](const Parameters& parameters) { return std::make_shared<PythonArguments>(parameters); });
  if (AccessObserver* observer = current_work().files) {
    const ProbeResult& probed = probe_result_of(node);
    for (size_t file = 0; file < probed.files.size(); ++file)
      observer->saw_file(probed.files[file], probed.statuses[file]);
    for (const std::string& file : arguments->files) {
      const std::string path = resolve_path(node.parameters.directory(), file);
      observer->saw_file(path, file_statuses({path}).front());
    }
  }
  python::CallSpec terms = terms_for(
      node, *arguments, mode == python::Mode::Filter ? nullptr : node.facts.certain_signature(), mode);
  terms.epoch = context.pass().epoch;
  return terms;
}

void describe_python(const NodeSetup& node, NodeFacts& facts, PythonProbe probe, python::Mode mode) {
  const std::string& callable = workers_of(node)->launch().callable;
  const SignaturePtr declared = declared_signature(node.parameters);
  const PythonArguments arguments(node.parameters);
  std::optional<ProbeResult> probed = probe_cache().find(probe_key(node));
  if (!probed) {
    probed =
        about_parameter("callable", ProblemKind::Design, [&] { return learn(node, arguments, probe, mode); });
    if (mode == python::Mode::Item && !node.parameters.need_item())
      probed->length = length_of_dataset(node, node.parameters);
    if (probed->doubt.empty()) probe_cache().keep(probe_key(node), *probed);
  }
  probe_result_of(node) = *probed;
  list_as_source_files(node, arguments.files);
  facts.signature = declared ? declared : probed->signature;
  // Its data may have grown since it was probed, which matters only to a run.
  if (mode == python::Mode::Item && !node.parameters.need_item())
    facts.count = node.options->editing ? probed->length : length_of_dataset(node, node.parameters);
  if (declared) facts.by_first_item = false;
  const bool is_live =
      !workers_of(node)->launch().pickle.empty() || callable.find(".pickle:") != std::string::npos;
  facts.summary = callable.substr(callable.rfind(is_live ? ':' : '/') + 1);
  if (probed->draws) facts.varied_by = node.id;
  if (probed->doubt.empty()) return;
  if (probed->doubt.ends_with('.')) probed->doubt.pop_back();
  facts.warnings.push_back(
      {.message =
           fmt::format("the nodes after it cannot be checked without a `signature`: {}.", probed->doubt),
       .parameter = "callable",
       .code = "unknown-signature"});
}

Chunk positions_chunk(std::span<const int64_t> positions) {
  static const SignaturePtr kSignature = make_signature({{"index", {DType::Int64, {}}}});
  Chunk chunk{
      kSignature, std::ssize(positions), {Column(Tensor::empty(DType::Int64, {std::ssize(positions)}))}};
  std::ranges::copy(positions, chunk.columns[0].dense().values<int64_t>().begin());
  return chunk;
}

int64_t length_of_dataset(const NodeSetup& node, const Parameters& resolved) {
  struct Length {
    int64_t items;
  };
  const auto ask = [&](const Parameters& parameters) {
    const python::CallSpec terms =
        terms_for(node, PythonArguments(parameters), nullptr, python::Mode::Length);
    const Chunk answer = python::map_elements(*workers_of(node)->lease(1, terms.log), terms,
                                              positions_chunk(std::array{int64_t{0}}), {}, 0)
                             .chunks.front();
    if (answer.failed()) fail_parameter("callable", answer.error->message);
    return std::make_shared<Length>(Length{answer.columns[0].row(0).values<int64_t>()[0]});
  };
  return node.prepared<Length>(resolved, ask)->items;
}

Chunk checked_result(const NodeSetup& node, Chunk chunk) {
  if (!chunk.failed() || !chunk.error->node.empty()) return chunk;
  probe_cache().forget(probe_key(node));  // a stale signature may be the cause
  if (python::is_fatal(*chunk.error)) throw Error(*chunk.error);
  return chunk;
}

}  // namespace headrace
