#: menu: Lessons: where the time goes / 1. Taking turns
#: order: 110
# Slow storage feeding a training loop, with nothing between them.
headrace: 1
nodes:
  storage:
    type: simulated
    count: 3
    open_ms: 30
    read_ms: 15
    bytes: 1000000
    note: >-
      Run it, and see that no two spans overlap: train waits (red) while storage opens and reads, and
      storage idles while train works. The times just add up, to about 210 ms. Drop a Prefetch on the
      wire to change that.
  train: {type: consumer, input: storage, step_ms: 10, epochs: 2}
