#pragma once

#include "formats/block_reader.h"

namespace headrace {

// The encoding of a file whose bytes are wanted as they are.
inline constexpr std::string_view kUndecoded = "none";
// The name by which iconv knows an encoding. Throws Error if there is none.
std::string known_encoding(std::string_view name);
// What to say of text that is not UTF-8.
inline constexpr std::string_view kEncodingRemedy =
    "Set encoding to the one that it was saved in, such as windows-1252 or shift_jis.";
// "is not UTF-8. Set encoding ...", or the same of another encoding.
std::string is_not_in(std::string_view encoding);
// The start of `text`, in quotes and on one line, for a message.
std::string excerpt(std::string_view text);

// Stands in decoded text for bytes that the file's encoding does not have. It is never part of UTF-8.
inline constexpr char kUndecodable = '\xff';

// Gives the rest of `encoded` as UTF-8. `path` is for messages.
std::unique_ptr<Reader> decoding_reader(BlockReader encoded, const std::string& encoding,
                                        const std::string& path);

}  // namespace headrace
