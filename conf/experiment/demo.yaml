# @package _global_
# A small model on a few renders, in a few minutes on two cores.
defaults:
  - override /data: rgbz_synth
  - override /backbone: r18
  - override /freeze: none
out: outputs/demo
data:
  size: 256
  stand_in_images: 100
  rig: {count: 400}
  world: {weight: 0}
trainer:
  max_steps: 900
  validations: 2
