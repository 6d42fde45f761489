#: menu: Recipes / A video classifier…
#: order: 540
#: folder: data
# The folder has a sub-folder of videos for each class. List those in `classes`.
headrace: 1
variables: {data: data, classes: [running, walking], batch: 4}
nodes:
  videos: {type: list_files, pattern: "${data}/*/*.{mp4,avi,mkv,mov,webm}"}
  shuffled: {type: shuffle, input: videos, buffer_size: all}
  clips:
    type: map
    input: shuffled
    note: Only the clip's part of the file is read. All its frames get the same crop and flip.
    fn: |
      def clips(path):
          x = decode_video(read_file(path), frames=16, stride=4, start="random")
          x = random_flip(random_resized_crop(x, 224, scale=[0.4, 1]))
          x = normalize(x, [123.675, 116.28, 103.53], [58.395, 57.12, 57.375])
          return {"clip": transpose(x, [3, 0, 1, 2]), "label": lookup(path.split("/")[-2], classes)}
  batches: {type: batch, input: clips, batch_size: "${batch}"}
  ahead: {type: prefetch, input: batches}
  train: {type: consumer, input: ahead, step_ms: 20, epochs: 3}
