# @package _global_
# Dale's mixed runs (tables 2.1 and 2.2), for a GPU. For the thesis's real-only runs, which were
# 22 times shorter, add data=rgb_real trainer.max_steps=3125 data.rig.share=0 data.world.share=0.
defaults:
  - override /data: rgb_mixed
  - override /backbone: r101
  - override /init: coco_backbone
  - override /recipe: torchvision
data:
  size: 1024
  batch_size: 4
  order: mixed
  # Weights in proportion to the images, as an epoch over all of them gives.
  real: {weight: 500}
  rig: {count: 8640, weight: 8640, poses: dale, extras: 0, backgrounds: [grass, checker]}
  world: {count: 1476, weight: 1476, sequences: true}
anchors: {sizes: [32, 64, 128, 256, 512]}
# The thesis names no optimiser. These are the defaults of Matterport's code, which it used.
optimiser: {name: sgd, lr: 1e-3, weight_decay: 1e-4, decay: none, clip: 5}
trainer: {max_steps: 68450, validations: 25} # 25 epochs of 2,738 steps
out: outputs/dale
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      seed: range(10)
