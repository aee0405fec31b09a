"""The pages' scripts and styles. Their address changes with their content, so a browser need ask for them only once."""

import hashlib
from pathlib import Path

from fastapi.staticfiles import StaticFiles
from starlette.responses import Response
from starlette.types import Scope

from weldwatch.archive.files import files_under

_FOLDER = Path(__file__).parent / "static"
_DIGEST = hashlib.sha256(b"".join(map(Path.read_bytes, files_under(_FOLDER)))).hexdigest()
STATIC = f"/static/{_DIGEST[:10]}"


class LastingFiles(StaticFiles):
    def __init__(self) -> None:
        super().__init__(directory=_FOLDER)

    async def get_response(self, path: str, scope: Scope) -> Response:
        # Only here, since a browser must not keep a refusal.
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "private, max-age=31536000, immutable"
        return response
