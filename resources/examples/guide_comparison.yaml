#: menu: Lessons: where the time goes / All together: naive beside tuned
#: order: 180
# The same elements three times over, four passes each: naively, with every technique, and with the cache
# one step too late. To time one alone: headrace run FILE --set train.input=tuned
headrace: 1
variables: {passes: 4}
nodes:
  files:
    type: range
    stop: 2
    note: >-
      Run it, and read the timeline from the left. In naive everything takes turns, on every pass. tuned
      reads both files at once, overlaps the slow calls, caches their small results, expands them only
      afterwards and prefetches. greedy is as quick, but caches the expanded elements: see the memory
      chart. Put what is slow before a cache, and what is large after it.
  storage: {type: simulated, count: 24, open_ms: 30, read_ms: 3, bytes: 16384}

  # Nothing overlaps, and nothing is kept.
  in_turn: {type: interleave, input: files, each: storage, cycle_length: 2, num_parallel_calls: 1}
  naive_both:
    type: map
    input: in_turn
    num_parallel_calls: 1
    fn: |
      def prepare_and_expand(payload):
          sleep(6)  # stands in for work
          return zeros([16, 1]) + float32(payload)
  naive: {type: repeat, input: naive_both, count: "${passes}"}

  # The slow step before the cache, the one that takes 64 times the memory after it.
  at_once: {type: interleave, input: files, each: storage, cycle_length: 2}
  prepare:
    type: map
    input: at_once
    fn: |
      def prepare(payload):
          sleep(6)
          return payload
  small_cache: {type: cache, input: prepare}
  tuned_passes: {type: repeat, input: small_cache, count: "${passes}"}
  expand: {type: map, input: tuned_passes, num_parallel_calls: 2, fn: "lambda payload: zeros([16, 1]) + float32(payload)"}
  tuned: {type: prefetch, input: expand, buffer_size: 1}

  # Both steps before the cache.
  expand_first: {type: map, input: prepare, fn: "lambda payload: zeros([16, 1]) + float32(payload)"}
  large_cache: {type: cache, input: expand_first}
  greedy_passes: {type: repeat, input: large_cache, count: "${passes}"}
  greedy: {type: prefetch, input: greedy_passes, buffer_size: 1}

  all_three: {type: concatenate, inputs: [naive, tuned, greedy]}
  train: {type: consumer, input: all_three, step_ms: 2}
output: train
