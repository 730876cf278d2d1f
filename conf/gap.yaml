# Measure how far renders are from real photos, and show what to render next.
#
#   rgbz gap data.real.path=my_photos
#   rgbz gap data=rgb_real data.real.path=my_photos +data.a.path=renders_a +data.b.path=renders_b
#   rgbz gap data.real.path=my_photos spaces='[dinov2]' views='[objects]' map_points=0
#
# The first takes the renders that `rgbz train data=rgb_mixed` would. The last gives the distances
# quickly. Every source with a share is compared with the real one, whose test split is never used.
defaults:
  - _self_
  - data: rgb_mixed
  - logger: wandb

out: outputs/gap # gets gap.html, gap.json, tables/ and, for TensorBoard, projector/
seed: 0

# scenes: whole images. objects: a crop around each. cutouts: those, with the background hidden.
# gap.json's KID/SOURCE is for the first view, in DINOv2's space.
views: [scenes, objects, cutouts]
spaces: [dinov2, vae] # without vae, nothing is trained; without dinov2, nothing is downloaded
model: facebook/dinov2-small # a DINOv2 on the Hugging Face hub, or a folder that holds one
checkpoint: null # a .ckpt file or a run's folder, to score on the VAE's inputs and reconstructions

select:
  least_pixels: 10 # smaller objects are left out: at 128 px for scenes, otherwise at data.size
  objects_per_image: 2 # the largest, taking each class in turn
  repeat: 0.03 # a frame repeats another if its thumbnails differ by less than this share of white

vae:
  latents: 256 # a multiple of 64
  width: 64 # channels in the finer layers
  kl_weight: 1 # the loss is 128 x 128 times the mean cross-entropy, plus this times the mean KL
  steps: 2400
  batch_size: 16
  lr: 0.01 # for Muon; it falls to zero
  validation: 0.15 # the share of each source's images that is held out, in whole groups

draws: 30 # random halves of the groups, behind each figure and its interval
map_points: 1200 # pictures on each map; 0 leaves out the maps and the projector's files

device: auto # cuda if there is one, otherwise cpu
precision: auto # bf16 where the hardware has it; or 32, bf16, 16
