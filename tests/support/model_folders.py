"""Models for tests, made from the shipped one."""

import json

from weldwatch.models.manifest import MANIFEST_FILE, NETWORKS, SHIPPED_MODEL, checksums, weights_file


def variant(folder, *, name=None, films=(), weights=None, **thresholds):
    """With `weights`, each file holds those bytes under the right checksum: quick to copy, but it cannot run."""
    folder.mkdir()
    for file in (weights_file(SHIPPED_MODEL, network) for network in NETWORKS):
        (folder / file.name).write_bytes(weights) if weights else (folder / file.name).symlink_to(file)
    manifest = json.loads((SHIPPED_MODEL / MANIFEST_FILE).read_text())
    manifest["name"] = name or folder.name
    manifest["training"]["films"] += films
    manifest["thresholds"] |= thresholds
    if weights:
        manifest["sha256"] = checksums(folder)
    (folder / MANIFEST_FILE).write_text(json.dumps(manifest))
    return folder
