#include <thread>

#include "app/cli/console.h"
#include "app/cli/loaded_file.h"
#include "core/text.h"
#include "inspect/inspection.h"

namespace headrace::cli {
namespace {

std::string status_of(const inspect::CensusProgress& progress) {
  const int64_t expected = progress.expected;
  return fmt::format("Read {}{}", format_count(progress.samples),
                     expected > 0 ? " of " + format_count(expected) : "");
}

}  // namespace

ExitStatus inspect_command(Arguments arguments, const std::string& against, const std::string& label,
                           const std::stop_token& stop) {
  arguments.check.given_rank = Rank();
  const auto output_of = [](const LoadedFile& file) {
    return file.pipeline.find(file.pipeline.output)->setup.get();
  };
  const LoadedFile file = load_file(arguments, stop);
  if (file.status != kDone) return file.status;
  inspect::InspectionRequest request{.node = output_of(file), .seed = file.pipeline.seed, .label = label};
  std::optional<LoadedFile> other;
  if (!against.empty()) {
    arguments.check.output = against;
    if (other.emplace(load_file(arguments, stop)).status != kDone) return other->status;
    request.against = output_of(*other);
  }

  inspect::CensusProgress progress;
  inspect::Inspection inspection;
  try {
    const std::jthread shower = showing_status([&] { return status_of(progress); });
    inspection = inspect::inspect(request, progress, stop);
  } catch (const Error& error) {
    log_line(file.describe(error.problem));
    return status_for(error.problem);
  }
  write_output(arguments.format == Format::Json ? to_json(inspection) : printable(to_text(inspection)));
  return stop.stop_requested() ? kInterrupted : kDone;
}

}  // namespace headrace::cli
