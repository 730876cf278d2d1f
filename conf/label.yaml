# Write a new data set with machine-made masks or depth added. The old one is never changed.
#   rgbz label path=my_boxes using=boxes out=outputs/masked
#   rgbz label path=my_photos using=monocular out=outputs/with_depth
#   rgbz label path=my_renders using=depth depth.kind=nearness class_name=plane
#
# A stopped job carries on when the same command is run again.

path: ???           # the set's folder, its label file, or its data.yaml; or a folder of plain images
using: ???          # boxes: masks from boxes. monocular: depth from colour. depth: masks from depth
out: outputs/label  # a new or empty folder, outside the set
pictures: 24        # images on the contact sheet

# using=boxes and using=monocular, which need: pip install -e ".[label]"
model: null      # a name on the Hugging Face hub, or a folder; by default facebook/sam2.1-hiera-tiny or depth-anything/Depth-Anything-V2-Small-hf
replace: false   # true: also make anew the masks, or the depth, that the set already has
predicts: null   # distance (metres) or inverse, for a depth model that does not say; Depth Anything does
device: auto     # cpu or cuda
precision: auto  # of SAM's image encoder: 32, bf16 or 16

# using=depth, for objects that stand before nothing or before a flat wall
class_name: null  # the objects' class, or folder for each image's folder name; by default the old label's, or object
sensitivity: 0.6  # of the adaptive threshold, as in MATLAB; higher takes more pixels

# How to read the set, as in rgbz inspect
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
