#include "nodes/transform/gpu_map.h"

#include <algorithm>

#include "cuda/device/gpu_program.h"
#include "cuda/device/submission.h"
#include "cuda/device/transfer.h"
#include "nodes/common/gpu.h"
#include "nodes/transform/gpu_jpegs.h"
#include "nodes/transform/map_scheduler.h"
#include "pipeline/training_warnings.h"
#include "profile/activity.h"
#include "runtime/scheduling/ordered_buffer.h"
#include "runtime/streams/failures.h"

namespace headrace {
namespace {

// One batch is packed while another is handed to the GPU.
constexpr int kLaunchesAtOnce = 2;

// Carries a prepared piece through the ordinary map, as the owner of a chunk's only column.
struct Parcel : ForeignMemory {
  Parcel(cuda::GpuProgram& program, cuda::Piece piece) : program(program), piece(std::move(piece)) {}

  // Returns null for elements that are finished already.
  static Parcel* in(const Chunk& chunk) {
    if (chunk.columns.size() != 1 || !chunk.columns[0].dense().owner()) return nullptr;
    return dynamic_cast<Parcel*>(chunk.columns[0].dense().owner()->foreign());
  }

  cuda::GpuProgram& program;
  cuda::Piece piece;
};

class PreparingProgram : public Program {
 public:
  PreparingProgram(std::shared_ptr<cuda::GpuProgram> whole, std::shared_ptr<GpuJpegs> jpegs,
                   cuda::Download download)
      : whole_(std::move(whole)),
        jpegs_(std::move(jpegs)),
        download_(std::move(download)),
        output_(make_signature(
            {{"parcel", {DType::UInt8, {is_ragged(*original().output()) ? kUnknownSize : 0}}}})) {
    for (const Field& field : *original().output()) {
      const auto size = static_cast<int64_t>(size_of(field.type.dtype));
      if (field.type.shape.is_known())
        result_bytes_ += std::min(multiply_counts(field.type.shape.count(), size), kMaxTensorBytes);
    }
  }

  const SignaturePtr& output() const override { return output_; }
  bool waits() const override { return original().waits(); }
  std::optional<int64_t> scratch_bytes() const override { return std::nullopt; }
  bool draws_random_numbers() const override { return original().draws_random_numbers(); }
  std::vector<Problem> warnings() const override { return original().warnings(); }
  Explanation explain() const override { return original().explain(); }

  std::vector<Chunk> run(const Chunk& input, const Call& call) const override {
    std::vector<Chunk> chunks;
    for (cuda::Piece& piece : whole_->plan().prepare(input, call, jpegs_->offer(), download_))
      chunks.push_back(piece.staged ? wrapped(std::move(piece)) : std::move(piece.finished));
    return chunks;
  }

 private:
  const Program& original() const { return whole_->plan().program(); }

  // The column has no values. It claims the size of the results, which the map sizes its calls and its
  // read-ahead by.
  Chunk wrapped(cuda::Piece piece) const {
    const int64_t size = piece.size;
    auto parcel = std::make_unique<Parcel>(*whole_, std::move(piece));
    auto* place = reinterpret_cast<std::byte*>(parcel.get());
    auto owner = std::make_shared<Buffer>(place, 0, std::move(parcel));
    return {output_, size, {Column(Tensor(DType::UInt8, {size, result_bytes_}, std::move(owner), place))}};
  }

  std::shared_ptr<cuda::GpuProgram> whole_;
  std::shared_ptr<GpuJpegs> jpegs_;
  cuda::Download download_;
  SignaturePtr output_;
  int64_t result_bytes_ = 0;
};

class GpuMapStream : public Stream {
 public:
  GpuMapStream(const StreamContext& context, StreamPtr prepared)
      : context_(context),
        node_(context.node_context()),
        group_(node_.run->optimize ? std::max<int64_t>(1, context.group()) : 1),
        overlaps_(context.parameters().optional_integer("num_parallel_calls") != 1),
        skips_(skips_errors(context.node())),
        gpu_(use_gpu(context.node(), node_)),
        jpegs_(GpuJpegs::of(context)),
        prepared_(std::move(prepared)) {}

  Selection restrict_to(const Selection& wanted) override { return prepared_->restrict_to(wanted); }

  Chunk next(int64_t most) override { return jobs_.next(most); }

 private:
  // Gathers up to the end of the reader's batch, so that one launch makes all of it.
  OrderedBuffer::Job next_launch(int64_t most) {
    if (failure_) std::rethrow_exception(failure_);
    in_batch_ = ((in_batch_ - failed_late_.exchange(0)) % group_ + group_) % group_;
    std::vector<Chunk> parts;
    int64_t rows = 0;
    try {
      while (!ended_ && in_batch_ < group_ && rows < kMaxChunkElements) {
        Chunk part = next_part(std::clamp(group_ - in_batch_, most, kMaxChunkElements));
        ended_ = part.empty();
        if (ended_) break;
        rows += part.size;
        if (!part.failed()) in_batch_ += part.size;
        parts.push_back(std::move(part));
        if ((parts.back().failed() && !skips_) || node_.run->ledger->total_bytes() > node_.run->memory_budget)
          break;
      }
    } catch (const Error&) {
      if (parts.empty()) throw;
      failure_ = std::current_exception();  // the elements before it come first
    }
    if (parts.empty()) return {};
    return {.chunk = {.size = rows},
            .work = [this, parts = std::move(parts)](const Chunk&) { return launch(parts); },
            .limits = {.capacity = kLaunchesAtOnce * rows, .calls = kLaunchesAtOnce, .calls_wait = true}};
  }

  // The map may hand a piece on in slices, but it can only be launched whole.
  Chunk next_part(int64_t most) {
    Chunk part = prepared_->next(most);
    if (const Parcel* parcel = Parcel::in(part)) {
      while (part.size < parcel->piece.size)
        part.size += prepared_->next(parcel->piece.size - part.size).size;
    }
    return part;
  }

  std::vector<Chunk> launch(const std::vector<Chunk>& parts) {
    const Activity launching(node_.record(), SpanKind::Work);
    std::vector<Chunk> results;
    cuda::GpuProgram* program = nullptr;
    std::vector<cuda::Piece> pieces;
    for (const Chunk& part : parts) {
      Parcel* parcel = Parcel::in(part);
      if (parcel != nullptr && program != &parcel->program) {
        if (program != nullptr) run(*program, std::exchange(pieces, {}), results);
        program = &parcel->program;
      }
      if (program == nullptr) {
        results.push_back(part);
      } else {
        pieces.push_back(parcel != nullptr ? std::move(parcel->piece)
                                           : cuda::Piece{.finished = part, .size = part.size});
      }
    }
    if (program != nullptr) run(*program, pieces, results);
    cuda::upload(*gpu_, results);
    return results;
  }

  void run(cuda::GpuProgram& program, const std::vector<cuda::Piece>& pieces, std::vector<Chunk>& results) {
    const auto failed_early =
        std::ranges::count_if(pieces, [](const cuda::Piece& piece) { return piece.finished.failed(); });
    auto [chunks, decoder_failed] = program.run(*gpu_, pieces, jpegs_->decoder());
    if (decoder_failed) jpegs_->note_failure(context_);
    failed_late_ += std::ranges::count_if(chunks, &Chunk::failed) - failed_early;
    for (Chunk& chunk : chunks) {
      if (chunk.failed() && chunk.error->node.empty()) chunk = blamed(chunk, &Problem::parameter, "fn");
      results.push_back(std::move(chunk));
    }
  }

  StreamContext context_;
  NodeContext node_;
  const int64_t group_;
  const bool overlaps_;
  const bool skips_;
  std::unique_ptr<cuda::GpuClient> gpu_;
  std::shared_ptr<GpuJpegs> jpegs_;
  StreamPtr prepared_;
  bool ended_ = false;
  std::exception_ptr failure_;
  int64_t in_batch_ = 0;
  std::atomic<int64_t> failed_late_ = 0;  // elements that failed in a kernel after they were counted
  // Last, because its threads use the other members.
  JobRunner jobs_{node_, overlaps_,
                  [this](int64_t most) { return next_launch(overlaps_ ? kMaxChunkElements : most); }};
};

}  // namespace

bool reads_gpu_elements(const NodeSetup& node) {
  return runs_on_gpu(node) && node.inputs.front()->facts.on_gpu;
}

CpuShare cpu_share_of(const StreamContext& context) {
  if (!runs_on_gpu(context.node())) return {};
  cuda::Download download;
  if (reads_gpu_elements(context.node())) {
    const std::shared_ptr<cuda::GpuClient> user = use_gpu(context.node(), context.node_context());
    download = [user](Chunk& chunk) { cuda::download(*user, chunk); };
  }
  return
      [context, download](const std::shared_ptr<const Program>& program) -> std::shared_ptr<const Program> {
        auto whole = context.node().state->get<cuda::GpuProgram>(
            fmt::format("{}", static_cast<const void*>(program.get())),
            [&] { return std::make_shared<cuda::GpuProgram>(program); });
        if (!whole->plan().has_kernels() && !download) return program;
        return std::make_shared<PreparingProgram>(std::move(whole), GpuJpegs::of(context), download);
      };
}

StreamPtr open_gpu_map(const StreamContext& context, StreamPtr prepared) {
  return std::make_unique<GpuMapStream>(context, std::move(prepared));
}

}  // namespace headrace
