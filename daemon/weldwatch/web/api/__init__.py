"""The JSON API, for a plant's other systems and for the viewer."""

from fastapi import APIRouter, Depends
from fastapi.security import HTTPBearer

from weldwatch.web.api import exports, history, joints, reviews, status
from weldwatch.web.api.shapes import Refusal

PREFIX = "/api/v1"

# Only tells OpenAPI of the token. `access.Gate` checks it.
_token = HTTPBearer(auto_error=False, description="Made by `weldwatch users token NAME`.")

router = APIRouter(prefix=PREFIX, dependencies=[Depends(_token)], responses={"4XX": {"model": Refusal}})
for module in (history, reviews, joints, exports, status):
    router.include_router(module.router)
