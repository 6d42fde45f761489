#include "formats/records/parquet_file.h"

#include <algorithm>

#include "formats/records/record_formats.h"
#include "io/random_access.h"

namespace headrace::parquet {
namespace {

// What Arrow holds for each leaf of each row group, and for the leaf itself.
constexpr size_t kFooterEntryBytes = 1000;

parquet_plugin::Open plugin_entry() {
  static void* const symbol = parquet_plugin::symbol_named(parquet_plugin::kOpenSymbol);
  return *static_cast<const parquet_plugin::Open*>(symbol);
}

void add_leaves(const Node& node, std::vector<int>& leaves) {
  if (node.kind == Node::Kind::Scalar) leaves.push_back(node.leaf);
  for (const Node& child : node.children) add_leaves(child, leaves);
}

// Lists a schema's columns.
class ColumnFinder {
 public:
  ColumnFinder(const std::vector<Leaf>& leaves, std::vector<StoredColumn>& out)
      : leaves_(leaves), out_(out) {}

  void visit(const Node& node, const std::string& name) {
    if (node.kind == Node::Kind::Scalar || node.kind == Node::Kind::Map) add(node, name);
    if (node.kind == Node::Kind::Struct) {
      parents_.push_back(name);
      for (const Node& member : node.children) visit(member, name + '_' + member.name);
      parents_.pop_back();
    } else if (node.kind != Node::Kind::Scalar) {
      lists_.push_back(&node);
      visit(node.children.front(), name);
      lists_.pop_back();
    }
  }

 private:
  void add(const Node& node, const std::string& name) {
    StoredColumn column{name, parents_, node};
    add_leaves(node, column.leaves);
    if (node.kind == Node::Kind::Scalar) {
      column.type = tensor_of(leaves_[node.leaf].dtype);
    } else if (std::ranges::any_of(column.leaves,
                                   [&](int leaf) { return leaves_[leaf].kind == Leaf::Kind::Binary; })) {
      return;  // JSON cannot hold binary values, so such a map has only its keys and its values
    }
    column.is_of_a_map = !lists_.empty() && lists_.front()->kind == Node::Kind::Map;
    for (auto list = lists_.rbegin(); list != lists_.rend(); ++list) {
      Node outer{Node::Kind::List, {}, (*list)->defined, (*list)->repeated, (*list)->sizes};
      outer.children.push_back(std::move(column.root));
      column.root = std::move(outer);
    }
    out_.push_back(std::move(column));
  }

  std::optional<TensorType> tensor_of(DType dtype) const {
    TensorType type{dtype};
    for (const Node* list : lists_) {
      if (list->is_permuted || type.shape.rank() + std::max<size_t>(list->sizes.size(), 1) > kMaxElementRank)
        return std::nullopt;
      if (list->sizes.empty()) type.shape.push_back(kUnknownSize);
      for (const int64_t size : list->sizes) type.shape.push_back(std::max(size, kUnknownSize));
    }
    return type;
  }

  const std::vector<Leaf>& leaves_;
  std::vector<StoredColumn>& out_;
  std::vector<std::string> parents_;
  std::vector<const Node*> lists_;
};

}  // namespace

OpenFile::OpenFile(std::string path_to_open) : path(std::move(path_to_open)) {
  const std::shared_ptr<const RandomAccessFile> bytes = open_unpacked(path);
  read_at = [bytes](int64_t offset, std::span<std::byte> out) { return bytes->read_at(offset, out); };
  through_arrow([&] { return path + " is not a whole Parquet file"; },
                [&] {
                  file = plugin_entry()(bytes->size(), read_at);
                  for (int group = 0; group < file->row_groups(); ++group) {
                    groups.push_back({rows, file->rows_in(group)});
                    if (groups.back().rows < 0 || __builtin_add_overflow(rows, groups.back().rows, &rows))
                      fail("{} is damaged: row group {} claims {} rows.", path, group, groups.back().rows);
                  }
                });
  ColumnFinder finder(file->leaves(), columns);
  for (const Node& column : file->columns()) finder.visit(column, column.name);
  footer.set((groups.size() + 1) * file->leaves().size() * kFooterEntryBytes);
}

bool OpenFile::is_all_null(const StoredColumn& column) const {
  if (column.root.kind != Node::Kind::Scalar) return false;
  return leaf_of(column).kind == Leaf::Kind::Null ||
         through_arrow([&] { return path + " is damaged"; },
                       [&] { return file->is_all_null(column.root.leaf); });
}

parquet_plugin::Extent OpenFile::extent(int group, int leaf) const {
  return through_arrow([&] { return fmt::format("row group {} of {} is damaged", group, path); },
                       [&] { return file->extent(group, leaf); });
}

}  // namespace headrace::parquet

void headrace::load_parquet_reader() { parquet::plugin_entry(); }
