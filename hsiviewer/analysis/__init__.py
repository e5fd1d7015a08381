"""From a cube and a recipe to scores, detections and exports."""
