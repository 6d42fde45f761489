#include <bit>
#include <numeric>

#include "cuda/device/dlpack_export.h"
#include "cuda/device/gpu_program.h"
#include "cuda/device/submission.h"
#include "cuda/device/transfer.h"
#include "tests/engine/cuda/suites/harness.h"

using namespace headrace;
using namespace headrace::cuda;
using namespace headrace::testing;
using cuda_double::Order;

namespace {

Tensor uploaded(GpuClient& user, const Tensor& tensor) {
  Chunk chunk{.size = 1, .columns = {Column(tensor)}};
  upload(user, {&chunk, 1});
  return chunk.columns[0].dense();
}

Tensor filled(int32_t value) { return Tensor::of<int32_t>({1, 3}, {value, value, value}); }

}  // namespace

class MemoryTest : public OnDouble {
  Q_OBJECT

 private slots:
  void a_host_that_runs_ahead_is_held_back_and_does_not_allocate() {
    reset({.order = Order::Lazy});
    GpuClient user(Gpu::shared(), "test", nullptr);
    for (int32_t value = 0; value < 200; ++value) uploaded(user, filled(value));
    QCOMPARE(cuda_double::record().allocations, 4);  // two of each kind
  }

  void idle_blocks_give_way_when_memory_runs_out() {
    reset({.device_bytes = 5 << 20});
    const auto gpu = Gpu::shared();
    gpu->allocate(MemoryKind::Device, 1 << 20);
    gpu->allocate(MemoryKind::Device, 2 << 20);
    const BufferPtr large = gpu->allocate(MemoryKind::Device, 4 << 20);
    QCOMPARE(cuda_double::record().live_allocations, 1);
    VERIFY_CONTAINS(error_of([&] { gpu->allocate(MemoryKind::Device, 2 << 20); }), "1 MiB free of 5 MiB");
  }

  void a_launch_that_needs_too_much_is_divided() {
    const SignaturePtr signature = make_signature({{"x", {DType::Int32, {3}}}});
    GpuProgram program(Function("lambda x: x * 2", {}).program_for(signature));
    std::vector<Piece> pieces;
    pieces.reserve(5);
    for (int32_t value = 0; value < 5; ++value)
      pieces.push_back(program.plan().prepare({signature, 1, {Column(filled(value))}}, {}).at(0));
    GpuClient user(Gpu::shared(), "test", nullptr);
    Numbers doubled;
    for (Chunk& chunk : program.run(user, pieces, nullptr, 1).chunks) {
      download(user, chunk);
      doubled.push_back(chunk.columns[0].row(0).values<int32_t>()[2]);
    }
    QCOMPARE(doubled, (Numbers{0, 2, 4, 6, 8}));
    QCOMPARE(cuda_double::record().launches, 5);
  }

  void dlpack_describes_the_tensor() {
    const std::vector<std::pair<DType, int>> codes{{DType::Bool, 6},
                                                   {DType::UInt16, kDLUInt},
                                                   {DType::Int8, kDLInt},
                                                   {DType::Float16, kDLFloat},
                                                   {DType::BFloat16, kDLBfloat}};
    for (const auto& [dtype, code] : codes) {
      const Tensor tensor = Tensor::empty(dtype, {4, 2, 3}).rows(1, 2);
      DLManagedTensor* managed = export_dlpack(tensor);
      const DLTensor& view = managed->dl_tensor;
      QCOMPARE(view.data, tensor.data());
      QCOMPARE(view.device.device_type, kDLCPU);
      QCOMPARE(view.dtype.code, code);
      QCOMPARE(view.dtype.bits, 8 * size_of(dtype));
      QCOMPARE(Numbers(view.shape, view.shape + view.ndim), (Numbers{2, 2, 3}));
      QCOMPARE(Numbers(view.strides, view.strides + view.ndim), (Numbers{6, 3, 1}));
      managed->deleter(managed);
      QCOMPARE(tensor.owner().use_count(), 1);
    }
    VERIFY_CONTAINS(error_of([] { export_dlpack(Tensor::scalar(Bytes("x"))); }), "no type for bytes");
  }

  // As a training loop does: it queues its reads, drops each batch at once, and never waits.
  void a_loan_orders_the_readers_stream_and_holds_back_reuse() {
    constexpr int kBatches = 50;
    for (const Order order : {Order::Lazy, Order::Shuffled}) {
      qputenv("LOCAL_RANK", "1");
      reset({.order = order, .gpus = 2});
      GpuClient user(Gpu::shared(), "test", nullptr);
      Context& context = user.gpu().context();
      const Context::Use use(context);
      CUstream own = nullptr;
      context.driver().create_stream(&own, CU_STREAM_NON_BLOCKING);
      constexpr intptr_t kLegacyStream = 1;
      for (const intptr_t stream : {std::bit_cast<intptr_t>(own), kLegacyStream, kUnknownStream}) {
        const auto reader = std::bit_cast<CUstream>(stream == kUnknownStream ? kLegacyStream : stream);
        const BufferPtr seen = user.gpu().allocate(MemoryKind::Pinned, kBatches * sizeof(int32_t));
        auto* values = reinterpret_cast<int32_t*>(seen->data());
        for (int32_t batch = 0; batch < kBatches; ++batch) {
          DLManagedTensor* managed = lend_dlpack(uploaded(user, filled(batch)), stream);
          QCOMPARE(managed->dl_tensor.device.device_type, kDLCUDA);
          QCOMPARE(managed->dl_tensor.device.device_id, 1);
          context.driver().copy_to_host(values + batch, std::bit_cast<CUdeviceptr>(managed->dl_tensor.data),
                                        sizeof(int32_t), reader);
          managed->deleter(managed);
        }
        context.record(reader)->wait();
        Numbers expected(kBatches);
        std::iota(expected.begin(), expected.end(), 0);
        QCOMPARE(Numbers(values, values + kBatches), expected);
      }
      context.driver().destroy_stream(own);
      QCOMPARE(cuda_double::record().waits_for_everything, 0);
    }
  }

  void rows_that_share_a_block_are_handed_over_aligned() {
    GpuClient user(Gpu::shared(), "test", nullptr);
    const Context::Use use(user.gpu().context());
    Tensor values = Tensor::empty(DType::Int32, {6});
    std::iota(values.values<int32_t>().begin(), values.values<int32_t>().end(), 10);
    const Tensor on_gpu = uploaded(user, values);
    const BufferPtr seen = user.gpu().allocate(MemoryKind::Pinned, sizeof(int32_t));
    for (int32_t row = 0; row < 6; ++row) {
      DLManagedTensor* managed = export_dlpack(on_gpu.rows(row, 1));
      const auto address = std::bit_cast<CUdeviceptr>(managed->dl_tensor.data);
      QCOMPARE(address % 256, 0);
      user.gpu().driver().copy_to_host(seen->data(), address, sizeof(int32_t), CU_STREAM_LEGACY);
      user.gpu().context().record(CU_STREAM_LEGACY)->wait();
      QCOMPARE(*reinterpret_cast<int32_t*>(seen->data()), 10 + row);
      managed->deleter(managed);
    }
  }

  void the_frameworks_gpu_comes_before_the_launchers() {
    qputenv("LOCAL_RANK", "1");
    reset({.gpus = 4});
    choose_gpu(3);
    const auto chosen = Gpu::shared();
    choose_gpu(std::nullopt);
    QCOMPARE(chosen->context().info().ordinal, 3);
    QCOMPARE(Gpu::shared()->context().info().ordinal, 1);
  }

  void an_exported_tensor_outlives_everything_else() {
    DLManagedTensor* managed = nullptr;
    {
      GpuClient user(Gpu::shared(), "test", nullptr);
      managed = export_dlpack(uploaded(user, filled(1)));
    }
    QVERIFY(cuda_double::record().live_allocations > 0);
    managed->deleter(managed);
  }
};

HEADRACE_SUITE(MemoryTest);
#include "memory_test.moc"
