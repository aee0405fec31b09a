from enum import StrEnum


class Runtime(StrEnum):
    AUTO = "auto"
    TENSORFLOW = "tensorflow"
    OPENVINO = "openvino"
