#: menu: Recipes / Multi-band TIFF…
#: order: 545
#: folder: data
# The folder has a sub-folder of 16-bit TIFF files for each class, as EuroSAT's has.
headrace: 1
variables: {data: data, size: 64, brightest: 10000, batch: 64}
nodes:
  scenes: {type: image_folder, path: "${data}"}
  shuffled: {type: shuffle, input: scenes, buffer_size: all}
  augment:
    type: map
    input: shuffled
    note: All the bands and all 16 bits are kept. Seen from above, any flip or quarter turn is as likely.
    fn: |
      def augment(image, label):
          x = decode_image(image, channels=None, dtype="uint16")
          x = random_flip(random_crop(x, size, pad_if_needed=True))
          x = np.rot90(x, random.randint(0, 3))
          return {"image": transpose(clip(x / brightest, 0, 1), [2, 0, 1]), "label": label}
  batches: {type: batch, input: augment, batch_size: "${batch}"}
  ahead: {type: prefetch, input: batches}
  train: {type: consumer, input: ahead, step_ms: 20, epochs: 3}
