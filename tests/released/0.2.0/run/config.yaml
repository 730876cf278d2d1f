out: runs
seed: 0
data:
  channels: rgbz
  size: 64
  depth_range: null
  batch_size: 2
  workers: null
  order: renders_first
  balance: 1.0
  stand_in_images: 300
  stand_in_backgrounds: null
  real:
    path: renders
    format: null
    rename: null
    groups: null
    attribute: null
    depth:
      path: null
      scale: null
      kind: null
      missing: null
    stanford:
      classes: 13
      fold: 1
      min_area: 0.001
    share: null
    weight: 1.0
    limit: null
    rendered: false
  rig:
    scene: rig
    count: 1200
    seed: 0
    size: 320
    classes: null
    meshes: null
    samples: 4
    stand_in: false
    backgrounds: null
    poses: random
    reuse: 5
    extras: 4.0
    empty: 0.05
    distractors: 0.3
    plain: false
    worlds: null
    sequences: false
    path: null
    format: null
    rename: null
    groups: null
    attribute: null
    depth:
      path: null
      scale: null
      kind: null
      missing: null
    stanford:
      classes: 13
      fold: 1
      min_area: 0.001
    share: null
    weight: 0.0
    limit: null
    rendered: true
  world:
    scene: world
    count: 150
    seed: 0
    size: 320
    classes: null
    meshes: null
    samples: 4
    stand_in: false
    backgrounds: null
    poses: random
    reuse: 3
    extras: 0.0
    empty: 0.05
    distractors: 0.5
    plain: false
    worlds: null
    sequences: false
    path: null
    format: null
    rename: null
    groups: null
    attribute: null
    depth:
      path: null
      scale: null
      kind: null
      missing: null
    stanford:
      classes: 13
      fold: 1
      min_area: 0.001
    share: null
    weight: 0.0
    limit: null
    rendered: true
augment:
  scale:
  - 0.6
  - 1.5
  stretch: 1.3
  flip: 0.5
  rotate: 0.0
  colour: 0.2
  hue: 0.02
  depth_noise: 0.01
  depth_holes: 0.1
  depth_dropout: 0.5
backbone:
  resnet: resnet18
anchors:
  sizes:
  - 16
  - 32
  - 64
  - 128
  - 256
  ratios:
  - 0.5
  - 1.0
  - 2.0
init:
  name: random
  path: null
  random_stem: false
  backbone_lr: 1.0
freeze:
  stages:
  - none
  lengths:
  - 1.0
  patience: null
  depth_filter: true
recipe:
  width: 96
  anchor_samples: 256
  rois: 16
  positive_share: 0.25
  shaken_truths: 8
  mask_rois: 2
  centred_masks: true
  train_proposals:
    per_level: 300
    per_image: 500
  test_proposals:
    per_level: 300
    per_image: 16
  min_score: 0.02
  nms_threshold: 0.4
  detections: 4
optimiser:
  name: muon
  lr: 0.0007
  depth_lr: 10.0
  momentum: 0.9
  weight_decay: 0.05
  warmup_steps: 50
  decay: cosine
  plateau_patience: 2
  plateau_factor: 0.1
  clip: null
  clip_by: norm
trainer:
  max_steps: 4
  validations: 2
  val_images: 300
  accelerator: auto
  devices: 1
  precision: auto
metrics:
  score_threshold: 0.8
  iou_threshold: 0.3
  beta: 1.0
logger:
  mode: disabled
  project: rgbz
  entity: null
  group: null
  pictures: false
