#include "inspect/file_finder.h"

#include <algorithm>
#include <set>

#include "function/builtins/arguments.h"
#include "function/operations.h"
#include "function/passes/pass.h"
#include "function/program.h"
#include "nodes/common/file_list.h"
#include "nodes/transform/node_function.h"

namespace headrace::inspect {
namespace {

std::vector<fn::ValueId> needs_of(const fn::Node& node) {
  std::vector<fn::ValueId> needs = fn::captured_values(node);
  needs.insert(needs.end(), node.inputs.begin(), node.inputs.end());
  return needs;
}

// A file is named for what decodes it, so that one of another kind counts as broken.
std::string name_for(fn::ValueId file, const fn::Region& body) {
  std::string name = "contents";
  fn::for_each_node(body, [&](const fn::Node& node) {
    if (node.inputs.empty() || node.inputs.front() != file) return;
    if (node.as<fn::ImageChain>() != nullptr) name = "image";
    if (node.as<fn::DecodeMask>() != nullptr) name = "mask image";
    if (node.as<fn::DecodeAudio>() != nullptr) name = "audio";
    if (node.as<fn::DecodeVideo>() != nullptr) name = "video";
  });
  return name;
}

// It gives the input's fields, and then the paths. Null if the map reads no such file.
std::shared_ptr<const Program> finding_part(const NodeSetup& map, const SignaturePtr& input) {
  const auto whole = function_of(map)->program_for(input);
  const std::vector<TensorType>& types = fn::traced_graph_of(*whole).types;
  const fn::Region& body = fn::traced_graph_of(*whole).body;
  Signature fields = *input;
  fn::Graph part{types, {body.parameters, {}, body.parameters}};
  std::set<fn::ValueId> from_sample(body.parameters.begin(), body.parameters.end());
  std::set<fn::ValueId> unsteady;
  for (const fn::Node& node : body.nodes) {
    const auto needs_any = [needs = needs_of(node)](const std::set<fn::ValueId>& values) {
      return std::ranges::any_of(needs, [&](fn::ValueId value) { return values.contains(value); });
    };
    if (const fn::Traits traits = fn::traits_of(node);
        traits.random || traits.effect || needs_any(unsteady)) {
      unsteady.insert(node.outputs.begin(), node.outputs.end());
      continue;
    }
    part.body.nodes.push_back(node);
    if (!needs_any(from_sample)) continue;
    from_sample.insert(node.outputs.begin(), node.outputs.end());
    if (fn::name_of(node) != "read_file" || types[node.inputs.front()].shape.rank() > 0) continue;
    std::string name = name_for(node.outputs.front(), body);
    while (find_field(fields, name) >= 0) name += " file";
    fields.push_back({name, types[node.inputs.front()]});
    part.body.results.push_back(node.inputs.front());
  }
  if (fields.size() == input->size()) return nullptr;
  fn::remove_dead_code(part);
  return fn::compile_part(*whole, std::move(part), make_signature(std::move(fields)));
}

Column deferred_files(const Column& paths, int64_t rows, const fn::FileLocator& locate) {
  FileList list({});
  const Tensor files = Tensor::empty(DType::Bytes, {rows});
  for (int64_t row = 0; row < rows; ++row) {
    list.add(locate(text_of(values_of(paths, row)).identity()));
    files.values<BytesView>()[row] = list.contents(row);
  }
  files.keep_contents();
  return Column(files);
}

}  // namespace

FileFinder::FileFinder(const NodeSetup& samples, const NodeSetup& output) {
  for (const NodeSetup* each = &output.effective(); each != &samples.effective();
       each = &each->inputs.front()->effective()) {
    if (each->is(NodeRole::Map)) map_ = each->runs_python() ? nullptr : each;
    if (each->is(NodeRole::Batch)) map_ = nullptr;
  }
}

std::vector<Chunk> FileFinder::with_files(const Chunk& chunk) const {
  if (map_ == nullptr || chunk.empty() || chunk.failed()) return {chunk};
  struct Finding {
    std::shared_ptr<const Program> part;
    fn::FileLocator locate;
  };
  const auto finding = map_->state->get<Finding>(to_string(*chunk.signature), [&] {
    return std::make_shared<Finding>(
        Finding{finding_part(*map_, chunk.signature), fn::file_locator(function_options(*map_))});
  });
  const auto& [part, locate] = *finding;
  if (!part) return {chunk};
  std::vector<Chunk> chunks = part->run(chunk, {});
  for (Chunk& each : chunks) {
    for (size_t field = chunk.columns.size(); !each.failed() && field < each.columns.size(); ++field)
      each.columns[field] = deferred_files(each.columns[field], each.size, locate);
  }
  return chunks;
}

bool has_findable_files(const NodeSetup& map) {
  return finding_part(map, map.inputs.front()->effective().facts.signature) != nullptr;
}

}  // namespace headrace::inspect
