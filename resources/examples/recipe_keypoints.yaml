#: menu: Recipes / COCO keypoints…
#: order: 536
#: folder: data
# The folder is COCO's own, with annotations/ and train2017/.
headrace: 1
variables:
  data: data
  size: 512
  batch: 8
  mirrored: [0, 2, 1, 4, 3, 6, 5, 8, 7, 10, 9, 12, 11, 14, 13, 16, 15]
nodes:
  people:
    type: coco
    path: "${data}/annotations/person_keypoints_train2017.json"
    images: "${data}/train2017"
    with: [boxes, keypoints]
  shuffled: {type: shuffle, input: people, buffer_size: all}
  labelled: {type: filter, input: shuffled, fn: "lambda keypoints: sum(keypoints[..., 2] > 0) >= 10"}
  augment:
    type: map
    input: labelled
    note: A flip also swaps each left keypoint with its right one.
    fn: |
      def augment(image, boxes, labels, keypoints, iscrowd):
          sample = {"image": decode_image(image), "boxes": boxes[~iscrowd],
                    "labels": labels[~iscrowd], "keypoints": keypoints[~iscrowd]}
          sample = random_affine(letterbox(sample, size), 30, [0.1, 0.1], [0.75, 1.5], method="bilinear", fill=114)
          sample = random_flip(sample, flip_order=mirrored)
          x = normalize(sample["image"], [123.675, 116.28, 103.53], [58.395, 57.12, 57.375])
          return {**sample, "image": transpose(x, [2, 0, 1])}
  batches: {type: padded_batch, input: augment, batch_size: "${batch}", pad_value: {labels: -1}}
  ahead: {type: prefetch, input: batches}
  train: {type: consumer, input: ahead, step_ms: 20, epochs: 3}
