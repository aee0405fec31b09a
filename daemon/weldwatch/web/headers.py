"""The headers that tell a browser what it may do with an answer."""

from secure import (
    CacheControl,
    ContentSecurityPolicy,
    CrossOriginOpenerPolicy,
    CrossOriginResourcePolicy,
    ReferrerPolicy,
    Secure,
    XContentTypeOptions,
)
from secure.middleware import SecureASGIMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

# The one rule that OpenSeadragon adds to the page.
_VIEWER_STYLE = "'sha256-9xTiqzfwFaL2SGb1rmr8gysEwVVjIvqWAgmZgqFqpEE='"


def _closed_policy() -> ContentSecurityPolicy:
    return ContentSecurityPolicy().default_src("'none'").base_uri("'none'").frame_ancestors("'none'")


def _page_policy() -> ContentSecurityPolicy:
    own = "'self'"
    return _closed_policy().script_src(own).style_src(own, _VIEWER_STYLE).img_src(own).connect_src(own).form_action(own)


def _report_policy() -> ContentSecurityPolicy:
    """A report is one file, with its style and pictures inside it and no script."""
    return _closed_policy().style_src("'unsafe-inline'").img_src("data:").form_action("'none'")


class SecurityHeaders:
    def __init__(self, app: ASGIApp) -> None:
        def sending(policy: ContentSecurityPolicy, cache: CacheControl | None) -> SecureASGIMiddleware:
            headers = Secure(
                csp=policy,
                cache=cache,
                coop=CrossOriginOpenerPolicy().same_origin(),
                corp=CrossOriginResourcePolicy().same_origin(),
                referrer=ReferrerPolicy().same_origin(),
                xcto=XContentTypeOptions().nosniff(),
            )
            return SecureASGIMiddleware(app, secure=headers)

        self._by_prefix = {
            "/static/": sending(_page_policy(), None),
            "/reports/": sending(_report_policy(), CacheControl().no_store()),
            "/documents/": sending(_report_policy(), CacheControl().no_store()),
            "": sending(_page_policy(), CacheControl().no_store()),
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        app = next(app for prefix, app in self._by_prefix.items() if path.startswith(prefix))
        await app(scope, receive, send)  # type: ignore[arg-type]
