"""`python train.py` is `rgbz train`."""

import sys

from rgbz.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
