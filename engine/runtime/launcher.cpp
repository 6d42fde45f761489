#include "runtime/launcher.h"

#include <charconv>
#include <cstdlib>
#include <string_view>

#include "core/error.h"

namespace headrace {
namespace {

std::string_view variable(const char* name) {
  const char* text = std::getenv(name);
  return text != nullptr ? text : "";
}

int64_t whole_number(const char* name) {
  const std::string_view text = variable(name);
  int64_t number = -1;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  if (parsed.ptr != text.data() + text.size() || number < 0)
    fail("the environment's {} must be a whole number, not {}.", name, text.empty() ? "unset" : text);
  return number;
}

}  // namespace

Rank rank_from_launcher() {
  // A launcher started by another overrides it.
  static constexpr std::pair<const char*, const char*> kLaunchers[]{
      {"RANK", "WORLD_SIZE"},
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
      {"SLURM_PROCID", "SLURM_NTASKS"}};
  for (const auto& [index, count] : kLaunchers) {
    if (variable(count).empty()) continue;
    // The shell of sbatch or salloc has the allocation's SLURM_NTASKS, though it is one process and no step.
    if (std::string_view(count) == "SLURM_NTASKS" && !variable("SLURM_JOB_ID").empty() &&
        variable("SLURM_STEP_ID").empty())
      break;
    if (variable(count) == "1" && variable(index).empty()) break;
    const Rank rank{whole_number(index), whole_number(count)};
    if (rank.index >= rank.count)
      fail("the environment's {} is {}, but {} is only {}.", index, rank.index, count, rank.count);
    return rank;
  }
  return {};
}

}  // namespace headrace
