#include "tests/fuzz/targets/target.h"

#include <unistd.h>

#include <fstream>

#include "nodes/catalogue.h"
#include "runtime/scheduling/control.h"

namespace headrace::fuzz {
namespace {

constexpr double kSecondsForAnInput = 1;

std::stop_token current_deadline;

const std::filesystem::path& scratch_folder() {
  static const struct Folder {
    Folder() { std::filesystem::create_directory(path); }
    ~Folder() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
    std::filesystem::path path =
        std::filesystem::temp_directory_path() / fmt::format("headrace-fuzz-{}", getpid());
  } folder;
  return folder.path;
}

}  // namespace

const std::vector<Target>& targets() {
  static const std::vector<Target> all = [] {
    std::vector<Target> found{function_target(), pipeline_target(), parquet_indices_target()};
    for (const auto& group : {image_targets(), media_targets(), source_targets(), stored_targets()})
      found.insert(found.end(), group.begin(), group.end());
    return found;
  }();
  return all;
}

bool try_input(const Target& target, std::string_view input) {
  const Deadline limit(kSecondsForAnInput, {});
  current_deadline = limit.token();
  const struct Forget {
    ~Forget() { current_deadline = {}; }
  } afterwards;
  StopControl control(current_deadline);
  const WorkScope scope({&control});
  try {
    target.feed(input);
    return true;
  } catch (const Error&) {
    return false;
  } catch (const Cancelled&) {
    return true;
  }
}

void promise(bool kept, const std::string& what) {
  if (!kept) throw std::logic_error(what);
}

std::filesystem::path scratch_file(const std::string& name, std::string_view contents) {
  std::filesystem::path path = scratch_folder() / name;
  std::filesystem::remove(path);
  std::ofstream(path, std::ios::binary) << contents;
  return path;
}

CheckedPipeline checked(const std::string& nodes) {
  const Document document = Document::parse("headrace: 1\nnodes:\n" + nodes, scratch_folder() / "fuzz.yaml");
  CheckedPipeline pipeline = check_document(document, builtin_catalogue(), {.threads = 1}, deadline());
  for (const Problem& problem : pipeline.problems) {
    if (problem.kind != ProblemKind::Warning) throw Error(problem);
  }
  return pipeline;
}

const std::stop_token& deadline() { return current_deadline; }

}  // namespace headrace::fuzz
