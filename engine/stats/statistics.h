#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/data/chunk.h"
#include "stats/distinct_sketch.h"
#include "stats/moments.h"

namespace headrace::stats {

inline constexpr int64_t kMostDistinct = 250'000;
inline constexpr int64_t kMostDistinctFloats = 1'000;
inline constexpr size_t kLongestListedText = 1'000;
inline constexpr int64_t kMostChannels = 4'096;
// The limit on all the fields' lists of values together. It keeps the file small enough to load as a
// variable.
inline constexpr int64_t kMostListedBytes = 20 << 20;

// The count of each value while there are few enough to list. After that, an estimate of how many are
// distinct.
struct Vocabulary {
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  // Texts as they are, and numbers as the bytes of an int64 or a double.
  std::unordered_map<std::string, int64_t, Hash, std::equal_to<>> counts;
  // An upper bound on the list's size in the file. It stops changing once the list is dropped.
  int64_t bytes = 0;
  std::string unlisted;  // why there is no list, as in "over 1,000 values"; empty if there is one
  DistinctSketch sketch;

  void give_up(std::string why);
};

struct FieldStatistics {
  Field field;
  // The channel axis counted from the end (-1 or -3), so that batching does not change it. 0 if there is
  // none.
  int channel_axis = 0;
  std::vector<Moments> channels;  // one, if there is no such axis; none for text
  int64_t texts = 0;              // not counting empty ones
  int64_t empty_texts = 0;
  Moments lengths;  // of each text, or else of each element's first axis
  Vocabulary vocabulary;

  bool is_text() const { return field.type.dtype == DType::Bytes; }
  Moments overall() const;
  int64_t count() const;
  int64_t missing() const;  // NaN, or empty text
  // Returns an estimate only for a field whose values are not listed, and never for floats.
  std::optional<int64_t> distinct_estimate() const;

  struct Listed {
    std::string_view text;
    Moments::Real number;
    int64_t count;
  };
  // Sorted in ascending order, text by its bytes.
  std::vector<Listed> values() const;
};

// Describes a stream of elements, in memory that does not grow with their number. How they are divided into
// chunks changes no result.
class Statistics {
 public:
  // Deferred bytes must have been loaded. Throws Error if the fields' names or types differ from earlier
  // chunks'. After Cancelled, only part of the chunk has been counted.
  void add(const Chunk& chunk);

  int64_t elements = 0;
  std::vector<FieldStatistics> fields;

 private:
  void adopt(const Signature& signature);
  void drop_longest_lists();

  SignaturePtr signature_;
  std::vector<int> column_of_field_;
};

// The file has a member for each field. Throws Error if a field has the name of the member that holds the
// version.
std::string to_json(const Statistics& statistics);

// Everything needed to resume later and get a bit-identical result.
std::string save_state(const Statistics& statistics);
// Reads what save_state() wrote. Throws Error if it is damaged.
Statistics load_state(std::string_view saved);

}  // namespace headrace::stats
