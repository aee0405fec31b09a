"""Film identity, weld logs and acceptance."""

from pydantic import BaseModel


class WeldSettings(BaseModel):
    pass
