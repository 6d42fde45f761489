
#include "app/cli/checkpointing.h"
#include "app/cli/commands.h"
#include "app/cli/console.h"
#include "app/cli/loaded_file.h"
#include "core/count.h"
#include "core/json_writer.h"
#include "core/text.h"
#include "core/work.h"
#include "io/file.h"
#include "pipeline/file_variables.h"
#include "pipeline/upstream.h"
#include "plan/plan.h"
#include "stats/statistics.h"

namespace headrace::cli {
namespace {

using stats::FieldStatistics;
using stats::Moments;
using stats::Statistics;
using Row = std::vector<std::string>;

// With more channels than this, their figures appear only in the file.
constexpr size_t kMostChannelsShown = 4;

std::string figure(Moments::Real number) { return fmt::format("{:.6g}", static_cast<double>(number)); }

Row figures(std::string name, std::string type, int64_t count, int64_t missing, const Moments& of,
            DType dtype) {
  Row row{std::move(name), std::move(type), format_count(count), format_count(missing)};
  const auto bound = [&](Moments::Real number) {
    return is_float(dtype) ? figure(number) : std::to_string(static_cast<int64_t>(number));
  };
  if (of.count > 0)
    row.insert(row.end(), {figure(of.mean()), figure(of.deviation()), bound(of.least), bound(of.most)});
  row.resize(8);
  return row;
}

std::string distinct_values(const FieldStatistics& field) {
  if (field.vocabulary.unlisted.empty()) return format_count(std::ssize(field.vocabulary.counts));
  const std::optional<int64_t> estimate = field.distinct_estimate();
  return !estimate ? "many" : (field.vocabulary.sketch.is_exact() ? "" : "about ") + format_count(*estimate);
}

// `"WD" 87%, "New" 8%, ...`
std::string commonest_texts(const FieldStatistics& field) {
  constexpr size_t kMostShown = 4;
  constexpr size_t kLongestShown = 24;
  auto values = field.values();
  std::ranges::stable_sort(values, std::greater(), &FieldStatistics::Listed::count);
  Row shown;
  for (const auto& value : std::span(values).first(std::min(kMostShown, values.size()))) {
    const std::string start(value.text.substr(0, kLongestShown));
    shown.push_back(
        fmt::format("{} {}", json_string(start + (start == value.text ? "" : "...")),
                    format_percent(static_cast<double>(value.count) / static_cast<double>(field.texts))));
  }
  if (values.size() > shown.size()) shown.emplace_back("...");
  return join(shown, ", ");
}

std::string format_statistics(const Statistics& statistics) {
  std::vector<Row> rows{{"field", "type", "count", "missing", "mean", "std", "min", "max", "distinct"}};
  std::vector<Row> notes;
  for (const FieldStatistics& field : statistics.fields) {
    const auto& [name, type] = field.field;
    const Moments overall = field.overall();
    rows.push_back(figures(name, to_string(type), field.count(), field.missing(), overall, type.dtype));
    rows.back().push_back(distinct_values(field));
    if (field.channels.size() > 1 && field.channels.size() <= kMostChannelsShown) {
      for (const Moments& channel : field.channels) {
        rows.push_back(figures(fmt::format("  channel {}", &channel - field.channels.data()), "",
                               channel.count + channel.infinities, channel.nans, channel, type.dtype));
      }
    }
    if (overall.infinities > 0)
      notes.push_back({name, count_of(overall.infinities, "infinite value") + ", left out of the figures"});
    if (field.distinct_estimate()) {
      notes.push_back({name, "not listed: " + field.vocabulary.unlisted});
    } else if (field.texts > 0) {
      notes.push_back({name, commonest_texts(field)});
    }
    if (!field.is_text() && field.lengths.least < field.lengths.most) {
      notes.push_back(
          {name, fmt::format("lengths from {} to {}, and {} on average", figure(field.lengths.least),
                             figure(field.lengths.most), figure(field.lengths.mean()))});
    }
  }
  return format_table(rows, 2) + (notes.empty() ? "" : '\n' + format_table(notes, 2)) + '\n' +
         count_of(statistics.elements, "element") + '.';
}

void warn_of_distortions(const LoadedFile& file, const NodeSetup& output) {
  for (const NodeSetup* node : upstream_of(output)) {
    if (!node->parameters.has("pad_value")) continue;
    log_line(file.describe(
        {.message = fmt::format("its padding counts as data. To leave that out, give --node {}.",
                                node->inputs.front()->id),
         .kind = ProblemKind::Warning,
         .node = node->id,
         .code = "padding-counted"}));
  }
}

bool is_same_file(const std::filesystem::path& one, const std::filesystem::path& other) {
  const auto resolved = [](const std::filesystem::path& path) {
    std::error_code ignored;
    return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  return !resolved(one).empty() && resolved(one) == resolved(other);
}

// If the pipeline loads the very file that is being written, this moves the output to before the node that
// uses it. Otherwise the statistics would describe already normalised data. Returns false if the user has to
// choose a node.
bool stop_before_own_use(Arguments& arguments) {
  Document document;
  try {
    document = Document::load(arguments.file);
  } catch (const Error&) {
    return true;  // the run's own loading reports the error
  }
  for (const FileUse& use : files_behind_variables(document, arguments.check)) {
    if (!is_same_file(use.path, arguments.statistics)) continue;
    const bool may_choose = arguments.check.output.empty() && !use.input.empty();
    log_line(fmt::format("{} uses {}, so {}", use.user, arguments.statistics,
                         may_choose
                             ? fmt::format("these are the statistics of its input, {}.", use.input)
                             : "that cannot hold statistics of what follows. Give an earlier --node, or "
                               "another -o."));
    if (!may_choose) return false;
    arguments.check.output = use.input;
  }
  return true;
}

// A checkpoint holds only a position, so the sums so far lie beside it. Two files cannot change at once, so
// new sums wait under another name until their checkpoint is written.
std::string state_path(const std::string& checkpoint) { return checkpoint + ".stats"; }
std::string waiting_state_path(const std::string& checkpoint) { return checkpoint + ".stats.next"; }

void save_with_checkpoint(const Statistics& statistics, Checkpointing& checkpointing, const Run& run,
                          const std::string& checkpoint) {
  write_file_atomically(waiting_state_path(checkpoint), stats::save_state(statistics));
  checkpointing.save(run);
  std::filesystem::rename(waiting_state_path(checkpoint), state_path(checkpoint));
}

Statistics resumed_statistics(const std::string& checkpoint, int64_t elements) {
  if (elements == 0) return {};
  try {
    const std::string waiting = waiting_state_path(checkpoint);
    if (std::filesystem::exists(waiting) && stats::load_state(read_file(waiting).view()).elements == elements)
      std::filesystem::rename(waiting, state_path(checkpoint));
    Statistics statistics = stats::load_state(read_file(state_path(checkpoint)).view());
    if (statistics.elements != elements) fail("it is from another moment than the checkpoint.");
    return statistics;
  } catch (const Error& error) {
    fail("cannot resume the statistics in {}: {}", state_path(checkpoint), error.what());
  }
}

}  // namespace

ExitStatus stats_command(Arguments arguments, const std::stop_token& stop) {
  if (!stop_before_own_use(arguments)) return kInvalid;
  arguments.resumes_other_ranks = false;  // the sums so far are one rank's
  LoadedFile file = load_file(arguments, stop);
  if (file.status != kDone) return file.status;
  const NodeSetup& output = pass_over_consumer(file.pipeline);
  if (output.facts.count == kEndless && !arguments.run.limit) {
    log_line(file.describe(
        {.message = "its elements never end. Give --limit, or an earlier --node.", .node = output.id}));
    return kInvalid;
  }
  warn_of_distortions(file, output);
  check_writable(arguments.statistics, arguments.file);
  check_writable(arguments.checkpoint, arguments.file);
  Checkpointing checkpointing(arguments, file.pipeline, stop);
  if (checkpointing.status() != kDone) return checkpointing.status();
  Statistics statistics = resumed_statistics(arguments.resume, checkpointing.elements_before());

  const auto count = [&](const Chunk& chunk) {
    WorkContext work = current_work();
    if (!arguments.checkpoint.empty()) work.control = nullptr;  // half a chunk could not be resumed from
    const WorkScope scope(work);
    statistics.add(chunk);
  };
  Run run(std::move(file.pipeline), checkpointing.run_options());
  const RunOutcome outcome = showing_progress(*run.profile(), [&] { return run.execute(count, stop); });
  if (!arguments.checkpoint.empty())
    save_with_checkpoint(statistics, checkpointing, run, arguments.checkpoint);

  // An incomplete run writes nothing, because partial figures would be mistaken for those of all the data.
  if (const ExitStatus status = conclude(file, run.profile()->report(), outcome); status != kDone)
    return status;
  if (statistics.elements == 0) fail("{} gave no elements, so there is nothing to describe.", output.id);
  if (!arguments.statistics.empty()) write_to(arguments.statistics, stats::to_json(statistics));
  if (arguments.statistics == "-") {
    log_line(format_statistics(statistics));
  } else {
    write_output(format_statistics(statistics) + '\n');
  }
  return kDone;
}

}  // namespace headrace::cli
