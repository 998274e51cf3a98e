"""Films: turntables, keyframed cameras and trajectories, to GIF, MP4 or numbered PNGs."""
