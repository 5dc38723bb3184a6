"""The Qt application. Widgets draw; they do not compute."""
