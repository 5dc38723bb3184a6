"""The real-time loop. Nothing here imports Qt, torch or plotting, or waits for a disk or a viewer."""
