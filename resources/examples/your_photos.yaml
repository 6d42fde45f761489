#: menu: Real data / A folder of your photos…
#: order: 20
#: folder: photos
# The usual recipe for training an image classifier. Each sub-folder is a class; a flat folder works too.
headrace: 1
variables:
  photos: photos
  size: 224
nodes:
  files:
    type: image_folder
    path: "${photos}"
    note: >-
      Nearly all the time goes to augment, which decodes the photos: it has a row on the timeline for
      each core. Damaged photos are skipped, and listed under Problems. Set step_ms on train to your
      model's step, to learn whether this machine could keep it fed.
  mixed: {type: shuffle, input: files, buffer_size: all}
  augment:
    type: map
    input: mixed
    on_error: skip
    fn: |
      def augment(image, label):
          x = decode_image(image)
          x = random_resized_crop(x, size)
          x = random_flip(x)
          x = normalize(x, [124, 116, 104],
                           [58, 57, 57])
          return {"image": x, "label": label}
  batches: {type: batch, input: augment, batch_size: 32}
  ahead: {type: prefetch, input: batches}
  train: {type: consumer, input: ahead, step_ms: 20, epochs: 5}
