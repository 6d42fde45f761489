#pragma once

#include <atomic>

#include "formats/record_format.h"
#include "formats/records/budgeted_file.h"
#include "model/memory_model.h"
#include "pipeline/running/stream_context.h"

// Reads a set of files block by block, with parallel parsers and within the memory budget.
namespace headrace {

// The most that the node's files have needed, which the estimate of its memory reads after a sample has run.
struct MostNeeded {
  void note(BudgetedFile::Needs needs) {
    if (needs.block_bytes > block_bytes) block_bytes = needs.block_bytes;
    if (needs.working_bytes > working_bytes) working_bytes = needs.working_bytes;
  }

  std::atomic<size_t> block_bytes = 0;
  std::atomic<size_t> working_bytes = 0;
};

std::shared_ptr<MostNeeded> most_needed_by(const NodeSetup& node);

struct RecordSet {
  std::vector<NamedFile> files;
  std::shared_ptr<const RecordFormat> format;
  bool is_whole = true;  // false for a share of the files, whose positions are not the format's
  SignaturePtr padded;   // if the format leaves out unread fields, the signature with them
  std::shared_ptr<MostNeeded> most_needed;
  std::shared_ptr<MemoryCharge> listing;

  std::optional<BlockPlace> locate(int64_t position) const {
    return is_whole ? format->locate(position) : std::nullopt;
  }
};

StreamPtr record_stream(const NodeContext& node, std::shared_ptr<const RecordSet> set, bool in_branch,
                        SeekIndexPtr seek_index);

// NodeTraits::memory for such a stream.
model::MemoryUse record_stream_memory(const model::StageView& view);

}  // namespace headrace
