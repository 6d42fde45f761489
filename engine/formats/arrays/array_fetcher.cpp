#include "formats/arrays/array_fetcher.h"

#include <utility>

#include "core/data/gather_rows.h"
#include "core/work.h"

namespace headrace {
namespace {

constexpr size_t kMostOpenFiles = 128;
// A read costs as much as copying this many bytes. An array is held once its reads have cost as much as that
// would, so a short look at a large one never loads it.
constexpr int64_t kBytesWorthARead = 4096;
// Larger rows gain too little for the memory.
constexpr int64_t kLargestHeldRow = 256;
constexpr int64_t kBytesBetweenChecks = 8 << 20;

}  // namespace

struct ArrayFetcher::HeldArray : Memo {
  // A pool would keep the freed block, so that dropping the memo made no room.
  HeldArray(size_t size, std::shared_ptr<MemoryLedger> own_pool) : pool(std::move(own_pool)) {
    const WorkScope charged_as_a_memo({nullptr, {pool.get(), 0}});
    bytes = std::make_unique<Buffer>(size);
  }
  ~HeldArray() override {
    bytes.reset();
    pool->release_idle_blocks();
  }
  size_t byte_size() const override { return bytes->size(); }

  MemoStore::Key key() const { return {number, 0}; }

  static inline std::atomic<uint64_t> made = 0;
  const uint64_t number = made++;
  std::shared_ptr<MemoryLedger> pool;
  std::unique_ptr<Buffer> bytes;
};

ArrayFetcher::~ArrayFetcher() {
  for (const MemoStore::Key& key : kept_) ledger_->memos().forget(key);
}

Chunk ArrayFetcher::fetch(std::span<const int64_t> positions) {
  assert(format_.is_addressable());
  Chunk chunk{.signature = format_.signature, .size = std::ssize(positions)};
  for (const Field& field : *format_.signature)
    chunk.columns.emplace_back(Tensor::empty(field.type.dtype, field.type.shape.with_leading(chunk.size)));
  std::vector<std::byte> scratch;
  for (int64_t place = 0, count = 0; place < chunk.size; place += count) {
    const size_t index = format_.file_of(positions[place]);
    const ArrayFormat::SurveyedFile& file = format_.surveyed_[index];
    for (count = 0; place + count < chunk.size; ++count) {
      const int64_t row = positions[place + count] - file.first_row;
      if (row < 0 || row >= *file.arrays.front().rows) break;
      chunk.origins.append(file.names, row);
    }
    auto column = chunk.columns.begin();
    for (size_t number = 0; number < file.arrays.size(); ++number) {
      const ArrayLayout& array = file.arrays[number];
      const int64_t row_bytes = array.row_bytes();
      if (array.needs_no_conversion()) {
        gather(index, number, positions.subspan(place, count),
               (column++)->dense().data() + place * row_bytes);
        continue;
      }
      // A row may be far larger than the fields that are read of it.
      const int64_t most = 1 + kBytesBetweenChecks / (row_bytes + 1);
      for (int64_t first = place; first < place + count; first += most) {
        const int64_t rows = std::min(most, place + count - first);
        scratch.resize(rows * row_bytes + 1);
        gather(index, number, positions.subspan(first, rows), scratch.data());
        for (int field = 0; field < std::ssize(array.fields); ++field)
          array.convert(array.fields[field], scratch.data(), row_bytes,
                        column[field].dense().rows(first, rows));
      }
      column += std::ssize(array.fields);
    }
  }
  return chunk;
}

void ArrayFetcher::gather(size_t file, size_t array, std::span<const int64_t> positions, std::byte* out) {
  const ArrayLayout& layout = format_.surveyed_[file].arrays[array];
  const size_t row_bytes = layout.row_bytes();
  const auto offset_of = [first = format_.surveyed_[file].first_row,
                          stride = layout.stride](int64_t position) { return (position - first) * stride; };
  if (const auto whole = layout.stride <= kLargestHeldRow ? held(file, array, positions) : nullptr) {
    const auto source = [&, bytes = whole->bytes->data()](size_t index) {
      return bytes + offset_of(positions[index]);
    };
    return gather_rows(positions.size(), row_bytes, source, out);
  }
  const size_t most = std::cmp_equal(layout.stride, row_bytes) ? positions.size() : 1;
  for (size_t run = 0; !positions.empty(); positions = positions.subspan(run)) {
    for (run = 1; run < std::min(most, positions.size()) && positions[run] == positions[run - 1] + 1;) ++run;
    read(file, layout, offset_of(positions.front()),
         {std::exchange(out, out + run * row_bytes), run * row_bytes});
  }
}

// It is read afresh in each pass, because writing through a mapping need not change a file's times.
std::shared_ptr<const ArrayFetcher::HeldArray> ArrayFetcher::held(size_t file, size_t array,
                                                                  std::span<const int64_t> wanted) {
  uses_.resize(format_.surveyed_.size());
  uses_[file].resize(format_.surveyed_[file].arrays.size());
  Use& use = uses_[file][array];
  if (auto whole = use.held.lock()) return whole;
  const ArrayLayout& layout = format_.surveyed_[file].arrays[array];
  const int64_t size = (*layout.rows - 1) * layout.stride + layout.row_bytes();
  for (size_t at = 0; at < wanted.size(); ++at)
    use.reads += at == 0 || wanted[at] != wanted[at - 1] + 1 ? 1 : 0;
  const WorkContext work = current_work();
  if (use.reads <= size / kBytesWorthARead || work.memory.ledger == nullptr) return nullptr;
  use.reads = 0;
  ledger_ = work.memory.ledger->shared_from_this();
  if (!ledger_->memos().has_room_for(size)) return nullptr;

  if (!pool_) pool_ = std::make_shared<MemoryLedger>(1);
  const auto whole = std::make_shared<HeldArray>(size, pool_);
  // It is kept before it is filled, so that other fetchers see that its room is taken.
  ledger_->memos().keep(kept_.emplace_back(whole->key()), whole, work.memory.index);
  if (!ledger_->memos().find(whole->key())) return nullptr;
  for (int64_t at = 0; at < size; at += kBytesBetweenChecks)
    read(file, layout, at,
         {whole->bytes->data() + at, static_cast<size_t>(std::min(kBytesBetweenChecks, size - at))});
  use.held = whole;
  return whole;
}

void ArrayFetcher::read(size_t file, const ArrayLayout& array, int64_t offset, std::span<std::byte> out) {
  throw_if_cancelled();
  if (open_files_.empty()) open_files_.resize(std::min(kMostOpenFiles, format_.surveyed_.size()));
  auto& [index, open_file] = open_files_[file % open_files_.size()];
  if (!open_file || index != file) {
    open_file = open_random_access(format_.surveyed_[file].path);
    index = file;
  }
  if (open_file->read_at(*array.verbatim_offset + offset, out) < out.size())
    fail("{} has been cut short since the run began.", array.name);
}

}  // namespace headrace
