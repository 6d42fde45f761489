#: menu: Recipes / DINO's multi-crop…
#: order: 517
#: folder: data
# The folder has photos, in sub-folders or not.
headrace: 1
variables: {data: data, local_crops: 8, batch: 16}
nodes:
  photos: {type: image_folder, path: "${data}"}
  shuffled: {type: shuffle, input: photos, buffer_size: all}
  views:
    type: map
    input: shuffled
    note: Each photo is decoded once, and each of its views has draws of its own.
    fn: |
      def view(photo, size, scale, blur, invert=0):
          x = random_flip(random_resized_crop(photo, size, scale, method="bicubic"))
          if random.random() < 0.8:
              x = color_jitter(x, 0.4, 0.4, 0.2, 0.1)
          if random.random() < 0.2:
              x = grayscale(x, 3)
          if random.random() < blur:
              x = gaussian_blur(x, 13, [0.1, 2])
          if random.random() < invert:
              x = solarize(x)
          return transpose(normalize(x, [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]), [2, 0, 1])

      def views(image):
          photo = decode_image(image)
          return {"first_image": view(photo, 224, [0.4, 1], blur=1),
                  "second_image": view(photo, 224, [0.4, 1], blur=0.1, invert=0.2),
                  "local_images": [view(photo, 96, [0.05, 0.4], blur=0.5) for _ in range(local_crops)]}
  batches: {type: batch, input: views, batch_size: "${batch}", drop_remainder: true}
  ahead: {type: prefetch, input: batches}
  train: {type: consumer, input: ahead, step_ms: 20, epochs: 3}
