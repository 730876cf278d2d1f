# Score a checkpoint, or any detector's COCO results.
#
#   rgbz evaluate checkpoint=outputs/train/RUN/best.ckpt
#   rgbz evaluate checkpoint=best.ckpt data.real.path=other_photos
#   rgbz evaluate checkpoint=outputs/train/RUN tune=true
#   rgbz evaluate init=coco data.real.path=my_photos
#   rgbz evaluate predictions=results.json data.real.path=instances.json
defaults:
  - _self_
  - init: null # coco scores torchvision's COCO Mask R-CNN as it is, at 1024 px; init.path= is a copy

out: outputs/evaluate # gets metrics.json, predictions.json, confusion.csv, overlays.jpg, notes.txt
checkpoint: null # a .ckpt file, or a run's folder
predictions: null # or a file of COCO results, which needs no pixels
categories: null # those results' class names, if not the data's: [a,b], {1:a,2:b} or a COCO file

# train, val, test or all. By default, test. A set with no test split of its own is scored on the
# images that the model never saw, or on the split that the results cover.
split: null

# First choose the NMS and score thresholds on the validation split, and score with those. out gets
# tuning.csv, and tuned.ckpt: the same weights with the new thresholds, for predict and export.
tune: false

data:
  real: # by default, the data that the checkpoint was trained on; `rgbz train --help` has the keys
    path: null
    format: null
    rename: null
    groups: null
    attribute: null
    depth: {path: null, scale: null, kind: null, missing: null}

metrics:
  score_threshold: 0.8 # F1 and FDA count detections that score at least this
  iou_threshold: 0.3 # and pair them with truths that they overlap at least this much
  beta: 1 # any other value adds F_beta

device: auto # cuda if there is one, otherwise cpu
precision: auto # bf16 where the hardware has it; or 32, bf16, 16
