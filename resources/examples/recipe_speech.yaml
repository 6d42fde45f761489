#: menu: Recipes / Speech to log-mel…
#: order: 550
#: folder: data
# The folder is laid out as LJSpeech is: metadata.csv, and the recordings in wavs/.
headrace: 1
variables:
  data: LJSpeech-1.1
  rate: 16000
  n_fft: 400
  hop: 160
nodes:
  clips:
    type: csv
    path: "${data}/metadata.csv"
    names: [clip, written, spoken]
    types: bytes
    delimiter: "|"
    quote: none
    note: The list has no header, and the quotes in its transcripts are plain text.
  mixed: {type: shuffle, input: clips, buffer_size: all}
  sounds:
    type: map
    input: mixed
    note: A clip with no extension is a WAV file. Every recording is brought to one channel and one rate.
    fn: |
      def load(clip, spoken):
          named = clip.lower().endswith((".wav", ".flac", ".ogg", ".opus", ".mp3", ".m4a", ".aif", ".aiff", ".sph"))
          file = clip if named else f"{clip}.wav"
          sound = decode_audio(read_file(f"{data}/wavs/{file}"), rate)
          return {"sound": sound, "text": spoken}
  features:
    type: map
    input: sounds
    note: The lengths tell the model where the padding starts.
    fn: |
      def log_mel(sound, text):
          power = mel_spectrogram(sound, rate, n_fft, hop, 80)
          mel = log(maximum(power, 1e-5))
          tokens = utf8_bytes(lower(text))
          return {"mel": mel, "mel_length": len(mel),
                  "tokens": tokens, "token_length": len(tokens)}
  batches:
    type: bucket_by_length
    input: features
    field: mel
    boundaries: [300, 500, 700, 900]
    batch_sizes: [64, 40, 28, 22, 16]
    pad_value: {mel: -11.512925}
    note: Each batch holds about as many frames. The spectrograms are padded with silence, which is log(1e-5).
  ahead: {type: prefetch, input: batches}
  train: {type: consumer, input: ahead, step_ms: 20, epochs: 2}
