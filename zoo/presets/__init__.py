"""How the pretrained detectors are made. docs/presets.md has the method, and the reasons for it."""
