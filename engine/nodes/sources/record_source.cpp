#include "nodes/sources/record_source.h"

#include <algorithm>
#include <tuple>

#include "core/text.h"
#include "nodes/common/common.h"
#include "nodes/common/file_list.h"
#include "nodes/sources/record_stream.h"
#include "pipeline/running/dry_run.h"
#include "pipeline/training_warnings.h"
#include "runtime/streams/failures.h"

namespace headrace {
namespace {

std::shared_ptr<RecordSet> set_of(const NodeSetup& node, const Parameters& resolved, MakeFormat make,
                                  ChooseFiles choose, const NodeContext* running) {
  return node.prepared<RecordSet>(resolved, [&](const Parameters& parameters) {
    auto set = std::make_shared<RecordSet>(RecordSet{parameters.files("path")});
    set->most_needed = most_needed_by(node);
    if (!node.parameters.need_item()) remember_remote_files(node, set->files);
    if (choose != nullptr) choose(set->files);
    size_t bytes = set->files.capacity() * sizeof(NamedFile);
    for (const NamedFile& file : set->files) bytes += file.path.capacity() + file.name.capacity();
    (set->listing = std::make_shared<MemoryCharge>())->set(bytes);
    try {
      set->format = make({node, parameters, set->files, running});
    } catch (Error& error) {
      if (error.problem.parameter.empty()) {
        error.problem.parameter = "path";
        error.problem.kind = ProblemKind::Data;
      }
      throw;
    }
    return set;
  });
}

// A source that skips errors checks all its fields, so that all chains over it keep the same rows.
std::shared_ptr<RecordSet> without_unread_fields(const StreamContext& context,
                                                 std::shared_ptr<RecordSet> set) {
  if (context.unread_fields().empty() || skips_errors(context.node())) return set;
  const auto project = [&] {
    auto format = set->format->without(context.unread_fields());
    return format ? std::make_shared<RecordSet>(RecordSet{set->files, std::move(format), true,
                                                          set->format->signature, set->most_needed})
                  : set;
  };
  return context.node().parameters.need_item() ? project()
                                               : context.node().state->get<RecordSet>("projected", project);
}

StreamPtr open_share(const StreamContext& context, const RecordSet& whole, Rank share) {
  auto set = std::make_shared<RecordSet>(RecordSet{
      .format = whole.format, .is_whole = false, .padded = whole.padded, .most_needed = whole.most_needed});
  for (int64_t file = share.index; file < std::ssize(whole.files); file += share.count)
    set->files.push_back(whole.files[file]);
  return record_stream(context.node_context(), set, context.pass().item != nullptr,
                       context.seek_index(fmt::format("{} of {}", share.index, share.count)));
}

bool drain(const NodeContext& node, RecordSet set, bool in_branch) {
  const StreamPtr stream =
      record_stream(node, std::make_shared<const RecordSet>(std::move(set)), in_branch, nullptr);
  bool sound = true;
  for (Chunk chunk; !(chunk = stream->next(kMaxChunkElements)).empty();) sound = sound && !chunk.failed();
  return sound;
}

// The first thing that sets two files' fields apart, other than their lengths. Empty if there is none.
std::string difference(const Signature& some, const Signature& others) {
  const auto outline = [](const Field& field) {
    return std::tuple(field.name, field.type.dtype, field.type.shape.rank());
  };
  const auto [one, other] = std::ranges::mismatch(some, others, {}, outline, outline);
  if (one == some.end() && other == others.end()) return {};
  const auto shown = [](auto field, const Signature& all) {
    return field == all.end() ? "nothing" : to_string(Signature{*field});
  };
  return fmt::format("{} against {}", shown(one, some), shown(other, others));
}

// Types are inferred for each item's files apart, and a batch cannot hold two different types.
void warn_if_items_differ(const StreamContext& context, const RecordSet& set) {
  if (!set.format->signature || set.format->signature->empty() || set.format->count == 0) return;
  struct Item {
    std::string path;
    SignaturePtr signature;
  };
  const Item item{set.files.front().path, set.format->signature};
  const auto& state = context.node().state;
  const auto first = state->get<Item>("first item", [&] { return std::make_shared<Item>(item); });
  const std::string how = difference(*first->signature, *item.signature);
  if (how.empty()) return;
  // One example is enough, however many files there are.
  context.warn(*state->get<std::string>("first difference", [&] {
    return std::make_shared<std::string>(
        fmt::format("{} and {} do not give the same fields and types ({}), as each is looked at on its own. "
                    "State them in "
                    "this node's parameters, or give it all the files as one path.",
                    first->path, item.path, how));
  }));
}

}  // namespace

bool RecordRequest::scan(const std::shared_ptr<const RecordFormat>& format) const {
  if (running != nullptr) return drain(*running, {files, format}, true);
  DryRun run(node, {.parallel = true});  // its threads start only if the files are large
  return drain(run.context(node), {files, format}, false);
}

std::optional<Settings> pin_columns(const NodeSetup& source) {
  Value names = Value::list();
  Value types = Value::map();
  for (const Field& field : *source.facts.signature) {
    names.items.push_back(Value::scalar(field.name));
    types.set(field.name, Value::scalar(to_string(field.type)));
  }
  Settings settings;
  if (source.descriptor->find("columns") != nullptr && !source.parameters.has("columns"))
    settings.emplace_back("columns", names);
  if (source.descriptor->find("types") != nullptr) settings.emplace_back("types", types);
  return settings;
}

NodeDescriptor descriptor_of(RecordSource source) {
  source.parameters.insert(source.parameters.begin(),
                           {.name = "path",
                            .type = ParameterType::Files,
                            .help = "A file, a glob, a brace range, or a list of those."});
  NodeTraits traits = source_traits(source.recognises);
  traits.memory = record_stream_memory;
  return {.type = std::move(source.type),
          .title = std::move(source.title),
          .help = std::move(source.help),
          .parameters = std::move(source.parameters),
          .traits = traits,
          .describe = source.describe,
          .open = source.open,
          .pin_fields = source.pin_fields};
}

const RecordFormat* describe_record_source(const NodeSetup& node, NodeFacts& facts, MakeFormat make,
                                           ChooseFiles choose) {
  most_needed_by(node);  // a sample shares only what exists before it
  if (node.parameters.need_item()) return nullptr;
  const auto set = set_of(node, node.parameters, make, choose, nullptr);
  facts.signature = set->format->signature;
  facts.count = set->format->count;
  facts.warnings = set->format->warnings;
  facts.source.record_files = std::ssize(set->files);
  facts.source.seekable = set->locate(0).has_value();
  facts.summary = count_of(std::ssize(set->files), "file");
  if (facts.count) facts.summary = count_of(*facts.count, "record") + " · " + facts.summary;
  return set->format.get();
}

StreamPtr open_record_source(const StreamContext& context, MakeFormat make, WrapStream wrap,
                             ChooseFiles choose) {
  const NodeContext node = context.node_context();
  std::shared_ptr<RecordSet> set;
  try {
    set = set_of(context.node(), context.parameters(), make, choose, &node);
  } catch (const Error& error) {
    if (error.problem.kind == ProblemKind::Design) throw;
    return std::make_unique<FailedStream>(
        Problem{.message = error.problem.message, .code = error.problem.code});
  }
  const std::shared_ptr<RecordSet> read = without_unread_fields(context, set);
  if (context.file_share()) return open_share(context, *read, *context.file_share());
  if (context.node().parameters.need_item()) {
    for (const Problem& warning : set->format->warnings) context.warn(warning.message);
    warn_if_items_differ(context, *set);
  }
  StreamPtr stream = record_stream(node, read, context.pass().item != nullptr, context.seek_index());
  if (wrap != nullptr) return wrap(std::move(stream), set->format);
  return stream;
}

std::vector<std::string> columns_of(const Parameters& parameters) {
  return parameters.has("columns") ? parameters.texts("columns") : std::vector<std::string>();
}

}  // namespace headrace
