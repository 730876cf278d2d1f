channels: rgbz # or rgb
size: 320 # images are resized to have this longest side
batch_size: 2 # images a step, over all devices
order: renders_first # photos come last; or mixed: the same samples, with the mix in every batch
balance: 1 # repeat the images of rare classes, up to 4 times: 0 never, 1 until classes are even
depth_range: null # [near,far] in metres fixes the scale; by default each image sets its own
depth_centred: true # without a range, take away each image's mean, so that only relief is left
workers: null # loading processes; by default none on a CPU, and up to 8 for each GPU
stand_in_images: 300 # how many are rendered to stand in when real.path is not given
stand_in_backgrounds: null # theirs, as `rgbz render` takes them
meshes: null # your own 3-D models to render: a folder that has a folder for each class

# The sources. Add more as +data.NAME.path=FOLDER, or +data.NAME.scene=rig. Each takes the keys
# that `real` has. The real source defines the classes, and is the one validated and tested on.
real:
  path: null # a folder or a label file
  format: null # needed only when the layout could be read in two ways
  share: null # 0.25 is a quarter of the samples; sources with none split the rest...
  weight: 1 # ...in proportion to this
  limit: null # train on only this many images: spread over the classes, the same in every run
  rename: null # class names to change, as in {bird:eagle}
  groups: null # each image's scene or sequence: a regex on file names, or FILE.csv:COLUMN
  attribute: null # for VIA, the region attribute that holds the class, if there are several
  rendered: false # whether its depth needs a sensor's noise added
  depth:
    path: null # by default, a folder named depth beside the images; or alpha, or none
    scale: null # metres a step; 0.001 for 16 bits
    kind: null # distance, inverse (disparity) or nearness (bright is near); needed for 8 bits
    missing: null # the sensor's own value for no reading

# These two are rendered on first use and cached. They also take the keys of `rgbz render`, as in
# +data.rig.poses=dale. With a path, they use the set that is there.
rig:
  scene: rig # cut-outs over backgrounds
  meshes: ${..meshes}
  count: 1200
  extras: 4 # further objects a frame, so that each step learns from more
  reuse: 5 # frames that share each cut-out
  distractors: 0.3 # unlabelled things a frame
  path: null
  share: null
  weight: 0.8
  limit: null
  rename: null
world:
  scene: world # whole landscapes
  meshes: ${..meshes}
  count: 150
  path: null
  share: null
  weight: 0.2
  limit: null
  rename: null
