"""The pretrained detectors: a folder for each, with its model card."""
