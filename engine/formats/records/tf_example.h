#pragma once

#include <map>
#include <set>
#include <unordered_map>

#include "core/data/chunk.h"
#include "formats/typed_fields.h"

namespace headrace {

// The protocol buffer tf.train.Example: a map from names to lists of bytes, floats or integers.

inline constexpr size_t kMaxFeatures = 10'000;

// Which features to take, and as what.
struct ExampleSchema {
  // Each field has at most one unknown size. Unless `ignores_others`, any other feature fails its record.
  ExampleSchema(SignaturePtr signature, const DefaultOf& default_of, bool ignores_others);
  // The same but for these fields. It passes over any other feature too.
  ExampleSchema without(const std::set<std::string>& fields) const;

  SignaturePtr signature;
  std::vector<Tensor> default_rows;
  std::unordered_map<std::string_view, int> field_by_name;
  bool ignores_others;
};

// Parses records into one chunk. The records' bytes must stay valid until finish().
class ExampleParser {
 public:
  explicit ExampleParser(const ExampleSchema& schema);

  // If it throws Error, nothing has been added.
  void add(std::string_view record);
  int64_t rows() const { return rows_; }
  Chunk finish() const;

 private:
  struct Slot {
    const Field* field;
    int64_t count;  // of values in a row, or for each step along the unknown axis
    int unknown_axis;
    RowCollector values;
    std::string_view feature;  // in the present record
    bool is_list = false;      // and whether that is a SequenceExample's feature list
  };
  struct Guess {
    std::string_view name;
    int field;
  };

  void find_features(std::string_view record);
  int field_named(std::string_view name, size_t place);
  void end_row(Slot& slot, int64_t count, const Tensor& fallback) const;

  const ExampleSchema& schema_;
  std::vector<Slot> slots_;
  std::vector<Guess> last_order_;  // a record mostly has its features in the order of the one before
  int64_t rows_ = 0;
};

// Works out the features from some records.
class ExampleSurvey {
 public:
  // If it throws Error, nothing has been added.
  void add(std::string_view record);
  int64_t records() const { return records_; }
  // The fields are sorted by name. One that is sometimes missing gets an unknown size, unless it has a
  // default.
  Signature signature(const DefaultOf& default_of) const;

 private:
  struct Seen {
    std::optional<DType> dtype;
    int64_t count = 0;  // kUnknownSize if it varies
    int64_t records = 0;
  };

  std::map<std::string, Seen, std::less<>> features_;
  int64_t records_ = 0;
};

}  // namespace headrace
