#include "nodes/catalogue.h"

namespace headrace {

// One line for each node, in the palette's order. NAME_node() is in NAME.cpp, or beside its nearest relative.
#define HEADRACE_NODES(NODE) \
  NODE(image_folder)         \
  NODE(coco)                 \
  NODE(yolo)                 \
  NODE(list_files)           \
  NODE(text_lines)           \
  NODE(csv)                  \
  NODE(jsonl)                \
  NODE(idx)                  \
  NODE(npy)                  \
  NODE(binary)               \
  NODE(parquet)              \
  NODE(tfrecord)             \
  NODE(webdataset)           \
  NODE(range)                \
  NODE(values)               \
  NODE(simulated)            \
  NODE(python_source)        \
  NODE(python_dataset)       \
  NODE(map)                  \
  NODE(python_map)           \
  NODE(python_flat_map)      \
  NODE(filter)               \
  NODE(python_filter)        \
  NODE(shuffle)              \
  NODE(sample)               \
  NODE(interleave)           \
  NODE(repeat)               \
  NODE(take)                 \
  NODE(skip)                 \
  NODE(split)                \
  NODE(exclude)              \
  NODE(shard)                \
  NODE(batch)                \
  NODE(padded_batch)         \
  NODE(bucket_by_length)     \
  NODE(pack)                 \
  NODE(unbatch)              \
  NODE(zip)                  \
  NODE(concatenate)          \
  NODE(mix)                  \
  NODE(cache)                \
  NODE(prefetch)             \
  NODE(consumer)

#define HEADRACE_DECLARE_NODE(name) NodeDescriptor name##_node();
#define HEADRACE_LIST_NODE(name) name##_node(),

HEADRACE_NODES(HEADRACE_DECLARE_NODE)

const Catalogue& builtin_catalogue() {
  static const Catalogue catalogue({HEADRACE_NODES(HEADRACE_LIST_NODE)});
  return catalogue;
}

}  // namespace headrace
