#: menu: Recipes / Segmentation and detection…
#: order: 530
#: folder: data
# The folder has annotations.jsonl, with a line for each photo, and boxes as x1, y1, x2, y2 in pixels:
# {"image": "images/1.jpg", "mask": "masks/1.png", "boxes": [[48, 240, 195, 371]], "labels": [12]}
headrace: 1
variables:
  data: data
  size: 512
  batch: 8
nodes:
  annotations:
    type: jsonl
    path: "${data}/annotations.jsonl"
    types: {image: bytes, mask: bytes, boxes: "float32[?,4]", labels: "int64[?]"}
  shuffled: {type: shuffle, input: annotations, buffer_size: all}
  augment:
    type: map
    input: shuffled
    note: >-
      All that is in the dict gets the same crop and the same flip. Boxes that the crop leaves out are
      dropped, with their labels. A small photo is padded, and its mask with 255, for the loss to ignore.
    fn: |
      def augment(image, mask, boxes, labels):
          sample = {"image": decode_image(read_file(f"{data}/{image}")),
                    "mask": decode_mask(read_file(f"{data}/{mask}")),
                    "boxes": boxes, "labels": labels}
          sample = random_crop(sample, size, pad_if_needed=True, mask_fill=255)
          sample = random_flip(sample)
          x = normalize(sample["image"], [123.675, 116.28, 103.53], [58.395, 57.12, 57.375])
          return {**sample, "image": transpose(x, [2, 0, 1])}
  batches:
    type: padded_batch
    input: augment
    batch_size: "${batch}"
    pad_value: {labels: -1}
    note: Photos with fewer boxes than the others get rows of zeros, whose label is -1.
  ahead: {type: prefetch, input: batches}
  train: {type: consumer, input: ahead, step_ms: 20, epochs: 3}
