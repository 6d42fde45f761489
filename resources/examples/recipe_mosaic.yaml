#: menu: Recipes / YOLO's mosaic…
#: order: 533
#: folder: data
# The folder has a YOLO data.yaml.
headrace: 1
variables: {data: data, size: 640, batch: 16}
nodes:
  photos: {type: yolo, path: "${data}/data.yaml"}
  shuffled: {type: shuffle, input: photos, buffer_size: all}
  passes: {type: repeat, input: shuffled, count: 4, note: An epoch then has as many mosaics as photos.}
  fours: {type: padded_batch, input: passes, batch_size: 4, drop_remainder: true}
  augment:
    type: map
    input: fours
    note: The rows of zeros that pad the boxes have no area, so the mosaic drops them.
    fn: |
      def load(file, boxes, labels):
          image = decode_image(file)
          sides = [max(round(side * size / max(image.shape[:2])), 1) for side in image.shape[:2]]
          return resize({"image": image, "boxes": boxes, "labels": labels}, sides)

      def augment(image, boxes, labels):
          sample = mosaic([load(image[i], boxes[i], labels[i]) for i in range(4)], size)
          sample = random_affine(sample, 0, [0.05, 0.05], [0.5, 1.5], method="bilinear", fill=114)
          sample = random_flip(center_crop(sample, size))
          x = color_jitter(sample["image"], brightness=0.4, saturation=0.7, hue=0.015)
          return {**sample, "image": transpose(x, [2, 0, 1])}
  batches: {type: padded_batch, input: augment, batch_size: "${batch}", pad_value: {labels: -1}}
  ahead: {type: prefetch, input: batches}
  train: {type: consumer, input: ahead, step_ms: 20, epochs: 3}
