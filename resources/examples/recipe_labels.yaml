#: menu: Recipes / Images with a labels.csv…
#: order: 520
#: folder: data
# The folder holds labels.csv, with the columns id and label, and a file images/ID.jpg for each row.
headrace: 1
variables:
  data: pets
  classes: [bird, cat, dog]
  mean: [124, 116, 104]
  std: [58, 57, 57]
nodes:
  rows:
    type: csv
    path: "${data}/labels.csv"
    columns: [id, label]
    types: bytes
    note: Read as text, an id such as 0042 or 1e5 stays as its file spells it.
  named:
    type: map
    input: rows
    note: Put your own class names in the variable classes. A row with any other is an error.
    fn: |
      def named(id, label):
          return {"id": id, "path": f"{data}/images/{id}.jpg",
                  "label": lookup(label, classes)}

  training:
    type: split
    input: named
    fractions: {train: 0.8, validation: 0.2}
    part: train
    key: id
    note: The id alone decides a photo's part, so adding or sorting rows moves none.
  mixed: {type: shuffle, input: training, buffer_size: all}
  augment:
    type: map
    input: mixed
    fn: |
      def augment(path, label):
          x = decode_image(read_file(path))
          x = random_flip(random_resized_crop(x, 224))
          return {"image": normalize(x, mean, std), "label": label}
  batches: {type: batch, input: augment, batch_size: 32}
  ahead: {type: prefetch, input: batches}
  train: {type: consumer, input: ahead, step_ms: 20, epochs: 3}

  validation:
    type: split
    input: named
    fractions: {train: 0.8, validation: 0.2}
    part: validation
    key: id
  center:
    type: map
    input: validation
    fn: |
      def center(id, path, label):
          x = center_crop(resize(decode_image(read_file(path)), 256), 224)
          return {"image": normalize(x, mean, std), "label": label, "id": id}
  validation_batches: {type: batch, input: center, batch_size: 32}
  validation_ahead: {type: prefetch, input: validation_batches}
  validate: {type: consumer, input: validation_ahead, step_ms: 5}
output: train
