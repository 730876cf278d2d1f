# Find objects in an image, a folder of images or a video.
#
#   rgbz predict checkpoint=outputs/train/RUN input=photos
#   rgbz predict checkpoint=best.ckpt input=clip.mp4 score_threshold=0.5
#   rgbz predict checkpoint=best.ckpt input=walk/rgb depth.path=walk/depth overlays=video fps=15
out: outputs/predict # gets predictions.json (COCO results) and overlays/
checkpoint: ??? # a .ckpt file, or a run's folder
input: ??? # an image, a video, or a folder, which is searched to any depth for images

# Weaker detections are dropped. By default, the threshold that was best on validation.
# For `rgbz evaluate predictions=` to give the model's AP, keep them all with 0.
score_threshold: null

overlays: auto # pictures for images and a video for a video; or pictures, video, none
fps: null # of the overlay video; by default the input video's own, or 30

depth: # read only by a model that was trained with depth
  # A folder of maps that are named like the images, one image's map, alpha, or none. By default, a
  # folder named depth beside the images. For a video, a folder with one map a frame, in order.
  path: null
  # These three default to how the run's own depth was read, unless kind is changed.
  scale: null # metres a step; 0.001 for 16 bits
  kind: null # distance, inverse (disparity) or nearness (bright is near); needed for 8 bits
  missing: null # the sensor's own value for no reading

device: auto # cuda if there is one, otherwise cpu
precision: auto # bf16 where the hardware has it; or 32, bf16, 16
