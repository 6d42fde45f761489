#: menu: Recipes / Language model: masked…
#: order: 344
#: folder: data
# BERT's masking, drawn anew each epoch.
headrace: 1
seed: 1
variables:
  data: corpus  # a folder with tokenizer.json, and .jsonl files with a "text" in each line
  mask: "[MASK]"
  vocabulary_size: 30522
  length: 128
nodes:
  documents: {type: jsonl, path: "${data}/*.jsonl", columns: [text], types: bytes}
  mixed: {type: shuffle, input: documents, buffer_size: 10000}
  mine: {type: shard, input: mixed}
  encode:
    type: map
    input: mine
    fn: |
      def encode(text):
          file = f"{data}/tokenizer.json"
          assert len(tokenize(mask, file)) == 1, "mask is not one of the tokenizer's tokens"
          ids = tokenize(text, file, add_special_tokens=True)
          ids = concatenate([ids[:-1][:length - 1], ids[-1:]])
          place, fate = arange(len(ids)), np.random.rand(len(ids))
          is_chosen = (np.random.rand(len(ids)) < 0.15) & (place > 0) & (place < len(ids) - 1)
          other = int32(np.random.randint(vocabulary_size, size=len(ids)))
          hidden = where(fate < 0.8, tokenize(mask, file)[0], where(fate < 0.9, other, ids))
          return {"input_ids": where(is_chosen, hidden, ids), "labels": int64(where(is_chosen, ids, -100)),
                  "attention_mask": ones([len(ids)], int32)}
  batches: {type: padded_batch, input: encode, batch_size: 32, pad_value: {labels: -100}}
  ahead: {type: prefetch, input: batches}
