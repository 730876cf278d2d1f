resnet: resnet34 # timm's name for it
