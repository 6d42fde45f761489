#pragma once

#include "function/text/regex.h"
#include "function/tokens/part.h"

namespace headrace::fn::tokens {

// A pre-tokenizer. No token reaches across its words.
class WordSplitter {
 public:
  explicit WordSplitter(const Part& file);

  bool is_byte_level() const { return is_byte_level_; }

  // They lie in the text, or in `storage`.
  void split(std::string_view text, std::vector<std::string_view>& words, std::string& storage) const;

 private:
  struct Cut {
    Regex pattern;
    bool keeps_matches = true;
    bool keeps_gaps = true;
  };

  void add_split(const Part& part);

  std::vector<Cut> cuts_;
  bool is_byte_level_ = false;
  bool adds_space_ = false;
  bool cuts_as_gpt2_ = false;
};

}  // namespace headrace::fn::tokens
