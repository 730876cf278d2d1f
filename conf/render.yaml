# Render a labelled data set with depth: COCO masks, images, metric Z and a contact sheet.
#
#   rgbz render count=1000 out=outputs/rig
#   rgbz render scene=world count=200 out=outputs/world
#   rgbz render meshes=my_models classes='[boat]' backgrounds='[usual,my_photos]' out=outputs/boats
#
# A stopped render carries on when the same command is run again.

out: outputs/render  # a new or empty folder
scene: rig  # rig: traced cut-outs over backdrops. world: whole 3-D scenes, ten times slower
count: 200  # frames
seed: 0  # a seed repeats exactly
size: 320  # the longest side, in pixels
classes: null  # of plane, glider, kite, quadcopter, eagle, hot_air_balloon; by default all, or your meshes'
meshes: null  # a folder with a subfolder of glb, gltf, obj, ply or stl files for each class
samples: 4  # paths a pixel, before denoising: 1, 4, 9, 16, 25, 36 or 64
stand_in: false  # true: the stand-in for real data, with sensor noise and seeds of its own
workers: null  # processes; by default one a core

# Real photos whose image shapes, object sizes and counts to follow. Only the training split is used.
like:
  path: null  # a folder or a label file
  format: null  # only when the layout is ambiguous
  rename: null  # to the renderer's class names: {bird: eagle}

# scene=rig
# Each entry of `backgrounds` gets an equal share: sky, landscape, grass, ground, clutter, checker,
# camouflage; usual (the default mix of those); real (the photos of `like`, with their objects
# painted out); or a file or folder of photos and .hdr or .exr skies.
backgrounds: null
poses: random  # or dale: 12 cameras in a ring around a turning object
reuse: 3  # frames that share each large cut-out; 1 is the most varied and the slowest
extras: 0  # further objects a frame, of any class, so that each training step learns from more
empty: 0.05  # the share of frames with no object
distractors: 0.5  # unlabelled things a frame; above 0, more come where depth would give a mask away
plain: false  # true: one whole object a frame, with no depth behind it, as Dale's were

# scene=world
worlds: null  # some of sea, farm and neighbourhood; by default all
sequences: false  # true: flights of 30 to 150 frames. false: stills, each of a new scene
