#pragma once

#include "formats/block_reader.h"
#include "formats/record_format.h"
#include "formats/text/encodings.h"

namespace headrace {

inline constexpr size_t kMaxTextRecordBytes = size_t{64} << 20;
// How much of a file's start decides how it is read. It is independent of the block size, so that results are
// too.
inline constexpr size_t kSampleBytes = size_t{64} << 10;

inline constexpr int64_t kAfterJump = int64_t{1} << 60;

enum class LineEnds {
  Lf,   // or CR LF; a CR on its own is part of the line
  Any,  // also a CR on its own
};

constexpr bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }
int64_t count_line_ends(std::string_view text, LineEnds ends);

struct TextOptions {
  std::string encoding = "utf-8";  // as known_encoding() gives it
  size_t block_bytes = kBlockBytes;
};

// Whole records, in UTF-8. It ends with a line end, even where the file does not.
struct TextBlock {
  Bytes text;
  int64_t first_line;
  int64_t lines;
  LineEnds ends;
  RecordNamesPtr names;  // by line
  std::string encoding;  // the file's own
  int64_t offset;        // in the decoded file
  bool ends_file;

  bool has_undecodable(std::string_view part) const {
    return encoding != "utf-8" && encoding != kUndecoded && part.find(kUndecodable) != std::string_view::npos;
  }

  // Calls `visit(line, number)` for each, without its line end.
  template <typename Visit>
  void for_each_line(Visit visit) const {
    std::string_view rest = text.view();
    for (int64_t number = first_line; !rest.empty(); ++number) {
      const size_t end = ends == LineEnds::Lf ? rest.find('\n') : rest.find_first_of("\r\n");
      visit(rest.substr(0, end > 0 && rest[end - 1] == '\r' ? end - 1 : end), number);
      rest.remove_prefix(rest[end] == '\r' && rest.substr(end + 1).starts_with('\n') ? end + 2 : end + 1);
    }
  }
};

// A file of text, decoded and cut between records.
class TextFile : public RecordFile {
 public:
  // Returns the length of the whole records at the start of `text`. `last_chance` means that an earlier call
  // found none and no more text is coming.
  using Cut = std::function<size_t(std::string_view text, bool last_chance)>;
  using Parse = std::function<std::vector<Chunk>(const TextBlock&)>;

  // A byte-order mark is dropped, and overrides the stated encoding.
  TextFile(std::string path, const TextOptions& options);

  const std::string& path() const { return path_; }
  const std::string& encoding() const { return options_.encoding; }
  int64_t line() const { return line_; }
  void count_any_line_end() { ends_ = LineEnds::Any; }
  // The next `bytes`, or all that is left. Valid until the next call of anything else.
  std::string_view peek(size_t bytes);
  void throw_if_damaged() const { reader_.throw_if_damaged(); }
  // Passes over text that has been peeked at.
  void skip(size_t bytes);

  // Sets how records are delimited, which is by lines otherwise. Blocks become `scale` times the usual size.
  void cut_by(Cut cut, size_t scale);
  // For a format whose records cannot be found from the middle.
  void forbid_jumps() { may_jump_ = false; }
  // Goes on from some record a little after `offset`, unless it is past that already or cannot seek. From
  // then on, lines are numbered from kAfterJump plus the offset.
  void jump_near(int64_t offset);
  void parse_by(Parse parse) { parse_ = std::make_shared<const Parse>(std::move(parse)); }

  std::optional<RecordBlock> next_block() override;
  bool go_to(std::span<const int64_t> cursor) override;

 private:
  BlockReader open_start();
  void start_decoding();
  size_t whole_records(std::string_view text, bool last_chance) const;
  size_t next_cut();

  std::string path_;
  TextOptions options_;
  RecordNamesPtr names_;
  bool may_jump_ = true;
  BlockReader reader_;
  bool decoded_ = false;
  LineEnds ends_ = LineEnds::Lf;
  int64_t line_ = 1;
  Cut cut_;
  std::shared_ptr<const Parse> parse_;
};

}  // namespace headrace
