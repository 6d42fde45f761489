#include <algorithm>

#include "core/text.h"
#include "cuda/codegen/gpu_batch.h"
#include "function/reference.h"
#include "tests/support/kernel_cases/kernel_cases.h"
#include "tests/support/suite.h"

using namespace headrace;
using namespace headrace::testing;

class SplitTest : public QObject {
  Q_OBJECT

  const std::vector<KernelCase> cases_ = kernel_cases(0);

  const KernelCase& named(std::string_view name) const {
    return *std::find_if(cases_.begin(), cases_.end(),
                         [&](const KernelCase& each) { return each.name == name; });
  }

  cuda::GpuPlan plan_named(std::string_view name, const FunctionOptions& options = {}) const {
    return plan_of(named(name).source, named(name).input, options);
  }

  static std::string reasons_of(const cuda::GpuPlan& plan) {
    std::string text;
    for (const cuda::Placement& each : plan.placements())
      text += fmt::format("{}: {}\n", each.step, each.reason);
    return text;
  }

  // Elements of i, x (int64[2,3,4]), g and name.
  const Chunk& numbers() const { return named("shapes").input; }

 private slots:
  void steps_run_where_each_case_says() {
    for (const KernelCase& each : cases_) {
      const cuda::GpuPlan plan = plan_of(each.source, each.input);
      std::vector<std::string> steps;
      for (const cuda::Placement& placement : plan.placements()) {
        QCOMPARE(placement.reason.empty(), placement.place == cuda::Placement::Place::Gpu);
        if (placement.place == cuda::Placement::Place::Cpu) steps.push_back(placement.step);
      }
      QVERIFY2(plan.has_kernels() && join(steps, " ") == each.cpu_steps,
               (each.name + "\n" + reasons_of(plan)).c_str());
    }
  }

  void every_builtin_has_kernels_or_is_listed_as_having_none() {
    std::string calls;
    for (const bool on_gpu : {true, false}) {
      for (KernelCase& each : builtin_cases(on_gpu)) {
        if (const size_t here = each.source.find("HERE"); here != std::string::npos)
          each.source.replace(here, 4, HEADRACE_SOURCE_DIR "/tests/support/kernel_cases");
        calls += ' ' + each.name;
        const cuda::GpuPlan plan = plan_of(each.source, each.input);
        // The CPU checks its own values and plans each warp, even for a built-in that has kernels.
        const auto needs_cpu = [](const cuda::Placement& step) {
          return step.place == cuda::Placement::Place::Cpu && step.step != "require" &&
                 !step.reason.ends_with("needs it on the CPU") && !step.reason.starts_with("it decides");
        };
        const bool lowered = plan.has_kernels() && std::ranges::none_of(plan.placements(), needs_cpu);
        QVERIFY2(lowered == on_gpu, (each.name + "\n" + reasons_of(plan)).c_str());
      }
    }
    for (const BuiltinEntry& builtin : builtin_reference()) {
      QVERIFY2(calls.find(' ' + builtin.name + '(') != std::string::npos,
               ("tests/support/kernel_cases/builtins.txt needs a call of " + builtin.name).c_str());
    }
  }

  void each_step_on_the_cpu_says_why() {
    VERIFY_CONTAINS(reasons_of(plan_named("text stays on the CPU")), "hash_bucket: it works on bytes");
    VERIFY_CONTAINS(reasons_of(plan_named("jitter before a resize")),
                    "decode_image: it decodes a whole image");
    VERIFY_CONTAINS(reasons_of(plan_named("sizes from the data")),
                    "subtract: it decides a size or a setting for index on line 1");
    VERIFY_CONTAINS(reasons_of(plan_named("a mask stays on the CPU")),
                    "less: true_positions on line 1 needs it");
    VERIFY_CONTAINS(reasons_of(plan_named("an effect keeps what may fail before it")),
                    "require: an element that fails here must not reach count on line 3");
    VERIFY_CONTAINS(reasons_of(plan_named("a loop over large values stays on the CPU")),
                    "more than 1,024 values");
  }

  void a_recipe_is_one_launch_with_nothing_to_read_back() {
    for (const char* name : {"the usual training recipe", "the usual validation recipe, with channels first",
                             "small images in one launch", "a chain of products in one launch"}) {
      const cuda::GpuPlan plan = plan_named(name);
      const cuda::GpuBatch batch(plan, plan.prepare(named(name).input, {}));
      QCOMPARE(batch.launches({.outputs = {0}}).size(), 1);
      QVERIFY(!batch.has_flags());
    }
    QVERIFY(plan_named("the usual training recipe").on_device(0));
    QVERIFY(!plan_named("the usual training recipe").on_device(1));
  }

  void only_the_pixels_that_are_read_cross() {
    const Chunk files = named("a draft").input.slice(1, 1);
    const cuda::GpuPlan plan = plan_of("lambda file: center_crop(decode_image(file), 10) / 255", files);
    const size_t bytes = cuda::GpuBatch(plan, plan.prepare(files, {})).upload_bytes();
    QVERIFY(bytes >= 300 && bytes < 500);
  }

  void a_resize_to_almost_nothing_is_left_to_the_cpu() {
    const Tensor image = Tensor::empty(DType::UInt8, {1, 1100, 1000});
    std::fill_n(image.data(), image.byte_size(), std::byte{9});
    const Chunk input{
        .signature = make_signature({{"x", image.row(0).type()}}), .size = 1, .columns = {Column(image)}};
    QVERIFY(plan_of("lambda x: resize(x, [8, 8])", input).prepare(input, {}).at(0).staged);
    const cuda::Piece piece = plan_of("lambda x: resize(x, [1, 1])", input).prepare(input, {}).at(0);
    QVERIFY(!piece.staged);
    QCOMPARE(piece.finished.columns[0].row(0).values<uint8_t>()[0], 9);
  }

  void a_long_function_is_cut_into_kernels_that_compile_quickly() {
    const std::string line = "  m = m @ m\n";
    const cuda::GpuPlan plan =
        plan_of(fmt::format("def f(x):\n  m = x[0, :, :3]\n{}  return m", join(std::vector(200, line), "")),
                numbers());
    QCOMPARE(plan.kernel_names().size(), 2);
    QVERIFY(plan.kernel_source().find("lanes = 256") != std::string::npos);
  }

  void scratch_memory_is_reused() {
    const cuda::GpuPlan plan = plan_named("scratch memory is reused");
    const cuda::GpuBatch batch(plan, plan.prepare(named("scratch memory is reused").input, {}));
    QVERIFY(plan.kernel_names().size() > 3);
    QVERIFY(batch.work_bytes() < 3 * batch.upload_bytes() + 64);
  }

  void what_no_kernel_can_do_runs_on_the_cpu() {
    const auto check = [&](const std::string& source, const char* reason,
                           const FunctionOptions& options = {}) {
      const cuda::GpuPlan plan = plan_of(source, numbers(), options);
      QVERIFY2(!plan.has_kernels(), reason);
      VERIFY_CONTAINS(reasons_of(plan), reason);
      const cuda::GpuBatch batch(plan, plan.prepare(numbers(), {}));
      QCOMPARE(batch.rows(), 0);
      QCOMPARE(difference_between(plan.program().run(numbers(), {}), batch.results({}, {}), 0), "");
    };
    check("lambda x: x + 1", "--eager", {.eager = true});
    check("lambda i: f'{8 // (i - 1)}'", "it works on bytes");
    check("lambda x, i: x[0, 0] if i > 1 else x[0, 0, :2]", "different sizes");
    check("lambda x: max(x[:0])", "no values to choose from");
    check("lambda x: map_fn(lambda plane: random_flip(plane), x)", "planned on the CPU");
    check(fmt::format("def f(i):\n{}\n  return i", join(std::vector<std::string>(2001, "  i = i * i"), "\n")),
          "more than 2,000 steps");
  }

  void a_row_that_is_redone_has_its_effects_once() {
    struct Counter : Effects {
      void print(std::string_view /*line*/) override {}
      void count(std::string_view /*name*/, int64_t amount) override { total += amount; }
      int64_t total = 0;
    };
    const auto counter = std::make_shared<Counter>();
    const cuda::GpuPlan plan =
        plan_of("def f(i):\n  count('seen')\n  return 8 // (i * 2 - 4)", numbers(), {.effects = counter});
    const cuda::GpuBatch batch(plan, plan.prepare(numbers(), {}));
    const Tensor output = Tensor::empty(DType::Int64, {5});
    const std::vector<Chunk> results = batch.results({&output, 1}, std::array<uint8_t, 5>{0, 0, 1, 0, 0});
    QCOMPARE(results.size(), 3);
    VERIFY_CONTAINS(results[1].error->message, "record 2: integer division by zero");
    QCOMPARE(counter->total, 5);
  }
};

HEADRACE_SUITE(SplitTest);
#include "split_test.moc"
