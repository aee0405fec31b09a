from weldwatch.models.keras_networks import build_classifier  # noqa: F401
