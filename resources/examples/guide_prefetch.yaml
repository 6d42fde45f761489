#: menu: Lessons: where the time goes / 2. Prefetch
#: order: 120
# A prefetch lets storage read the next element during the training step.
headrace: 1
nodes:
  storage:
    type: simulated
    count: 3
    open_ms: 30
    read_ms: 15
    bytes: 1000000
    note: >-
      Each read now starts under the train step before it, so the run drops from 210 ms to about 170 ms.
      Train still waits a little, because a read takes longer than a step: raise step_ms on train to 20,
      and only each epoch's first wait is left.
  ahead: {type: prefetch, input: storage}
  train: {type: consumer, input: ahead, step_ms: 10, epochs: 2}
