# Train Mask R-CNN on any mix of real and rendered images, then score it on the test split.
#
#   rgbz train data=rgb_real data.real.path=my_photos
#   rgbz train -m data=rgbz_mixed backbone=r50,r101 freeze=heads,none
#
# -m runs every combination of the listed values. Running a command again skips its finished jobs
# and resumes a broken one.
defaults:
  - _self_
  - data: rgbz_mixed
  - backbone: r50
  - init: imagenet
  - freeze: heads
  - recipe: tuned
  - trainer: default
  - logger: wandb
  - experiment: null

out: outputs/train # gets a folder for each run, results.csv and report.html
seed: 0 # sets new weights, the order of images and augmentation; never the splits or the renders

optimiser:
  name: muon # Muon in the FPN and the heads, and AdamW elsewhere; or adamw, or sgd
  lr: 7e-4 # for the FPN and the heads; the backbone's is this times init.backbone_lr
  depth_lr: 60 # the depth filter's learning rate, as a multiple of lr
  momentum: 0.9 # for AdamW, its first beta
  weight_decay: 0.05
  warmup_steps: 50 # at most a quarter of a stage
  decay: cosine # to zero over each stage; or plateau, or none
  plateau_patience: 2 # validations without a lower loss before a plateau cuts the rate
  plateau_factor: 0.1
  clip: null # the limit on gradients
  clip_by: norm # or value

augment:
  scale: [0.6, 1.5] # each batch's zoom; what no longer fits is cropped
  stretch: 1.3 # the most change in the ratio of width to height, either way
  flip: 0.5 # the chance of a mirror image
  rotate: 0 # the most degrees, for half of the images
  colour: 0.2 # the most change in brightness, contrast and saturation
  hue: 0.02 # the most shift, in turns; raise it unless colour tells your classes apart
  depth_noise: 0.01 # on rendered depth: the most spread, as a share of the distance
  depth_holes: 0.1 # on rendered depth: the most share of the image that is lost
  depth_dropout: 0.5 # if some images lack depth, the chance that another loses its own

anchors:
  sizes: [16, 32, 64, 128, 256] # pixels, one for each level of the pyramid
  ratios: [0.5, 1, 2] # height over width

metrics:
  score_threshold: 0.8 # F1 and FDA count detections that score at least this
  iou_threshold: 0.3 # and pair them with truths that they overlap at least this much
  beta: 1 # any other value adds F_beta
