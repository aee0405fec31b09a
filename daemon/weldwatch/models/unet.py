from weldwatch.models.keras_networks import build_locator, build_outliner  # noqa: F401
