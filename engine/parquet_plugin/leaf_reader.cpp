#include "parquet_plugin/leaf_reader.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/memory_pool.h>
#include <arrow/util/decimal.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <stdexcept>

namespace headrace::parquet_plugin {
namespace {

// So that a run stays in a core's cache.
constexpr int64_t kMostRunEntries = 2048;

static_assert(sizeof(Text) == sizeof(parquet::ByteArray) &&
              offsetof(Text, data) == offsetof(parquet::ByteArray, ptr));

// Gives Arrow the engine's memory, which is pooled and counted. One reader uses it, for a few buffers.
class EnginePool : public arrow::MemoryPool {
 public:
  explicit EnginePool(Memory (*allocate)(size_t)) : allocate_(allocate) {}

  arrow::Status Allocate(int64_t size, int64_t /*alignment*/, uint8_t** out) override {
    if (size < 0) return arrow::Status::Invalid("a size in it is negative");
    *out = reinterpret_cast<uint8_t*>(held_.emplace_back(allocate_(size)).data);
    return arrow::Status::OK();
  }
  arrow::Status Reallocate(int64_t old_size, int64_t size, int64_t alignment, uint8_t** data) override {
    if (size <= old_size) return arrow::Status::OK();
    uint8_t* old = *data;
    ARROW_RETURN_NOT_OK(Allocate(size, alignment, data));
    std::memcpy(*data, old, old_size);
    Free(old, old_size, alignment);
    return arrow::Status::OK();
  }
  void Free(uint8_t* data, int64_t /*size*/, int64_t /*alignment*/) override {
    std::erase_if(held_, [&](const Memory& each) { return each.data == reinterpret_cast<std::byte*>(data); });
  }

  // The engine keeps the statistics.
  int64_t bytes_allocated() const override { return 0; }
  int64_t total_bytes_allocated() const override { return 0; }
  int64_t num_allocations() const override { return 0; }
  std::string backend_name() const override { return "headrace"; }

  Memory around(const void* place) const {
    const auto found = std::ranges::find_if(held_, [&](const Memory& each) {
      return reinterpret_cast<uintptr_t>(place) - reinterpret_cast<uintptr_t>(each.data) < each.size;
    });
    return found == held_.end() ? Memory() : *found;
  }

 private:
  Memory (*allocate_)(size_t);
  std::vector<Memory> held_;
};

// The bytes of a leaf's pages.
class PageBytes : public arrow::io::InputStream {
 public:
  PageBytes(const Reading& reading, const Extent& extent, arrow::MemoryPool& pool)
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

// The data page that is being read.
struct Bookmark {
  int64_t offset = 0;  // 0 before the first
  int64_t first_entry = 0;
  bool follows_a_dictionary = false;
  bool uses_the_dictionary = false;
};

// Gives the dictionary and then the pages from a bookmark on, which it keeps up to date.
class MarkedPages : public parquet::PageReader {
 public:
  MarkedPages(const StoredLeaf& stored, const Reading& reading, arrow::MemoryPool& pool, Bookmark& mark)
      : bytes_(std::make_shared<PageBytes>(reading, stored.extent, pool)),
        mark_(mark),
        next_entry_(mark.first_entry) {
    if (mark.offset > 0 && !mark.follows_a_dictionary) bytes_->go_to(mark.offset);
    parquet::ReaderProperties properties(&pool);
    properties.set_page_checksum_verification(true);
    pages_ = Open(bytes_, stored.extent.entries - mark.first_entry, stored.codec, properties,
                  stored.descriptor, stored.is_always_compressed);
  }

  std::shared_ptr<parquet::Page> NextPage() override {
    for (;;) {
      const int64_t offset = bytes_->position();
      std::shared_ptr<parquet::Page> page = pages_->NextPage();
      if (!page) return page;
      if (page->type() == parquet::PageType::DICTIONARY_PAGE) {
        if (mark_.offset > offset) bytes_->go_to(mark_.offset);
        mark_.follows_a_dictionary |= mark_.offset == 0;
        return page;
      }
      const auto& data = static_cast<const parquet::DataPage&>(*page);
      if (data.num_values() == 0) continue;
      mark_.offset = offset;
      mark_.first_entry = std::exchange(next_entry_, next_entry_ + data.num_values());
      mark_.uses_the_dictionary = data.encoding() == parquet::Encoding::RLE_DICTIONARY ||
                                  data.encoding() == parquet::Encoding::PLAIN_DICTIONARY;
      return page;
    }
  }

  void set_max_page_header_size(uint32_t size) override { pages_->set_max_page_header_size(size); }

 private:
  std::shared_ptr<PageBytes> bytes_;
  std::unique_ptr<parquet::PageReader> pages_;
  Bookmark& mark_;
  int64_t next_entry_;
};

template <typename Stored>
class TypedReader : public LeafReader {
 public:
  TypedReader(const StoredLeaf& stored, Reading reading)
      : stored_(stored), reading_(std::move(reading)), pool_(reading_.allocate) {}

  Run next(int64_t most) override {
    if (!open_) open();
    most = std::min(most, kMostRunEntries);
    auto* defined = room<int16_t>(open_->defined, most);
    auto* repeated =
        stored_.descriptor.max_repetition_level() > 0 ? room<int16_t>(open_->repeated, most) : nullptr;
    auto* values = room<Value>(open_->values, most);
    Run run{.defined = defined, .repeated = repeated};
    run.entries = open_->reader->ReadBatch(most, defined, repeated, values, &run.count);
    if (stored_.leaf.kind == Leaf::Kind::Null && run.count > 0)
      throw std::runtime_error("a column of nulls has a value");
    given_ += run.entries;
    run.values = converted({values, static_cast<size_t>(run.count)}, run);
    return run;
  }

  void rest(int64_t unused) override {
    given_ -= unused;
    open_.reset();
  }

 private:
  using Value = Stored::c_type;
  static constexpr bool kIsBytes =
      std::is_same_v<Value, parquet::ByteArray> || std::is_same_v<Value, parquet::FixedLenByteArray>;

  struct Open {
    std::shared_ptr<parquet::TypedColumnReader<Stored>> reader;
    Memory defined;
    Memory repeated;
    Memory values;
    Memory converted;
    std::vector<std::string> spellings;
  };

  void open() {
    const int64_t passed = given_ - mark_.first_entry;
    auto pages = std::make_unique<MarkedPages>(stored_, reading_, pool_, mark_);
    open_ = std::make_unique<Open>();
    open_->reader = std::static_pointer_cast<parquet::TypedColumnReader<Stored>>(
        parquet::ColumnReader::Make(&stored_.descriptor, std::move(pages), &pool_));
    if (passed > 0 && open_->reader->Skip(passed) != passed) throw std::runtime_error("its data stops short");
  }

  template <typename T>
  T* room(Memory& memory, size_t count) const {
    if (memory.size < count * sizeof(T)) memory = reading_.allocate(count * sizeof(T));
    return reinterpret_cast<T*>(memory.data);
  }

  template <typename Convert>
  const void* each(std::span<const Value> values, Convert convert) {
    auto* out = room<decltype(convert(values[0]))>(open_->converted, values.size());
    std::ranges::transform(values, out, convert);
    return out;
  }

  Text text_of(const Value& value) const {
    const auto* data = reinterpret_cast<const char*>(value.ptr);
    if constexpr (std::is_same_v<Value, parquet::ByteArray>) {
      return {value.len, data};
    } else {
      return {static_cast<uint32_t>(stored_.descriptor.type_length()), data};
    }
  }

  template <typename Decimal>
  const void* decimals(std::span<const Value> values) {
    const auto decimal_of = [this](const Value& value) -> Decimal {
      if constexpr (kIsBytes) {
        const Text text = text_of(value);
        PARQUET_ASSIGN_OR_THROW(const Decimal decimal,
                                Decimal::FromBigEndian(value.ptr, static_cast<int32_t>(text.size)));
        return decimal;
      } else {
        return Decimal(int64_t{value});
      }
    };
    const int scale = stored_.descriptor.type_scale();
    if (reading_.spells_decimals) {
      open_->spellings.resize(values.size());
      return each(values, [&, spelling = open_->spellings.begin()](const Value& value) mutable {
        const std::string& text = *spelling++ = decimal_of(value).ToString(scale);
        return Text{static_cast<uint32_t>(text.size()), text.data()};
      });
    }
    if (stored_.leaf.dtype == DType::Float64)
      return each(values, [&](const Value& value) { return decimal_of(value).ToDouble(scale); });
    return each(values, [&](const Value& value) {
      const Decimal decimal = decimal_of(value);
      const auto low = static_cast<int64_t>(decimal.little_endian_array()[0]);
      return Decimal(low) == decimal ? low : kTooLong;
    });
  }

  // From the few types that are stored to the leaf's own.
  const void* converted(std::span<const Value> values, Run& run) {
    const Leaf& leaf = stored_.leaf;
    if constexpr (kIsBytes || std::is_same_v<Value, int32_t> || std::is_same_v<Value, int64_t>) {
      if (leaf.kind == Leaf::Kind::Decimal || leaf.kind == Leaf::Kind::LongInteger) {
        const bool is_short = stored_.descriptor.type_precision() <= arrow::Decimal128::kMaxPrecision;
        return is_short ? decimals<arrow::Decimal128>(values) : decimals<arrow::Decimal256>(values);
      }
    }
    if constexpr (std::is_same_v<Value, int32_t>) {
      if (leaf.dtype == DType::Int64) return each(values, [](uint32_t value) { return int64_t{value}; });
      if (leaf.dtype == DType::Int16 || leaf.dtype == DType::UInt16)
        return each(values, [](int32_t value) { return static_cast<uint16_t>(value); });
      if (leaf.dtype == DType::Int8 || leaf.dtype == DType::UInt8)
        return each(values, [](int32_t value) { return static_cast<uint8_t>(value); });
    } else if constexpr (std::is_same_v<Value, parquet::Int96>) {
      // Spark's dates of 0001 and 9999 overflow nanoseconds.
      return each(values, parquet::Int96GetMicroSeconds);
    } else if constexpr (kIsBytes) {
      if (leaf.dtype == DType::Float16)
        return each(values, [](const Value& value) {
          return static_cast<uint16_t>(value.ptr[0] | value.ptr[1] << 8);
        });
      const auto filled =
          std::ranges::find_if(values, [&](const Value& value) { return text_of(value).size > 0; });
      if (mark_.uses_the_dictionary && filled != values.end()) run.dictionary = pool_.around(filled->ptr);
      if constexpr (std::is_same_v<Value, parquet::FixedLenByteArray>)
        return each(values, [&](const Value& value) { return text_of(value); });
    }
    return values.data();
  }

  StoredLeaf stored_;
  Reading reading_;
  EnginePool pool_;
  Bookmark mark_;
  int64_t given_ = 0;
  std::unique_ptr<Open> open_;  // last, as it uses the rest
};

}  // namespace

std::unique_ptr<LeafReader> leaf_reader(const StoredLeaf& stored, Reading reading) {
  const auto make = [&]<typename Stored>(Stored /*type*/) -> std::unique_ptr<LeafReader> {
    return std::make_unique<TypedReader<Stored>>(stored, std::move(reading));
  };
  switch (stored.descriptor.physical_type()) {
    case parquet::Type::BOOLEAN:
      return make(parquet::BooleanType());
    case parquet::Type::INT32:
      return make(parquet::Int32Type());
    case parquet::Type::INT64:
      return make(parquet::Int64Type());
    case parquet::Type::INT96:
      return make(parquet::Int96Type());
    case parquet::Type::FLOAT:
      return make(parquet::FloatType());
    case parquet::Type::DOUBLE:
      return make(parquet::DoubleType());
    case parquet::Type::BYTE_ARRAY:
      return make(parquet::ByteArrayType());
    case parquet::Type::FIXED_LEN_BYTE_ARRAY:
      return make(parquet::FLBAType());
    default:
      throw std::runtime_error("a column has an unknown type");
  }
}

}  // namespace headrace::parquet_plugin
