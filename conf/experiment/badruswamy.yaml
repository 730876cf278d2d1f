# @package _global_
# Badruswamy's recipe for 2D-3D-S (sections 2 to 5), for a GPU. Give the data as data.real.path.
defaults:
  - override /data: stanford2d3ds
  - override /init: coco
  - override /freeze: staged
  - override /recipe: torchvision
out: outputs/badruswamy
data:
  channels: rgb
  size: 1080
  batch_size: 2
  real:
    limit: 5000
    stanford: {classes: 12, fold: paper}
augment: {scale: [1, 1], stretch: 1, flip: 0, colour: 0, hue: 0}
# The paper says only that its rate was far below 0.02. This rate and decay are Matterport's.
optimiser: {name: sgd, lr: 1e-3, weight_decay: 1e-4, decay: plateau, clip: 5, clip_by: value}
init: {backbone_lr: 1}
trainer: {max_steps: 75000, validations: 30, val_images: 1000} # at most 20, 5 and 5 epochs
