#include "ui/inspector/statistics_task.h"

#include <QFileInfo>
#include <QLabel>
#include <QProgressDialog>
#include <algorithm>
#include <chrono>

#include "io/access_observer.h"
#include "io/file.h"
#include "pipeline/document/references.h"
#include "pipeline/running/dry_run.h"
#include "pipeline/setup.h"
#include "pipeline/variable_uses.h"
#include "stats/statistics.h"
#include "ui/document/design.h"
#include "ui/jobs/background_task.h"
#include "ui/jobs/checker.h"
#include "ui/parameters/check_results.h"
#include "ui/samples/sampling.h"
#include "ui/style/text.h"

namespace headrace::ui {
namespace {

constexpr int kSteps = 1000;
constexpr int kPatienceMs = 300;
constexpr std::chrono::milliseconds kBetweenReports(kProgressMs);

using Progress = std::function<void(int64_t done, std::optional<int64_t> all)>;

std::string file_to_write(const Document& document, const std::string& variable, const NodeSetup& node) {
  const Value* written = file_of(find_variable(document, variable));
  if (!written) fail("{} is not read from a file.", variable);
  const std::string path = resolve_path(
      document.directory(), node.parameters.variables().substitute_paths(*written, false).value.text);
  if (is_remote(path)) fail("{} is remote. Name a local file.", without_credentials(path));
  if (std::filesystem::exists(path) &&
      read_file_up_to(path, kMaxYamlBytes).view().find("\"headrace_stats\"") == std::string_view::npos)
    fail("{} holds something other than statistics, so it was left alone. Name another file.", path);
  return path;
}

void write_statistics(const Viewpoint& view, const std::string& variable, const Progress& progress,
                      const std::stop_token& stop) {
  const CheckedPipeline checked = check_up_to(view, stop);
  const NodeSetup& node = *checked.find(checked.output)->setup;
  const std::optional<int64_t> count = node.facts.count;
  if (count == kEndless) fail("{}'s elements never end. Choose a node before the repeat.", view.node);
  const std::string path = file_to_write(view.document, variable, node);

  stats::Statistics statistics;
  auto reported = std::chrono::steady_clock::now();
  const auto add = [&](const Chunk& chunk) {
    statistics.add(chunk);
    if (std::chrono::steady_clock::now() < reported + kBetweenReports) return false;
    reported = std::chrono::steady_clock::now();
    progress(statistics.elements, count);
    return false;
  };
  DryRun(node, {.parallel = true, .seed = checked.seed}).read(add, stop);
  if (statistics.elements == 0) fail("{} gave no elements, so there is nothing to describe.", view.node);
  write_file_atomically(path, stats::to_json(statistics));
}

class StatisticsTask : public QProgressDialog {
 public:
  StatisticsTask(Design& design, const Viewpoint& view, const std::string& variable, QWidget* window,
                 std::function<void()> succeeded)
      : QProgressDialog(window), succeeded_(std::move(succeeded)), reading_("Reading " + qstring(view.node)) {
    setWindowTitle("Statistics");
    setLabel(make_label(reading_ + "…"));
    setRange(0, 0);
    setMinimumDuration(kPatienceMs);
    setValue(0);
    setAutoReset(false);
    connect(this, &QProgressDialog::canceled, this, &StatisticsTask::end);
    connect(this, &QProgressDialog::rejected, this, &StatisticsTask::end);
    connect(&design, &Design::replaced, this, &StatisticsTask::end);
    task_.start([this, view, variable](const std::stop_token& stop, const BackgroundTask::Reply& reply) {
      const Progress progress = [&](int64_t done, std::optional<int64_t> all) {
        reply([this, done, all] { show_progress(done, all); });
      };
      const QString failure = failure_of([&] { write_statistics(view, variable, progress, stop); }).text;
      reply([this, failure] { conclude(failure); });
    });
  }

 private:
  void show_progress(int64_t done, std::optional<int64_t> all) {
    setLabelText(reading_ + ": " + count_text(done));
    if (all.value_or(0) == 0) return;
    setMaximum(kSteps);
    setValue(static_cast<int>(kSteps * done / all.value_or(1)));
  }

  void conclude(const QString& failure) {
    end();
    if (failure.isEmpty()) return succeeded_();
    show_error(parentWidget(), "The statistics could not be computed.", failure);
  }

  void end() {
    task_.abandon();
    cancel();
    deleteLater();
  }

  std::function<void()> succeeded_;
  QString reading_;
  DetachedTask task_;
};

}  // namespace

std::string node_described_by(const Document& document, const std::string& variable) {
  for (const VariableUse& use : uses_of(document, variable)) {
    const Value* input = document.parameter(use.node, "input");
    if (input && document.node(input->text)) return input->text;
  }
  return {};
}

void compute_statistics(Design& design, const std::string& node, const std::string& variable,
                        QWidget* window) {
  design.finish_typing();
  new StatisticsTask(design, {design, node}, variable, window, [&design] { emit design.meaning_changed(); });
}

void add_statistics(Design& design, const std::string& node, QWidget* window) {
  design.finish_typing();
  const std::string name = unused_variable_name(design.document(), "stats");
  // Another pipeline in the folder may already have a statistics file.
  std::string file = name + ".json";
  for (int number = 2; QFileInfo::exists(qstring((design.document().directory() / file).string())); ++number)
    file = fmt::format("{}-{}.json", name, number);
  const Value value = loaded_from(Value::scalar(file));
  Viewpoint view(design, node);
  set_variable(view.document, name, value);
  new StatisticsTask(design, view, name, window, [&design, value] {
    design.edit("add statistics", [&value](Document& document) {
      set_variable(document, unused_variable_name(document, "stats"), value);
    });
  });
}

StatisticsOffer::StatisticsOffer(Design& design, const Checker& checker, std::string user)
    : user_(std::move(user)) {
  setObjectName("compute statistics");
  setProperty("role", "primary");
  setMinimumWidth(1);
  hide();
  connect(this, &QPushButton::clicked, this,
          [this, &design] { compute_statistics(design, node_, variable_, window()); });
  connect(&checker, &Checker::changed, this, [this, &design, &checker] { follow_check(design, checker); });
  QMetaObject::invokeMethod(
      this, [this, &design, &checker] { follow_check(design, checker); }, Qt::QueuedConnection);
}

void StatisticsOffer::follow_check(const Design& design, const Checker& checker) {
  const Document& document = design.document();
  for (const Problem& problem : problems_of(checker, {})) {
    variable_ = problem.variable;
    if (!file_of(find_variable(document, variable_)) || needs_network(problem)) continue;
    if (!user_.empty() && std::ranges::count(uses_of(document, variable_), user_, &VariableUse::node) == 0)
      continue;
    node_ = node_described_by(document, variable_);
    if (node_.empty()) continue;
    setText("Compute statistics of " + menu_text(qstring(node_)));
    setToolTip(plain_tooltip(qstring(
        fmt::format("Reads all of {} once, and writes the file of the variable {}, as headrace stats does.",
                    node_, variable_))));
    return show();
  }
  hide();
}

}  // namespace headrace::ui
