#include "parquet_plugin/pages.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace headrace::parquet_plugin {

arrow::Status EnginePool::Allocate(int64_t size, int64_t /*alignment*/, uint8_t** out) {
  if (size < 0) return arrow::Status::Invalid("a size in it is negative");
  *out = reinterpret_cast<uint8_t*>(held_.emplace_back(allocate_(size)).data);
  return arrow::Status::OK();
}

arrow::Status EnginePool::Reallocate(int64_t old_size, int64_t size, int64_t alignment, uint8_t** data) {
  if (size <= old_size) return arrow::Status::OK();
  uint8_t* old = *data;
  ARROW_RETURN_NOT_OK(Allocate(size, alignment, data));
  std::memcpy(*data, old, old_size);
  Free(old, old_size, alignment);
  return arrow::Status::OK();
}

void EnginePool::Free(uint8_t* data, int64_t /*size*/, int64_t /*alignment*/) {
  std::erase_if(held_, [&](const Memory& each) { return each.data == reinterpret_cast<std::byte*>(data); });
}

Memory EnginePool::around(const void* place) const {
  const auto found = std::ranges::find_if(held_, [&](const Memory& each) {
    return reinterpret_cast<uintptr_t>(place) - reinterpret_cast<uintptr_t>(each.data) < each.size;
  });
  return found == held_.end() ? Memory() : *found;
}

// The bytes of a leaf's pages.
class Pages::Bytes : public arrow::io::InputStream {
 public:
  Bytes(const Reading& reading, const Extent& extent, arrow::MemoryPool& pool)
      : reading_(reading), pool_(pool), position_(extent.offset), end_(position_ + extent.stored_bytes) {}

  int64_t position() const { return position_; }
  void go_to(int64_t position) { position_ = position; }

  arrow::Result<std::string_view> Peek(int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(size, hold(size));
    return std::string_view(held_->data_as<char>() + (position_ - held_at_), size);
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(size, hold(size));
    return arrow::SliceBuffer(held_, std::exchange(position_, position_ + size) - held_at_, size);
  }
  arrow::Result<int64_t> Read(int64_t size, void* out) override {
    ARROW_ASSIGN_OR_RAISE(const auto bytes, Read(size));
    std::memcpy(out, bytes->data(), bytes->size());
    return bytes->size();
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  // Returns how many of the next `size` bytes there are.
  arrow::Result<int64_t> hold(int64_t size) {
    size = std::clamp<int64_t>(size, 0, end_ - position_);
    const int64_t kept = held_ ? held_at_ + held_->size() - position_ : -1;
    if (kept >= size) return size;
    const int64_t wanted = std::min(std::max(size, reading_.least_read_bytes), end_ - position_);
    ARROW_ASSIGN_OR_RAISE(auto more, arrow::AllocateBuffer(wanted, &pool_));
    if (kept > 0) std::memcpy(more->mutable_data(), held_->data() + (position_ - held_at_), kept);
    const auto rest =
        std::span(more->mutable_data_as<std::byte>(), wanted).subspan(std::max<int64_t>(kept, 0));
    if (reading_.read_at(position_ + wanted - std::ssize(rest), rest) < rest.size())
      return arrow::Status::IOError("its data stops short");
    held_ = std::move(more);
    held_at_ = position_;
    return size;
  }

  const Reading& reading_;
  arrow::MemoryPool& pool_;
  int64_t position_;
  int64_t end_;
  std::shared_ptr<arrow::Buffer> held_;
  int64_t held_at_ = 0;
};

Pages::Pages(const StoredLeaf& stored, const Reading& reading, arrow::MemoryPool& pool, Bookmark& mark)
    : stored_(stored),
      pool_(pool),
      bytes_(std::make_shared<Bytes>(reading, stored.extent, pool)),
      mark_(mark),
      next_entry_(mark.first_entry) {
  if (mark.offset > 0 && !mark.follows_a_dictionary) bytes_->go_to(mark.offset);
}

std::shared_ptr<parquet::Page> Pages::next() {
  if (!reader_) {
    parquet::ReaderProperties properties(&pool_);
    properties.set_page_checksum_verification(true);
    reader_ = parquet::PageReader::Open(bytes_, stored_.extent.entries - next_entry_, stored_.codec,
                                        properties, stored_.descriptor, stored_.is_always_compressed);
  }
  for (;;) {
    const int64_t offset = bytes_->position();
    std::shared_ptr<parquet::Page> page = reader_->NextPage();
    if (!page) return page;
    if (page->type() == parquet::PageType::DICTIONARY_PAGE) {
      if (mark_.offset > offset) bytes_->go_to(mark_.offset);
      mark_.follows_a_dictionary |= mark_.offset == 0;
      return page;
    }
    const int32_t entries = static_cast<const parquet::DataPage&>(*page).num_values();
    if (entries == 0) continue;
    mark_.offset = offset;
    mark_.first_entry = std::exchange(next_entry_, next_entry_ + entries);
    return page;
  }
}

}  // namespace headrace::parquet_plugin
