# What fashion_mnist.py trains and tests on. The script chooses the second chain with node="test_ahead".
headrace: 1
seed: 1
variables:
  data: /usr/share/datasets/fashion-mnist   # Debian's dataset-fashion-mnist
  batch: 256
nodes:
  images: {type: idx, path: "${data}/train-images-idx3-ubyte.gz", field: image}
  labels: {type: idx, path: "${data}/train-labels-idx1-ubyte.gz", field: label}
  pairs: {type: zip, inputs: [images, labels]}
  kept: {type: cache, input: pairs}
  mixed: {type: shuffle, input: kept, buffer_size: all}
  mine:
    type: shard
    input: mixed
    note: All ranks shuffle alike, so each gets a new share of the pictures in every epoch.
  augment:
    type: map
    input: mine
    fn: |
      def augment(image, label):
          brightness = random_uniform(0.9, 1.1)
          return {"image": (image * brightness - 73) / 90, "label": int64(label)}
  batches: {type: batch, input: augment, batch_size: "${batch}"}
  ahead: {type: prefetch, input: batches}
  train: {type: consumer, input: ahead, step_ms: 8, epochs: 2}

  test_images: {type: idx, path: "${data}/t10k-images-idx3-ubyte.gz", field: image}
  test_labels: {type: idx, path: "${data}/t10k-labels-idx1-ubyte.gz", field: label}
  test_pairs: {type: zip, inputs: [test_images, test_labels]}
  test_mine: {type: shard, input: test_pairs}
  test_scaled: {type: map, input: test_mine, fn: "lambda image: (float32(image) - 73) / 90"}
  test_batches: {type: batch, input: test_scaled, batch_size: 1000}
  test_ahead: {type: prefetch, input: test_batches}
output: train
