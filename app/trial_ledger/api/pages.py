"""Pages as responses."""

from collections.abc import Mapping
from urllib.parse import quote

from fastapi.responses import HTMLResponse


def page(
    html: str, status: int = 200, headers: Mapping[str, str] | None = None, name: str | None = None
) -> HTMLResponse:
    """`name` is the project or the dataset after which a saved copy is named."""
    sent = {
        # The page states the rest of its policy itself, so that a saved copy keeps it.
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; "
        "frame-ancestors 'self'",
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
        **(headers or {}),
    }
    if name is not None:
        stem = "".join(mark if mark.isalnum() else "-" for mark in name[:80])
        sent["Content-Disposition"] = f"inline; filename*=UTF-8''{quote(stem)}-report.html"
    return HTMLResponse(html, status, sent)
