# Save a model in a form that runs without rgbz.
#
#   rgbz export checkpoint=outputs/train/RUN format=torchvision
#   rgbz export checkpoint=best.ckpt format=onnx
#
# docs/deployment.md shows the few lines that use each.
out: outputs/export
checkpoint: ??? # a .ckpt file, or a run's folder

# torchvision: model.pt, a state dict for its MaskRCNN, and model.json, which says how to use it.
# onnx: model.onnx, with preprocessing, classes and threshold inside. Needs the extra `onnx`.
format: torchvision
