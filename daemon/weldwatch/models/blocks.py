from weldwatch.models.topology import NORM_EPSILON, NORM_SUFFIX, Network, Tensor  # noqa: F401
