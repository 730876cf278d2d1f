# Look inside a model: spectra, feature maps, the depth swap, and whether it uses its depth.
#
#   rgbz probe checkpoint=outputs/train/RUN
#   rgbz probe checkpoint=best.ckpt data.real.path=other_photos limit=200
defaults:
  - logger: wandb
  - _self_

out: outputs/probe # gets probe.html, probe.json and probe.csv
checkpoint: ??? # a .ckpt file, or a run's folder

# train, val, test or all. By default, test. A set with no test split of its own is probed on the
# images that the model never saw, and a folder without labels on all its images.
split: null
limit: null # use at most this many images, evenly spaced

data:
  real: # by default, the data that the checkpoint was trained on; `rgbz train --help` has the keys
    path: null # a labelled set, a folder of images, or one image
    format: null
    rename: null
    groups: null
    attribute: null
    depth: {path: null, scale: null, kind: null, missing: null}

noise: [0.03, 0.1, 0.3, 1] # levels of depth noise: 0.1 is an error of about 10% at each pixel
pictures: 4 # how many images are drawn, with their spectra, feature maps and swaps
seed: 0 # for the noise, and for whose depth each image gets

device: auto # cuda if there is one, otherwise cpu
precision: auto # bf16 where the hardware has it; or 32, bf16, 16
