#: menu: Recipes / ImageNet evaluation…
#: order: 515
#: folder: photos
# Each photo's middle, as timm prepares it for a pretrained model.
headrace: 1
variables:
  photos: photos
  size: 224
  crop_share: 0.95
  batch: 64
nodes:
  files: {type: image_folder, path: "${photos}"}
  prepare:
    type: map
    input: files
    note: >-
      crop_share is the model's crop_pct in timm. Pillow ignores a photo's EXIF orientation, so published
      accuracies do too, and hence orient=False.
    fn: |
      def prepare(image, label):
          x = decode_image(image, orient=False)
          x = resize(x, int(size / crop_share), method="bicubic")
          x = center_crop(x, size)
          x = normalize(x, [123.675, 116.28, 103.53], [58.395, 57.12, 57.375])
          return {"image": float16(transpose(x, [2, 0, 1])), "label": label}
  batches: {type: batch, input: prepare, batch_size: "${batch}"}
  ahead: {type: prefetch, input: batches}
  evaluate: {type: consumer, input: ahead, step_ms: 20}
