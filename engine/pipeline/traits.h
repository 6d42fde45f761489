#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>

#include "core/node_role.h"
#include "pipeline/document/value.h"

// What the checker, the advisor, checkpoints, the profile and the designer need to know of a type of node.
// They ask these traits, and never go by the type's name.
namespace headrace {

class NodeSetup;

namespace model {
struct MemoryUse;
class StageView;
}  // namespace model

// A member that an initialiser cannot leave out.
template <typename T>
class Required {
 public:
  Required() = delete;
  template <std::convertible_to<T> Given>
  constexpr Required(const Given& value) : value_(value) {}

  constexpr operator T() const { return value_; }
  constexpr const T& operator*() const { return value_; }

 private:
  T value_;
};

// Whether a later element can come out before a failed one, because the node shuffles or passes elements
// over.
enum class Failures { InOrder, MayBeOvertaken };

// A node that keeps random access has it whenever its inputs do. Any other has it only if `describe` says so.
enum class InputAccess { Kept, Lost };

// A node that takes only the host's memory is given copies of elements that are on a GPU.
enum class InputMemory { HostOnly, HostOrGpu };

enum class Randomness {
  None,
  Seeded,      // it draws from the pipeline's seed
  OfUserCode,  // it is random if the user's code is
};

using FieldSet = std::set<std::string>;
// Nothing stands for all the fields that there are.
using FieldNames = std::optional<FieldSet>;

// Values for some of a node's parameters.
using Settings = std::vector<std::pair<std::string, Value>>;

// What a file holds. Where a folder has as many files of two kinds, the earlier kind is taken for its data.
enum class FileContent { Photos, Videos, Sounds, Records, Arrays, Table, JsonLines, Numbers, Text, Code };

// A kind of file for which a source is proposed when it is dropped on the designer. The file's path goes into
// the source's first parameter.
struct FileKind {
  FileContent content;
  std::string_view name;        // for messages
  std::string_view extensions;  // in lower case, with spaces between them
  // Optional: recognises a file with any other name by its first bytes.
  bool (*has_magic)(std::string_view start) = nullptr;
  // Optional: guesses other parameters from the first file, whose path the pipeline spells as `written`.
  Settings (*suggest)(const std::string& path, const std::string& written) = nullptr;
};

inline constexpr std::span<const FileKind> kNoFiles;

// No trait has a default, so a node does not compile until it has answered each.
struct NodeTraits {
  Required<NodeRole> role;
  Required<ElementFlow> flow;
  Required<Failures> failures;
  Required<Randomness> randomness;
  Required<UserCode> user_code;
  Required<InputAccess> input_access;
  Required<InputMemory> input_memory;
  // The input's fields whose values it looks at. A map adds those that it passes on, unless they become one
  // of its `unread` outputs.
  Required<FieldNames (*)(const NodeSetup& node, const FieldSet& unread)> fields_read;
  // What one pass holds at its fullest.
  Required<model::MemoryUse (*)(const model::StageView& stage)> memory;
  Required<std::span<const FileKind>> recognises;
};

inline FieldNames reads_no_fields(const NodeSetup& /*node*/, const FieldSet& /*unread*/) {
  return FieldSet();
}
inline FieldNames reads_all_fields(const NodeSetup& /*node*/, const FieldSet& /*unread*/) {
  return std::nullopt;
}

}  // namespace headrace
