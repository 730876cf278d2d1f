"""Labels that a machine makes: masks from depth or from boxes, and depth from colour."""
