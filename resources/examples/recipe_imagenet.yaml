#: menu: Recipes / ImageNet training…
#: order: 510
#: folder: photos
# RandAugment, random erasing, MixUp and CutMix, channels first, in half precision.
headrace: 1
variables:
  photos: photos
  classes: 1000
  size: 224
  batch: 64
nodes:
  files: {type: image_folder, path: "${photos}"}
  shuffled: {type: shuffle, input: files, buffer_size: all}
  part: {type: shard, input: shuffled}
  augment:
    type: map
    input: part
    note: >-
      What is done to one photo goes here, and what mixes photos goes after the batch. Set classes to the
      number of sub-folders.
    fn: |
      def augment(image, label):
          x = random_resized_crop(decode_image(image), size)
          x = rand_augment(random_flip(x), num_ops=2, magnitude=9)
          x = normalize(x, [123.675, 116.28, 103.53], [58.395, 57.12, 57.375])
          x = random_erasing(x, p=0.25)
          return {"image": float16(transpose(x, [2, 0, 1])), "label": label}
  batches: {type: batch, input: augment, batch_size: "${batch}"}
  mix:
    type: map
    input: batches
    note: Each photo is mixed with the one before it in the batch, and so is its label.
    fn: |
      def mix(image, label):
          label = one_hot(label, classes)
          if random_uniform() < 0.5:
              image, label = mixup(image, label, alpha=0.2)
          else:
              image, label = cutmix(image, label, alpha=1)
          return {"image": image, "label": label}
  ahead: {type: prefetch, input: mix}
  train: {type: consumer, input: ahead, step_ms: 20, epochs: 3}
