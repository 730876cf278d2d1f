"""Objects, scenes and the renderer."""
