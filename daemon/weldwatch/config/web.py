"""The review pages."""

from pathlib import Path

from pydantic import BaseModel, Field, HttpUrl, IPvAnyNetwork, field_validator


class WebSettings(BaseModel, defer_build=True):
    web: bool = Field(default=True, description="Whether `run` serves the pages.")
    web_host: str = Field(
        default="127.0.0.1",
        description="Address that the pages listen on. Any but loopback needs web_certificate or web_proxies.",
    )
    web_port: int = Field(default=8750, ge=0, le=65535, description="Port that the pages listen on.")
    web_url: HttpUrl | None = Field(
        default=None,
        examples=["https://weldwatch.example"],
        description="Where people reach the pages. Reports link to it.",
    )
    web_proxies: tuple[IPvAnyNetwork, ...] = Field(
        default=(),
        examples=[["192.0.2.10"]],
        description="Addresses of reverse proxies whose X-Forwarded headers are believed, besides loopback.",
    )
    web_certificate: Path | None = Field(
        default=None,
        examples=["/etc/weldwatch/tls.crt"],
        description="PEM certificate, with its chain. With one, the pages are served over TLS.",
    )
    web_key: Path | None = Field(
        default=None,
        examples=["/etc/weldwatch/tls.key"],
        description="The certificate's private key, with no passphrase. Default: in the certificate's file.",
    )
    web_session_hours: float = Field(default=12, gt=0, le=720, description="How long a sign-in lasts.")
    web_cache_mb: int = Field(default=512, ge=64, description="Memory for the decoded films in the viewer.")
    spot_check_share: float = Field(
        default=1,
        ge=0,
        le=1,
        description='Share of "nothing found" films that join the review queue. Below 1, the rest go unread.',
    )

    @field_validator("web_url")
    @classmethod
    def _has_no_path(cls, url: HttpUrl | None) -> HttpUrl | None:
        if url and (url.path != "/" or url.query or url.fragment):
            raise ValueError("the pages do not run under a sub-path: give only the scheme, host and port")
        return url

    @property
    def base_url(self) -> str:
        if self.web_url:
            return str(self.web_url).rstrip("/")
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.web_host, self.web_host)
        scheme = "https" if self.web_certificate else "http"
        return f"{scheme}://[{host}]:{self.web_port}" if ":" in host else f"{scheme}://{host}:{self.web_port}"

    def viewer_url(self, film_id: int, indication: int | None = None) -> str:
        """`indication` is its number on the film."""
        return f"{self.base_url}/films/{film_id}" + (f"?indication={indication}" if indication else "")
