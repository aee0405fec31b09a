"""The networks, their files, and running them in batches."""

import os

# TensorFlow reads these once, as it is imported. oneDNN doubles its speed on AMD processors,
# where it is off by default, and its start-up notices mean nothing to a lab.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
