#include <algorithm>
#include <random>
#include <thread>

#include "core/work.h"
#include "cuda/device/gpu.h"
#include "nodes/catalogue.h"
#include "profile/trace_export.h"
#include "tests/engine/cuda/suites/harness.h"

using namespace headrace;
using namespace headrace::testing;
using cuda_double::Order;
using cuda_double::record;

namespace {

// Functions are few, as each takes the stand-in a second to compile.
constexpr std::string_view kNoisy =
    "lambda value: {\"x\": float32(value) * 2 + random_uniform(shape=[3]), \"value\": value}";
constexpr std::string_view kFailsInAKernel = "lambda value: (arange(3) + 100) // (arange(3) * 7 + value % 7)";

std::string numbers(int64_t count, std::string_view function, std::string_view parameters = {}) {
  return fmt::format(
      " a: {{type: range, start: 1, stop: {}}}\n b: {{type: map, input: a, device: DEVICE, {} fn: '{}'}}\n",
      count + 1, parameters, function);
}

std::string batched(std::string_view input, int size) {
  return fmt::format(
      " batches: {{type: batch, input: {}, batch_size: {}}}\n ahead: {{type: prefetch, input: batches}}\n",
      input, size);
}

CheckedPipeline checked(std::string nodes, const CheckOptions& options = {}) {
  for (size_t at = 0; (at = nodes.find("DEVICE")) != std::string::npos;) nodes.replace(at, 6, "cuda");
  return check_document(Document::parse("headrace: 1\nnodes:\n" + nodes, "p.yaml"), builtin_catalogue(),
                        options);
}

const Lane* find_lane(const Timeline& timeline, std::string_view title) {
  const auto found = std::ranges::find(timeline.lanes, title, &Lane::gpu);
  return found == timeline.lanes.end() ? nullptr : &*found;
}

}  // namespace

class PipelinesTest : public OnDouble {
  Q_OBJECT

 private slots:
  void initTestCase() { write_photos(photos_, 23); }

  void photos_match_the_cpu_in_every_order_and_mode() {
    for (const Order order : {Order::Lazy, Order::Shuffled}) {
      for (const bool optimize : {true, false}) {
        for (const std::string_view calls : {"", "num_parallel_calls: 1,"}) {
          reset({.order = order});
          verify_same(augmented_photos(photos_, calls) + batched("augment", 5),
                      {.run = {.epochs = 2}, .optimize = optimize});
          QVERIFY(record().launches > 0);
        }
      }
    }
  }

  void a_plain_run_launches_whole_batches_and_copies_nothing_else() {
    const auto run_with = [&](int batch_size) {
      reset({.order = Order::Lazy});
      QCOMPARE(Run(checked(augmented_photos(photos_) + batched("augment", batch_size))).execute().status,
               RunOutcome::Status::Done);
    };
    run_with(23);
    const int kernels = record().launches;
    run_with(5);
    QVERIFY(kernels > 0 && record().launches <= 5 * kernels);  // one launch may make several
    QCOMPARE(record().downloads, 0);
    QCOMPARE(record().device_copies, 0);
    QCOMPARE(record().upload_streams.size(), 1U);
    QCOMPARE(record().kernel_streams.size(), 1U);
    QVERIFY(record().upload_streams != record().kernel_streams);
  }

  void a_bad_file_stops_the_run_or_is_skipped() {
    const Scratch folder;
    write_photos(folder, 14);
    folder.write("0/003.jpg", "not a picture");
    folder.write("1/008.jpg", folder.read("1/007.jpg").substr(0, 700));
    verify_same(augmented_photos(folder) + batched("augment", 2));
    reset();
    verify_same(augmented_photos(folder, "on_error: skip,") + batched("augment", 4));
  }

  void a_row_that_fails_in_a_kernel_gives_the_cpus_error() {
    verify_same(numbers(30, kFailsInAKernel));
    verify_same(numbers(30, kFailsInAKernel) + " c: {type: take, input: b, count: 6}");
    verify_same(numbers(300, kFailsInAKernel, "on_error: skip,") + batched("b", 4));
    QVERIFY(record().launches > 0);
  }

  void eager_mode_computes_on_the_cpu_and_delivers_on_the_gpu() {
    Run run(checked(numbers(10, kNoisy) + batched("b", 4), {.eager = true}),
            {.sink_takes_gpu_elements = true});
    int on_gpu = 0;
    run.execute(
        [&](const Chunk& chunk) { on_gpu += cuda::is_on_gpu(chunk.columns[0].row(0)) ? chunk.size : 0; });
    QCOMPARE(on_gpu, 3);
    QCOMPARE(record().launches, 0);
  }

  void prefetch_moves_ragged_empty_and_text_fields() {
    verify_same(
        " a: {type: values, fields: {x: [[1], [], [2, 3]], y: [a, b, c], z: [true, false, true]}}\n b: "
        "{type: prefetch, input: a, device: DEVICE}");
  }

  void random_pipelines_match_the_cpu() {
    const std::vector<std::string> stages{"type: prefetch, device: DEVICE",
                                          "type: prefetch, buffer_size: 3",
                                          "type: shuffle, buffer_size: 7",
                                          "type: take, count: 37",
                                          "type: repeat, count: 2",
                                          "type: cache, accept: [frozen-randomness]",
                                          "type: map, fn: 'lambda value: value + 1'",
                                          "type: map, device: DEVICE, fn: 'lambda **all: {**all}'"};
    for (unsigned seed = 0; seed < 24 && !QTest::currentTestFailed(); ++seed) {
      std::mt19937 dice(seed);
      std::string nodes = numbers(1 + dice() % 40, kNoisy, dice() % 3 == 0 ? "num_parallel_calls: 1," : "");
      std::string last = "b";
      const unsigned batch_at = dice() % 5;
      for (unsigned index = 0; index < 4; ++index) {
        const std::string stage = index == batch_at
                                      ? fmt::format("type: batch, batch_size: {}", 1 + dice() % 9)
                                      : stages[dice() % stages.size()];
        nodes += fmt::format(" n{}: {{input: {}, {}}}\n", index, last, stage);
        last = fmt::format("n{}", index);
      }
      reset({.order = dice() % 2 == 0 ? Order::Lazy : Order::Shuffled, .seed = seed});
      verify_same(nodes, {.run = {.epochs = 2, .threads = 1 + static_cast<int>(dice() % 4)},
                          .optimize = dice() % 4 != 0});
    }
  }

  void a_run_resumes_where_it_stopped() {
    for (const std::string& nodes : {numbers(40, kFailsInAKernel, "on_error: skip,") + batched("b", 4),
                                     augmented_photos(photos_) + batched("augment", 3)}) {
      std::vector<std::string> resumed;
      Progress progress;
      for (int turn = 0; turn < 5; ++turn) {
        const Trial part = run_on("cuda", nodes, {.run = {.epochs = 2, .limit = 3, .resume = progress}});
        std::ranges::copy(part.digests(), std::back_inserter(resumed));
        progress = part.progress;
      }
      QCOMPARE(resumed.size(), 15U);
      QVERIFY(resumed == run_on("cpu", nodes, {.run = {.epochs = 2, .limit = 15}}).digests());
    }
  }

  void stages_that_stay_on_the_gpu_mix_with_host_elements() {
    const std::string both =
        " a: {type: range, stop: 7}\n b: {type: prefetch, input: a, device: DEVICE}\n"
        " c: {type: concatenate, inputs: [a, b, a]}\n d: {type: batch, input: c, batch_size: 4}\n";
    verify_same(both + " e: {type: unbatch, input: d}\n f: {type: skip, input: e, count: 3}");
    QVERIFY(record().device_copies > 0);
    verify_same(both + " e: {type: padded_batch, input: d, batch_size: 4}");
  }

  void a_map_after_the_batch_finds_it_on_the_gpu() {
    const std::string nodes =
        augmented_photos(photos_) +
        " batches: {type: batch, input: augment, batch_size: 8}\n"
        " mix: {type: map, input: batches, device: DEVICE, fn: 'lambda image, label: "
        "{\"x\": cutmix(image, float32(label)[:, None])[0] * len(image), \"label\": label}'}";
    verify_same(nodes);
    reset();
    QCOMPARE(Run(checked(nodes)).execute().status, RunOutcome::Status::Done);
    QCOMPARE(record().downloads, 0);
    const size_t both = record().uploaded_bytes;
    reset();
    Run(checked(nodes.substr(0, nodes.find(" mix:")))).execute();
    QVERIFY(both < record().uploaded_bytes + 1000);
  }

  void a_map_downloads_what_the_cpu_needs_of_its_input() {
    const std::string uploaded =
        " a: {type: range, start: 1, stop: 40}\n up: {type: prefetch, input: a, device: DEVICE}\n";
    const auto map = [](std::string_view id, std::string_view input, std::string_view function,
                        std::string_view device = "DEVICE") {
      return fmt::format(" {}: {{type: map, input: {}, device: {}, on_error: skip, fn: '{}'}}\n", id, input,
                         device, function);
    };
    verify_same(uploaded + map("b", "up", kFailsInAKernel));
    verify_same(uploaded + map("b", "up", "lambda value: str(value)"));
    verify_same(uploaded + " b: {type: map, input: up, fn: 'lambda value: value + 1'}\n" +
                map("c", "b", kFailsInAKernel));
    // The CPU reads `value` and fails some rows, while it only measures `row`.
    verify_same(
        uploaded + map("b", "up", R"(lambda value: {"value": value, "row": arange(value * 0 + 3)})", "cpu") +
        " c: {type: prefetch, input: b, device: DEVICE}\n" +
        map("d", "c",
            R"(lambda value, row: {"text": str(9 // (value % 4)), "y": row * 2 + len(row), "row": row})"));
  }

  void a_reader_of_single_elements_does_not_wait_for_each() {
    verify_same(numbers(3000, kNoisy) +
                " c: {type: shuffle, input: b, buffer_size: 2}\n d: {type: batch, input: c, batch_size: 1}");
    QVERIFY2(record().downloads < 3000, std::to_string(record().downloads).c_str());
  }

  void the_steady_state_allocates_nothing() {
    const auto allocations_in = [&](const std::string& nodes, bool optimize, int64_t epochs) {
      reset({.order = Order::Lazy});
      const RunOutcome outcome = Run(checked(nodes, {.optimize = optimize}), {.epochs = epochs}).execute();
      return outcome.status == RunOutcome::Status::Done ? record().allocations : INT32_MAX;
    };
    const std::string serial =
        numbers(30, kNoisy, "num_parallel_calls: 1,") + " c: {type: batch, input: b, batch_size: 8}";
    const int early = allocations_in(serial, false, 3);
    QVERIFY(early < 40);
    QCOMPARE(allocations_in(serial, false, 9), early);

    // With threads, the number depends on timing, but is far from the several blocks that each launch takes.
    QVERIFY(allocations_in(augmented_photos(photos_, "num_parallel_calls: 2,") +
                               " c: {type: batch, input: augment, batch_size: 8}",
                           true, 100) < 80);
    QVERIFY(record().launches >= 100);
  }

  void the_budget_sees_device_memory_and_throttles() {
    constexpr int64_t kHalf = 15'000'000;
    const std::string nodes =
        " a: {type: simulated, count: 30, open_ms: 0, read_ms: 0, bytes: 1000000}\n"
        " b: {type: prefetch, input: a, device: DEVICE, buffer_size: 30}";
    const auto peak_with = [&](int64_t budget, int patience) {
      reset();
      Run run(checked(nodes), {.memory_budget = budget, .sink_takes_gpu_elements = true});
      run.execute([&](const Chunk&) {
        while (patience-- > 0 && record().uploaded_bytes < 2 * kHalf) wait_for_milliseconds(1);
      });
      return run.profile()->report().peak_device_bytes;
    };
    QVERIFY(peak_with(1 << 30, 20'000) > kHalf);
    QVERIFY(peak_with(4 << 20, 200) < kHalf);
  }

  void the_profile_has_gpu_lanes_and_memory() {
    const Trial trial = run_on("cuda", augmented_photos(photos_) + batched("augment", 5));
    const Timeline timeline = trial.profile->timeline(0, trial.report.seconds, 0);
    const Lane* uploads = find_lane(timeline, "GPU upload");
    const Lane* kernels = find_lane(timeline, "GPU kernels");
    QVERIFY(uploads != nullptr && kernels != nullptr && find_lane(timeline, "GPU download") != nullptr);
    QCOMPARE(trial.profile->nodes()[kernels->node].id, "augment");
    QVERIFY(!kernels->rows.at(0).empty() && kernels->rows[0].size() <= 5);
    QCOMPARE(kernels->rows[0][0].kind, SpanKind::Kernel);
    QVERIFY(kernels->rows[0][0].end > uploads->rows.at(0).at(0).begin);
    QVERIFY(trial.node("augment").gpu_seconds > 0);
    QVERIFY(trial.report.peak_device_bytes >= 5 * 16 * 16 * 3 * 4 && trial.report.peak_pinned_bytes > 0);
    VERIFY_CONTAINS(to_json(trial.report), "peak_pinned_bytes");
    VERIFY_CONTAINS(to_trace_json(*trial.profile), "augment: GPU kernels");
    VERIFY_CONTAINS(to_trace_json(*trial.profile), "GPU bytes");
    QVERIFY(record().ranges.contains("augment: GPU kernels"));
  }

  void a_run_waits_for_the_gpu_and_can_be_stopped_meanwhile() {
    reset({.order = Order::Stalled});
    Run run(checked(augmented_photos(photos_) + batched("augment", 2)));
    std::stop_source stop;
    const std::jthread stopper([&] {
      while (record().launches == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      stop.request_stop();
    });
    QCOMPARE(run.execute({}, stop.get_token()).status, RunOutcome::Status::Stopped);
    QCOMPARE(run.profile()->report().elements, 0);
  }

  void stopping_at_any_point_leaves_nothing_behind() {
    for (unsigned limit = 1; limit < 12; ++limit) {
      reset({.seed = limit});
      QCOMPARE(run_on("cuda", augmented_photos(photos_) + batched("augment", 2), {.run = {.limit = limit}})
                   .elements.size(),
               limit);
      QCOMPARE(record().live_allocations, 0);
    }
  }

  void a_gpu_that_fails_or_fills_up_ends_the_run_despite_skip() {
    const std::string nodes = augmented_photos(photos_, "on_error: skip,") + batched("augment", 4);
    reset({.good_launches = 2});
    VERIFY_CONTAINS(run_on("cuda", nodes).error, "CUDA_ERROR_ILLEGAL_ADDRESS");
    reset({.device_bytes = 10'000});
    VERIFY_CONTAINS(run_on("cuda", nodes).error, "augment: the GPU is out of memory");
  }

  void kernels_are_compiled_once() {
    const Scratch cache;
    qputenv("XDG_CACHE_HOME", cache.path().c_str());
    for (const auto& [architecture, compilations] : {std::pair{90, 1}, {90, 0}, {80, 1}}) {
      reset({.architecture = architecture});
      QCOMPARE(run_on("cuda", numbers(5, kNoisy), {.run = {.epochs = 2}}).error, "");
      QCOMPARE(record().compilations, compilations);
    }
  }

 private:
  Scratch photos_;
};

HEADRACE_SUITE(PipelinesTest);
#include "pipelines_test.moc"
