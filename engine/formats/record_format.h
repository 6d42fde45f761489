#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>

#include "core/data/chunk.h"

namespace headrace {

// Large enough that handing a block to a thread costs nothing, and small enough to stay in a core's cache.
inline constexpr size_t kBlockBytes = size_t{256} << 10;

// Consecutive records, cut out of a file but not yet parsed.
struct RecordBlock {
  // Returns the block's elements in order, with a failed element for each bad record. It runs once, on any
  // thread, perhaps after the file has closed, so it must own what it reads. It must not block. An exception
  // from it ends the whole pass.
  std::function<std::vector<Chunk>()> parse;
  size_t bytes = 0;  // about how many it holds
  // A few numbers by which RecordFile::go_to finds this block again; none if it cannot.
  std::vector<int64_t> cursor;
};

// One pass over one file, by one thread at a time. It may wait for storage, and computes as little as it can.
class RecordFile {
 public:
  virtual ~RecordFile() = default;

  // Returns nothing at the end. An Error, which names the file, becomes one failed element and ends the file.
  virtual std::optional<RecordBlock> next_block() = 0;
  // Seeks to a block, before any has been read. The cursor comes from a checkpoint, so it returns false if
  // that is invalid.
  virtual bool go_to(std::span<const int64_t> /*cursor*/) { return false; }
};

// Where a block starts.
struct BlockPlace {
  int64_t position;  // of its first element, among those of all the files
  size_t file;
  std::vector<int64_t> cursor;  // none at the file's start
};

// How one node reads its files. Thread-safe, and it outlives its files and their blocks.
class RecordFormat {
 public:
  virtual ~RecordFormat() = default;

  // An Error, which names the file, becomes one failed element.
  virtual std::unique_ptr<RecordFile> open(const std::string& path) const = 0;
  // A block at or before `position`, if the format can compute one. Other formats resume from positions
  // recorded as they ran.
  virtual std::optional<BlockPlace> locate(int64_t /*position*/) const { return std::nullopt; }

  // Returns a format that neither parses nor checks these fields, and whose signature and chunks lack them.
  // Its positions and cursors are this one's, and it may have no fields at all. Null means that it reads them
  // anyway.
  virtual std::shared_ptr<const RecordFormat> without(const std::set<std::string>& /*fields*/) const {
    return nullptr;
  }

  SignaturePtr signature;
  std::optional<int64_t> count;  // of all the files, where that is known without reading on
  std::vector<Problem> warnings;
};

// A record that could not be parsed.
struct BadRecord {
  int64_t after;   // how many of its block's rows come before it
  int64_t record;  // as the file's RecordNames counts
  std::string why;
  bool has_row = false;  // a parser that works by column gives it one, which is left out
};

// A block's good records, with each bad one in its place as a failed element that says "NAME: why".
std::vector<Chunk> with_bad_records(Chunk rows, std::span<const BadRecord> bad, const RecordNamesPtr& names);

}  // namespace headrace
