"""Finding settled films on a share."""
