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
      Watch the first epoch unpack the files while the cache fills in the memory chart; later epochs
      never touch them. Then select ahead, press B to bypass it, and run again: train starts to wait.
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
  pairs: [280, 0]
  kept: [540, 0]
  mixed: [800, 0]
  augment: [280, 144]
  batches: [540, 144]
  ahead: [800, 144]
  train: [1060, 144]
