#include "cuda/codegen/gpu_plan.h"

#include "core/work.h"
#include "cuda/codegen/blueprint.h"

namespace headrace::cuda {
namespace {

// Cuts a chunk into pieces, as the CPU finishes with its elements.
class Stager {
 public:
  Stager(const Blueprint& blueprint, const Chunk& input, const Call& call, const JpegOffer& offer,
         const Download& download)
      : blueprint_(blueprint), input_(input), call_(call), offer_(offer), download_(download) {}

  std::vector<Piece> run() {
    int64_t first = 0;
    for (Chunk& values : blueprint_.cpu_part->run(input_, call_)) {
      const int64_t size = values.size;
      if (!values.failed()) {
        stage(values, first);
      } else {
        Chunk again = blueprint_.cpu_part_fails_early ? recompute(first) : Chunk();
        add_finished(again.failed() ? std::move(again) : std::move(values));
      }
      first += size;
    }
    return std::move(pieces_);
  }

 private:
  Chunk recompute(int64_t row) const { return blueprint_.recompute(input_, row, call_, download_); }

  void add_finished(Chunk chunk) { pieces_.push_back({.finished = std::move(chunk), .size = 1}); }

  // `values` is the CPU part's result for the input's rows from `first` on.
  void stage(const Chunk& values, int64_t first) {
    for (int64_t start = 0; start < values.size;) {
      auto staged = std::make_shared<StagedRows>();
      staged->download = download_;
      staged->key = call_.key;
      staged->epoch = call_.epoch;
      staged->first_position = call_.first_position + first + start;
      staged->values = values.slice(start, values.size - start);
      const int64_t count = fill_records(*staged);
      staged->values = values.slice(start, count);
      staged->input = input_.slice(first + start, count);
      if (count > 0) pieces_.push_back({.staged = std::move(staged), .size = count});
      start += count;
      if (start < values.size) add_finished(recompute(first + start++));
    }
  }

  // Returns how many rows came before one that the kernels cannot take.
  int64_t fill_records(StagedRows& staged) const {
    const size_t words = blueprint_.record_words;
    for (int64_t row = 0; row < staged.values.size; ++row) {
      const size_t payloads = staged.payloads.size();
      staged.records.resize((row + 1) * words);
      const HostRow host{staged.values,  row,
                         staged.key,     staged.first_position + row,
                         offer_,         std::span(staged.records).last(words),
                         staged.payloads};
      try {
        for (const HostStep& step : blueprint_.host_steps) step(host);
      } catch (const Error&) {
        staged.records.resize(row * words);
        staged.payloads.resize(payloads);
        return row;
      }
      if (staged.payloads.size() > payloads) throw_if_cancelled();
    }
    return staged.values.size;
  }

  const Blueprint& blueprint_;
  const Chunk& input_;
  const Call& call_;
  const JpegOffer& offer_;
  const Download& download_;
  std::vector<Piece> pieces_;
};

// Downloads the fields that the CPU reads, together.
Chunk readable(const Blueprint& blueprint, Chunk input, const Download& download) {
  const auto is_read = [&](size_t field) {
    return blueprint.kernels.empty() || blueprint.read_on_cpu[field];
  };
  Chunk read{.size = input.size};
  for (size_t field = 0; field < input.columns.size(); ++field) {
    if (is_read(field)) read.columns.push_back(input.columns[field]);
  }
  download(read);
  auto downloaded = read.columns.begin();
  for (size_t field = 0; field < input.columns.size(); ++field) {
    Column& column = input.columns[field];
    if (is_read(field)) {
      column = *downloaded++;
    } else if (!(*input.signature)[field].type.shape.is_known()) {
      // The CPU may ask for its sizes, and would copy a dense column to drop a failed row from it.
      std::vector<Tensor> rows(input.size);
      for (int64_t row = 0; row < input.size; ++row) rows[row] = column.row(row);
      column = Column(std::move(rows));
    }
  }
  return input;
}

}  // namespace

std::string_view kernel_prelude() {
  return
#include "prelude.inc"
      ;
}

Chunk Blueprint::recompute(const Chunk& input, int64_t row, const Call& call,
                           const Download& download) const {
  Chunk element = input.slice(row, 1);
  if (download) download(element);
  return without_effects
      ->run(element, {.key = call.key, .first_position = call.first_position + row, .epoch = call.epoch})
      .front();
}

GpuPlan::GpuPlan(std::shared_ptr<const Program> program)
    : blueprint_(std::make_shared<const Blueprint>(split(std::move(program)))) {}

const Program& GpuPlan::program() const { return *blueprint_->program; }
const std::vector<Placement>& GpuPlan::placements() const { return blueprint_->placements; }
const std::vector<std::string>& GpuPlan::kernel_names() const { return blueprint_->kernel_names; }
const std::string& GpuPlan::kernel_source() const { return blueprint_->source; }
std::span<const std::byte> GpuPlan::constants() const { return blueprint_->constants; }

bool GpuPlan::on_device(size_t field) const { return has_kernels() && blueprint_->sources[field].on_device; }

std::vector<Piece> GpuPlan::prepare(const Chunk& input, const Call& call, const JpegOffer& offer,
                                    const Download& download) const {
  const Chunk given = download ? readable(*blueprint_, input, download) : input;
  const Call own{.key = call.key,
                 .first_position = call.first_position,
                 .spare_cores = call.spare_cores,
                 .epoch = call.epoch};
  if (has_kernels()) return Stager(*blueprint_, given, own, offer, download).run();
  std::vector<Piece> pieces;
  for (Chunk& chunk : program().run(given, own)) {
    const int64_t size = chunk.size;
    pieces.push_back({.finished = std::move(chunk), .size = size});
  }
  return pieces;
}

}  // namespace headrace::cuda
