# Stanford 2D-3D-S in its own folders, with depth. Give their parent as data.real.path.
defaults: [rgbz_real, _self_]
real:
  format: stanford2d3ds
  stanford:
    classes: 13 # or 12, without clutter, as Badruswamy had
    fold: 1 # 1, 2 or 3: the official test areas; or paper: areas 3 and 5a, split by camera
    min_area: 0.001 # masks that cover less of the frame than this are weeded out
