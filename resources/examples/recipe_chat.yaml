#: menu: Recipes / Language model: chat fine-tuning…
#: order: 343
#: folder: data
# Conversations in ChatML, with a loss on the assistant's turns alone.
headrace: 1
seed: 1
variables:
  data: chats  # a folder with tokenizer.json, and .jsonl files with "messages" in each line
  length: 2048
nodes:
  lines: {type: text_lines, path: "${data}/*.jsonl"}
  chats: {type: filter, input: lines, fn: "lambda line: line.strip() != ''"}
  mixed: {type: shuffle, input: chats, buffer_size: 10000}
  encode:
    type: map
    input: mixed
    fn: |
      def tokens(text):
          return tokenize(text, f"{data}/tokenizer.json")

      def encode(line):
          ids, labels = zeros([0], int32), zeros([0], int32)
          for message in json.loads(line)["messages"]:
              header = f"<|im_start|>{message['role']}\n"
              body = message.get("content", "")
              if message.get("tool_calls", "") != "":
                  for call in message["tool_calls"]:
                      body = f"{body}<tool_call>{call['function']}</tool_call>"
              turn = tokens(f"{header}{body}<|im_end|>\n")
              place = arange(len(turn))
              is_learnt = (message["role"] == "assistant") & (place >= len(tokens(header))) & (place < len(turn) - 1)
              ids = concatenate([ids, turn])
              labels = concatenate([labels, where(is_learnt, turn, -100)])
          return {"input_ids": ids[:length], "labels": int64(labels[:length])}
  rows: {type: pack, input: encode, length: "${length}", method: best_fit, pad_value: {labels: -100}}
  mine: {type: shard, input: rows}  # after packing, so that every rank has as many steps
  batches: {type: batch, input: mine, batch_size: 8}
  ahead: {type: prefetch, input: batches}
