# Show a data set as training will see it, list its problems, and convert it to COCO.
#   rgbz inspect path=my_photos
#   rgbz inspect path=my_frames depth.scale=0.00025 groups='(.*)_\d+'

path: ???        # the set's folder, its label file, or its data.yaml
format: null     # only if it can be read two ways: coco, yolo, via, labelme, voc, cvat, idmap, stanford2d3ds
rename: null     # new class names, as in '{bird:eagle}'; classes given one name are merged
groups: null     # each image's scene or sequence: a regex on file names, or FILE.csv:COLUMN
attribute: null  # the VIA region attribute that holds the class, if there are several
limit: null      # keep only this many training images, the same ones as in training
share: null      # has no effect here, so that a source's keys can be passed as they are

depth:
  path: null     # a folder of maps named as the images are, alpha, or none; by default a folder called depth
  scale: null    # metres a step: by default 0.001 for 16 bits, otherwise 1
  kind: null     # distance; inverse, as disparity; or nearness, linear with bright as near. Required for 8 bits
  missing: null  # the value that the sensor writes for no reading, besides 0

stanford:           # for Stanford 2D-3D-S only
  classes: 13       # or 12, without clutter
  fold: 1           # the official test areas: 1, 2 or 3; or paper, for areas 3 and 5a split by camera
  min_area: 0.001   # masks that cover less of the frame are weeded out

size: 320        # the longest image side in training, for counting the objects that are too small
pictures: 24     # images on the contact sheet
out: outputs/inspect
