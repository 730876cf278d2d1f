"""The Lightning module, its data, its run folder and its logging."""
