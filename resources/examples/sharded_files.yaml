#: menu: Real data / Sharded files: photos in tar files…
#: order: 30
#: folder: shards
# WebDataset shards, in which each sample has a .jpg file and a .cls file that holds its class's number.
headrace: 1
variables:
  shards: shards
nodes:
  files: {type: list_files, pattern: "${shards}/*.tar"}
  samples: {type: webdataset, path: "${item.path}"}
  mixed: {type: interleave, input: files, each: samples, cycle_length: 4}
  decode:
    type: map
    input: mixed
    fn: |
      def decode(jpg, cls):
          x = decode_image(jpg)
          x = resize(x, 256)
          x = center_crop(x, 224)
          return {"image": x,
                  "label": int(cls)}
  kept:
    type: cache
    input: decode
    note: >-
      The first epoch fills this cache, as the Memory tab shows, and later ones only read it. Each photo takes
      147 KiB: for a set that does not fit, give it a path on disk, or bypass it.
  batches: {type: batch, input: kept, batch_size: 32}
  ahead: {type: prefetch, input: batches}
  train: {type: consumer, input: ahead, step_ms: 20, epochs: 3}
