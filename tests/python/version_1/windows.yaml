headrace: 1
nodes:
  numbers: {type: range, stop: 7}
  mixed: {type: shuffle, input: numbers, buffer_size: all}
  endless: {type: repeat, input: mixed}
  some: {type: take, input: endless, count: 3}
