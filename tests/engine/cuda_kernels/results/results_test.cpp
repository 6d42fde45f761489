#include "tests/engine/cuda_kernels/results/host_run.h"
#include "tests/support/kernel_cases/kernel_cases.h"
#include "tests/support/suite.h"

using namespace headrace;
using namespace headrace::testing;

class ResultsTest : public QObject {
  Q_OBJECT

  std::vector<KernelCase> cases_;
  std::vector<cuda::GpuPlan> plans_;
  std::optional<HostModule> module_;

 private slots:
  void initTestCase() {
    const int programs = qEnvironmentVariableIntValue("HEADRACE_PROGRAMS");
    cases_ = programs > 0 ? kernel_cases(programs) : kernel_cases();
    std::ranges::move(builtin_cases(true), std::back_inserter(cases_));
    const std::string error = error_of([&] {
      plans_ = plans_of(cases_);
      module_.emplace(joined_source(plans_), true);
    });
    QVERIFY2(error.empty(), error.c_str());
  }

  void kernels_give_the_cpus_results_data() const {
    QTest::addColumn<size_t>("number");
    for (size_t number = 0; number < cases_.size(); ++number)
      QTest::newRow(cases_[number].name.c_str()) << number;
  }
  void kernels_give_the_cpus_results() {
    QFETCH(size_t, number);
    const KernelCase& each = cases_[number];
    const cuda::GpuPlan& plan = plans_[number];
    const std::vector<Chunk> expected = plan.program().run(each.input, kCall);
    int64_t sound = 0;
    for (const Chunk& chunk : expected) sound += chunk.failed() ? 0 : chunk.size;

    const auto all = [](std::string_view /*file*/, const cuda::JpegRegion&) { return true; };
    std::vector<HostWay> ways{{}, {.piece_size = 2, .backwards = true, .offer = {all}}};
    if (each.source.find("decode_image") != std::string::npos) ways.push_back({.offer = {all, true}});
    for (const HostWay& way : ways) {
      const HostOutcome outcome = run_on_host(*module_, number, plan, each.input, way);
      const std::string difference = difference_between(expected, outcome.results, each.tolerance);
      QVERIFY2(difference.empty(), (difference + "\n" + each.source).c_str());
      if (each.cpu_steps == "?") continue;
      // The CPU is right by definition, so it must not be what gave the results.
      QVERIFY(sound > 0);
      QCOMPARE(outcome.computed, sound - (each.name.ends_with("finished on the CPU") ? 1 : 0));
      if (each.name == "the usual training recipe") QCOMPARE(outcome.jpegs, way.offer.accepts ? 3 : 0);
    }
  }

  void the_grid_refuses_what_a_gpu_would() {
    const HostModule module(R"(
        extern "C" __global__ void early() { if (threadIdx.x == 3) return; __syncthreads(); }
        extern "C" __global__ void apart() { if (threadIdx.x == 3) { __syncthreads(); }
                                             else { __syncthreads(); } }
        extern "C" __global__ void racing(unsigned* last) { *last = blockIdx.x * 8 + threadIdx.x; })");
    VERIFY_CONTAINS(error_of([&] { module.launch("early", 1, 8, nullptr); }), "reach a barrier");
    VERIFY_CONTAINS(error_of([&] { module.launch("apart", 1, 8, nullptr); }), "reach a barrier");
    VERIFY_CONTAINS(error_of([&] { module.launch("early", 0, 8, nullptr); }), "no GPU would launch");
    unsigned last = 1;
    const auto address = reinterpret_cast<uint64_t>(&last);
    module.launch("racing", 2, 8, &address);
    QCOMPARE(last, 15);
    module.launch("racing", 2, 8, &address, true);
    QCOMPARE(last, 0);
  }
};

HEADRACE_SUITE(ResultsTest);
#include "results_test.moc"
