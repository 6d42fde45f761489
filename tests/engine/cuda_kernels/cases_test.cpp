#include <algorithm>

#include "core/text.h"
#include "cuda/load/compiler.h"
#include "tests/engine/cuda_kernels/host_run.h"
#include "tests/support/kernel_cases/kernel_cases.h"
#include "tests/support/suite.h"

using namespace headrace;
using namespace headrace::testing;

class CasesTest : public QObject {
  Q_OBJECT

  std::vector<KernelCase> cases_;
  std::vector<cuda::GpuPlan> plans_;
  std::optional<HostModule> module_;

  void add_rows() const {
    QTest::addColumn<size_t>("number");
    for (size_t number = 0; number < cases_.size(); ++number)
      QTest::newRow(cases_[number].name.c_str()) << number;
  }

 private slots:
  void initTestCase() {
    const int programs = qEnvironmentVariableIntValue("HEADRACE_PROGRAMS");
    cases_ = programs > 0 ? kernel_cases(programs) : kernel_cases();
    std::string errors;
    for (const KernelCase& each : cases_) {
      const std::string error = error_of([&] { plans_.push_back(plan_of(each.source, each.input)); });
      if (!error.empty()) errors += fmt::format("{}: {}\n", each.name, error);
    }
    QVERIFY2(errors.empty(), errors.c_str());
  }

  void steps_run_where_the_case_says_data() const { add_rows(); }
  void steps_run_where_the_case_says() {
    QFETCH(size_t, number);
    std::vector<std::string> steps;
    for (const cuda::Placement& placement : plans_[number].placements()) {
      QCOMPARE(placement.reason.empty(), placement.place == cuda::Placement::Place::Gpu);
      if (placement.place == cuda::Placement::Place::Cpu) steps.push_back(placement.step);
    }
    if (cases_[number].cpu_steps == "?") return;
    QCOMPARE(join(steps, " ").c_str(), cases_[number].cpu_steps.c_str());
    QVERIFY(plans_[number].has_kernels());
  }

  void kernels_give_the_cpus_results_data() const { add_rows(); }
  void kernels_give_the_cpus_results() {
    QFETCH(size_t, number);
    if (!module_) module_.emplace(joined_source(plans_), true);
    const KernelCase& each = cases_[number];
    const cuda::GpuPlan& plan = plans_[number];
    const std::vector<Chunk> expected = plan.program().run(each.input, kCall);
    int64_t sound = 0;
    for (const Chunk& chunk : expected) sound += chunk.failed() ? 0 : chunk.size;

    const auto all = [](std::string_view /*file*/) { return true; };
    std::vector<HostWay> ways{{}, {.piece_size = 2, .backwards = true, .offer = {all}}};
    if (each.source.find("decode_image") != std::string::npos) ways.push_back({.offer = {all, true}});
    for (const HostWay& way : ways) {
      const HostOutcome outcome = run_on_host(*module_, number, plan, each.input, way);
      const std::string difference = difference_between(expected, outcome.results, each.tolerance);
      QVERIFY2(difference.empty(), (difference + "\n" + each.source).c_str());
      // The CPU is right by definition, so it must not be what gave the results.
      if (each.cpu_steps == "?") continue;
      QVERIFY(sound > 0);
      QCOMPARE(outcome.computed, sound - (each.name.ends_with("finished on the CPU") ? 1 : 0));
      if (each.name == "the usual training recipe") QCOMPARE(outcome.jpegs, way.offer.accepts ? 3 : 0);
    }
  }

  void kernels_compile_to_cubins_data() {
    QTest::addColumn<int>("architecture");
    QTest::addColumn<int>("driver");
    // With an older driver the older NVRTC is chosen, where there are two.
    QTest::newRow("sm_80") << 80 << 12;
    QTest::newRow("sm_90") << 90 << 13;
  }
  void kernels_compile_to_cubins() {
    QFETCH(int, architecture);
    QFETCH(int, driver);
    std::string cubin;
    const std::string error = error_of([&] {
      cubin = cuda::Compiler::find(architecture, driver).compile(joined_source(plans_), architecture);
    });
    QVERIFY2(error.empty(), error.c_str());
    QVERIFY(cubin.starts_with("\177ELF"));
    for (size_t number = 0; number < plans_.size(); ++number) {
      for (const std::string& name : plans_[number].kernel_names())
        QVERIFY2(cubin.find(fmt::format(".text.{}_{}", name, number)) != std::string::npos, name.c_str());
    }
  }
};

HEADRACE_SUITE(CasesTest);
#include "cases_test.moc"
