"""Keeps compiled templates for the life of the process, since compiling one takes far longer than filling it."""

from jinja2.bccache import Bucket, BytecodeCache


class _InMemory(BytecodeCache):
    """Jinja checks the source on each load, so an edited template is compiled anew."""

    def __init__(self) -> None:
        self._code: dict[str, bytes] = {}

    def load_bytecode(self, bucket: Bucket) -> None:
        bucket.bytecode_from_string(self._code.get(bucket.key, b""))

    def dump_bytecode(self, bucket: Bucket) -> None:
        self._code[bucket.key] = bucket.bytecode_to_string()


COMPILED_TEMPLATES = _InMemory()
"""It goes by a template's name and file, so each file must be loaded with one set of options only."""
