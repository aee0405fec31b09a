"""The weld log, which film shows which joint, and acceptance advice."""

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    pass
