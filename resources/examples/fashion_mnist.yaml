#: menu: Real data / Fashion-MNIST
#: order: 10
# 60,000 small pictures of clothes, shuffled and augmented for a pretend training loop.
headrace: 1
seed: 1
variables:
  data: /usr/share/datasets/fashion-mnist   # Debian's dataset-fashion-mnist
  batch: 512
nodes:
  images:
    type: idx
    path: "${data}/train-images-idx3-ubyte.gz"
    field: image
    note: >-
      Only the first epoch unpacks the files; the cache fills meanwhile, in the memory chart. Select augment
      and open Preview to see the pictures. Then set step_ms on train to 0, and run at full speed.
  labels: {type: idx, path: "${data}/train-labels-idx1-ubyte.gz", field: label}
  pairs: {type: zip, inputs: [images, labels]}
  kept: {type: cache, input: pairs}
  mixed: {type: shuffle, input: kept, buffer_size: 10000}
  augment:
    type: map
    input: mixed
    fn: |
      def augment(image):
          x = reshape(image, [28, 28, 1])
          x = random_crop(x, 28, padding=2)
          x = random_flip(x)
          return normalize(x, [73], [90])
  batches: {type: batch, input: augment, batch_size: "${batch}"}
  ahead: {type: prefetch, input: batches}
  train: {type: consumer, input: ahead, step_ms: 10, epochs: 4}
layout:
  images: [0, 0]
  labels: [0, 100]
  pairs: [300, 0]
  kept: [600, 0]
  mixed: [900, 0]
  augment: [0, 224]
  batches: [300, 224]
  ahead: [600, 224]
  train: [900, 224]
