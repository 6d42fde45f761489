#include "parquet_plugin/leaf_reader.h"

#include <arrow/util/decimal.h>
#include <parquet/encoding.h>

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "parquet_plugin/dictionary_indices.h"
#include "parquet_plugin/pages.h"

namespace headrace::parquet_plugin {
namespace {

using parquet::Encoding;

// So that a run stays in a core's cache.
constexpr int64_t kMostRunEntries = 2048;
constexpr const char* kTooFew = "a page has too few values";

static_assert(sizeof(Text) == sizeof(parquet::ByteArray) &&
              offsetof(Text, data) == offsetof(parquet::ByteArray, ptr));

template <typename T>
T* room(const Reading& reading, Memory& memory, size_t count) {
  if (memory.data == nullptr || memory.size < count * sizeof(T)) memory = reading.allocate(count * sizeof(T));
  return reinterpret_cast<T*>(memory.data);
}

// A data page's levels.
class Levels {
 public:
  // Returns the rest of the page, which is its values.
  std::span<const uint8_t> start(const parquet::DataPage& page, const parquet::ColumnDescriptor& descriptor) {
    std::span<const uint8_t> rest(page.data(), page.size());
    const auto* v1 = page.type() == parquet::PageType::DATA_PAGE
                         ? static_cast<const parquet::DataPageV1*>(&page)
                         : nullptr;
    // Returns how many bytes they take.
    const auto start_one = [&](parquet::LevelDecoder& decoder, int16_t most, bool repeats) -> size_t {
      if (v1 != nullptr) {
        return most == 0 ? 0
                         : decoder.SetData(
                               repeats ? v1->repetition_level_encoding() : v1->definition_level_encoding(),
                               most, page.num_values(), rest.data(), static_cast<int32_t>(rest.size()));
      }
      const auto& v2 = static_cast<const parquet::DataPageV2&>(page);
      const int32_t size = repeats ? v2.repetition_levels_byte_length() : v2.definition_levels_byte_length();
      if (size < 0 || size > std::ssize(rest)) throw std::runtime_error("a page is too small for its levels");
      if (most > 0) decoder.SetDataV2(size, most, page.num_values(), rest.data());
      return size;
    };
    const auto pass = [&](size_t size) {
      if (size > rest.size()) throw std::runtime_error("a page is too small for its levels");
      return rest.subspan(size);
    };
    const int16_t full = descriptor.max_definition_level();
    rest = pass(start_one(repeated, descriptor.max_repetition_level(), true));
    const size_t size = start_one(defined, full, false);
    is_full = full == 0 || defined.CountUpTo(full, page.num_values()).matching_count == page.num_values();
    if (!is_full) start_one(defined, full, false);
    return pass(size);
  }

  parquet::LevelDecoder repeated;
  parquet::LevelDecoder defined;
  bool is_full = true;  // every entry has a value
};

// Decodes values that are not indices, from the few types that are stored to the leaf's own.
template <typename Stored>
class ValueDecoder {
 public:
  using Value = Stored::c_type;
  static constexpr bool kIsBytes =
      std::is_same_v<Value, parquet::ByteArray> || std::is_same_v<Value, parquet::FixedLenByteArray>;

  ValueDecoder(const StoredLeaf& stored, const Reading& reading, EnginePool& pool)
      : stored_(stored), reading_(reading), pool_(pool) {}

  void start(Encoding::type encoding, int count, std::span<const uint8_t> bytes) {
    rest_ = bytes;
    decoder_.reset();
    if (encoding == Encoding::PLAIN && needs_no_conversion()) return;
    decoder_ = parquet::MakeTypedDecoder<Stored>(encoding, &stored_.descriptor, &pool_);
    decoder_->SetData(count, bytes.data(), static_cast<int>(bytes.size()));
  }

  // The result is valid until the next call.
  const void* read(int64_t count) {
    if (!decoder_) {
      if (count * sizeof(Value) > rest_.size()) throw std::runtime_error(kTooFew);
      return std::exchange(rest_, rest_.subspan(count * sizeof(Value))).data();
    }
    auto* values = room<Value>(reading_, values_, count);
    if (count > 0 && decoder_->Decode(values, static_cast<int>(count)) != count)
      throw std::runtime_error(kTooFew);
    return converted({values, static_cast<size_t>(count)});
  }

  // Where the texts lie if they are in the page, and so stay as they are.
  Memory memory_of_texts() const {
    const bool are_in_page = kIsBytes && spellings_.empty() && decoder_->encoding() == Encoding::PLAIN;
    return are_in_page ? pool_.around(rest_.data()) : Memory();
  }

 private:
  bool needs_no_conversion() const {
    const Leaf& leaf = stored_.leaf;
    if (leaf.kind != Leaf::Kind::Plain && leaf.kind != Leaf::Kind::UInt64) return false;
    return std::is_floating_point_v<Value> || std::is_same_v<Value, int64_t> ||
           (std::is_same_v<Value, int32_t> && leaf.dtype == DType::Int32);
  }

  template <typename Convert>
  const void* each(std::span<const Value> values, Convert convert) {
    auto* out = room<decltype(convert(values[0]))>(reading_, converted_, values.size());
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
    const auto decimal_of = [&](const Value& value) -> Decimal {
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
      spellings_.resize(values.size());
      return each(values, [&, spelling = spellings_.begin()](const Value& value) mutable {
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

  const void* converted(std::span<const Value> values) {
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
      if constexpr (std::is_same_v<Value, parquet::FixedLenByteArray>)
        return each(values, [&](const Value& value) { return text_of(value); });
    }
    return values.data();
  }

  const StoredLeaf& stored_;
  const Reading& reading_;
  EnginePool& pool_;
  std::span<const uint8_t> rest_;
  std::unique_ptr<typename parquet::EncodingTraits<Stored>::Decoder> decoder_;
  Memory values_;
  Memory converted_;
  std::vector<std::string> spellings_;
};

template <typename Stored>
class TypedReader : public LeafReader {
 public:
  TypedReader(const StoredLeaf& stored, Reading reading)
      : stored_(stored), reading_(std::move(reading)), pool_(reading_.allocate) {}

  Run next(int64_t most) override {
    if (!open_) {
      open_.emplace(*this);
      for (int64_t passed = given_ - mark_.first_entry; passed > 0;) {
        const int64_t entries = read(passed).entries;
        if (entries == 0) throw std::runtime_error("its data stops short");
        passed -= entries;
      }
    }
    Run run = read(most);
    given_ += run.entries;
    return run;
  }

  void rest(int64_t unused) override {
    given_ -= unused;
    open_.reset();
  }

 private:
  struct Open {
    explicit Open(TypedReader& reader)
        : pages(reader.stored_, reader.reading_, reader.pool_, reader.mark_),
          dictionary_decoder(reader.stored_, reader.reading_, reader.pool_),
          values(reader.stored_, reader.reading_, reader.pool_) {}

    Pages pages;
    std::shared_ptr<parquet::Page> dictionary_page;
    ValueDecoder<Stored> dictionary_decoder;
    const void* dictionary = nullptr;
    int64_t dictionary_size = 0;

    std::shared_ptr<parquet::Page> page;
    int64_t entries_left = 0;
    Levels levels;
    std::optional<DictionaryIndices> indices;
    ValueDecoder<Stored> values;
    Memory defined_room;
    Memory repeated_room;
    Memory indices_room;
  };

  Run read(int64_t most) {
    Open& open = *open_;
    if (open.entries_left == 0 && !start_page(open)) return {};
    const int64_t entries = std::min({most, kMostRunEntries, open.entries_left});
    open.entries_left -= entries;
    const auto decode = [&](parquet::LevelDecoder& decoder, Memory& memory) {
      auto* levels = room<int16_t>(reading_, memory, entries);
      if (decoder.Decode(static_cast<int>(entries), levels) != entries)
        throw std::runtime_error("a page has too few levels");
      return levels;
    };
    Run run{.entries = entries, .count = entries};
    if (stored_.descriptor.max_repetition_level() > 0)
      run.repeated = decode(open.levels.repeated, open.repeated_room);
    if (!open.levels.is_full) {
      run.defined = decode(open.levels.defined, open.defined_room);
      run.count = count_at_least({run.defined, static_cast<size_t>(entries)},
                                 stored_.descriptor.max_definition_level());
    }
    if (stored_.leaf.kind == Leaf::Kind::Null && run.count > 0)
      throw std::runtime_error("a column of nulls has a value");
    if (open.indices) {
      auto* indices = room<uint32_t>(reading_, open.indices_room, entries + DictionaryIndices::kSpare);
      open.indices->read(run.count, indices);
      run.indices = indices;
      run.values = open.dictionary;
      run.dictionary_size = open.dictionary_size;
      run.memory_of_texts = open.dictionary_decoder.memory_of_texts();
    } else {
      run.values = open.values.read(run.count);
      run.memory_of_texts = open.values.memory_of_texts();
    }
    return run;
  }

  bool start_page(Open& open) {
    open.page.reset();
    if (ValueDecoder<Stored>::kIsBytes) open.pages.keep_last();
    while ((open.page = open.pages.next()) && open.page->type() == parquet::PageType::DICTIONARY_PAGE)
      read_dictionary(open);
    if (!open.page) return false;
    const auto& page = static_cast<const parquet::DataPage&>(*open.page);
    const std::span<const uint8_t> bytes = open.levels.start(page, stored_.descriptor);
    open.entries_left = page.num_values();
    open.indices.reset();
    if (page.encoding() != Encoding::RLE_DICTIONARY && page.encoding() != Encoding::PLAIN_DICTIONARY) {
      open.values.start(page.encoding(), page.num_values(), bytes);
    } else if (open.dictionary_page) {
      open.indices.emplace(bytes, open.dictionary_size);
    } else {
      throw std::runtime_error("a page has no dictionary");
    }
    return true;
  }

  void read_dictionary(Open& open) {
    const auto& page = static_cast<const parquet::DictionaryPage&>(*open.page);
    if (open.dictionary_page) throw std::runtime_error("a column has two dictionaries");
    if ((page.encoding() != Encoding::PLAIN && page.encoding() != Encoding::PLAIN_DICTIONARY) ||
        page.num_values() < 0 || page.num_values() > page.size())
      throw std::runtime_error("a dictionary is malformed");
    open.pages.keep_last();
    open.dictionary_page = open.page;
    open.dictionary_size = page.num_values();
    open.dictionary_decoder.start(Encoding::PLAIN, page.num_values(),
                                  {page.data(), static_cast<size_t>(page.size())});
    open.dictionary = open.dictionary_decoder.read(open.dictionary_size);
  }

  StoredLeaf stored_;
  Reading reading_;
  EnginePool pool_;
  Bookmark mark_;
  int64_t given_ = 0;
  std::optional<Open> open_;  // last, as it uses the rest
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
