#include "runtime/host/launcher.h"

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

// Removes a leading number from the text and returns it, or returns -1 if there is none.
int64_t take_number(std::string_view& text) {
  int64_t number = -1;
  text.remove_prefix(std::from_chars(text.begin(), text.end(), number).ptr - text.begin());
  return number;
}

int64_t whole_number(const char* name) {
  std::string_view text = variable(name);
  const int64_t number = take_number(text);
  if (!text.empty() || number < 0) {
    fail_as("unknown-rank", "the environment's {} must be a whole number, not {}.", name,
            variable(name).empty() ? "unset" : variable(name));
  }
  return number;
}

// The shell of sbatch, salloc or `srun --pty` has the allocation's SLURM_NTASKS, though it is one process.
bool is_slurm_shell() {
  constexpr int64_t kFirstSpecialStep = 0xfffffff0;
  std::string_view step = variable("SLURM_STEP_ID");
  if (step.empty()) return !variable("SLURM_JOB_ID").empty();
  return take_number(step) >= kFirstSpecialStep || !variable("SLURM_PTY_PORT").empty();
}

// Lightning starts its processes with LOCAL_RANK and NODE_RANK in place of RANK.
bool is_lightning() { return variable("RANK").empty() && !variable("LOCAL_RANK").empty(); }

Rank rank_from(const char* index, const char* count) {
  if (variable(count) == "1" && variable(index).empty()) return {};
  const Rank rank{whole_number(index), whole_number(count)};
  if (rank.index >= rank.count)
    fail_as("unknown-rank", "the environment's {} is {}, but {} is only {}.", index, rank.index, count,
            rank.count);
  return rank;
}

// Slurm lists each machine's tasks, as in 4(x2),3.
int64_t slurm_tasks_here() {
  std::string_view machine = variable("SLURM_NODEID");
  int64_t before = take_number(machine);
  for (std::string_view list = variable("SLURM_STEP_TASKS_PER_NODE"); !list.empty();) {
    const int64_t tasks = take_number(list);
    const bool repeated = list.starts_with("(x");
    if (repeated) list.remove_prefix(2);
    before -= repeated ? take_number(list) : 1;
    if (before < 0) return tasks;
    const size_t comma = list.find(',');
    list = comma == std::string_view::npos ? "" : list.substr(comma + 1);
  }
  return 0;
}

}  // namespace

// A launcher started by another overrides it.
Rank rank_from_launcher() {
  if (!variable("WORLD_SIZE").empty()) {
    if (!is_lightning()) return rank_from("RANK", "WORLD_SIZE");
    if (variable("NODE_RANK").empty() || whole_number("NODE_RANK") == 0)
      return rank_from("LOCAL_RANK", "WORLD_SIZE");
    fail_as(
        "unknown-rank",
        "the environment's NODE_RANK is {}, but it has no RANK. Set that, or start torch.distributed first.",
        variable("NODE_RANK"));
  }
  if (!variable("OMPI_COMM_WORLD_SIZE").empty())
    return rank_from("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE");
  // srun sets PMI's variables too, also for a shell. An mpiexec within that shell sets its own count.
  const bool from_srun =
      is_slurm_shell() && variable("MPI_LOCALNRANKS").empty() && !variable("SLURM_STEP_ID").empty();
  if (!variable("PMI_SIZE").empty() && !from_srun) return rank_from("PMI_RANK", "PMI_SIZE");
  if (variable("SLURM_NTASKS").empty() || is_slurm_shell()) return {};
  return rank_from("SLURM_PROCID",
                   variable("SLURM_STEP_NUM_TASKS").empty() ? "SLURM_NTASKS" : "SLURM_STEP_NUM_TASKS");
}

int64_t local_ranks_from_launcher() {
  const bool one_machine = variable("MASTER_ADDR") == "127.0.0.1" || variable("MASTER_ADDR") == "localhost";
  for (const char* name : {"LOCAL_WORLD_SIZE", one_machine ? "WORLD_SIZE" : "", "OMPI_COMM_WORLD_LOCAL_SIZE",
                           "MPI_LOCALNRANKS"}) {
    std::string_view text = variable(name);
    if (const int64_t ranks = take_number(text); ranks > 0) return ranks;
  }
  const int64_t tasks = is_slurm_shell() ? 0 : slurm_tasks_here();
  return tasks > 1 ? tasks : 0;  // a lone task may start ranks of its own
}

}  // namespace headrace
