"""Where a Ledger writes, and the name of that place without its secrets."""

from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from trial_ledger import settings
from trial_ledger.errors import InvalidInput

SQLITE = "sqlite:///"
DEFAULT_PORTS = {"http": 80, "https": 443, "postgresql": 5432}
# The parts of a Postgres URL's query that choose the database. The others may hold a password.
ADDRESS_OPTIONS = ("dbname", "host", "hostaddr", "options", "port", "service")
# Never echo the URL.
MALFORMED = (
    "The ledger's URL is malformed. Write http://host:port, sqlite:///path/ledger.db or "
    "postgresql://user:password@host/name, with any @, /, ? or # in the password percent-encoded."
)


@dataclass(frozen=True)
class Destination:
    name: str
    """The URL in one spelling, and safe to show."""
    url: str = field(repr=False)
    token: str | None = field(default=None, repr=False)

    @property
    def is_service(self) -> bool:
        return self.name.startswith("http")

    @property
    def file(self) -> Path | None:
        return Path(self.name.removeprefix(SQLITE)) if self.name.startswith(SQLITE) else None


def resolve(url: str | None = None, token: str | None = None) -> Destination:
    """`url`, else TRIAL_LEDGER_URL, else the local file."""
    url = str(url or settings.setting("URL") or settings.local_database()).strip()
    scheme, _, rest = url.partition("://")
    scheme = scheme.lower().partition("+")[0]
    if scheme == "sqlite":
        if not rest.startswith("/") or rest in ("/", "/:memory:") or "?" in rest:
            raise InvalidInput("A ledger must outlive its process. Give a file: sqlite:///path/ledger.db.")
        # Absolute, because a worker or a later flush may have another working directory.
        name = f"{SQLITE}{Path(rest[1:]).expanduser().resolve()}"
        return Destination(name, name)
    name = _without_secrets("postgresql" if scheme == "postgres" else scheme, rest)
    if not name.startswith("http"):
        return Destination(name, url)
    token = (token or settings.setting("TOKEN") or "").strip()
    if not (token.isascii() and token.isprintable()):
        raise InvalidInput("The token holds characters that no token has. Copy it again.")
    return Destination(name, url, token or None)


def _without_secrets(scheme: str, rest: str) -> str:
    try:
        # A database URL's password may hold characters that end the host of a web address.
        user, at, address = rest.partition("@") if scheme == "postgresql" else ("", "", rest)
        if at and "?" in user.partition(":")[0]:
            at = ""
        elif at and "=" in user.partition("/")[2].partition("?")[2]:
            raise ValueError  # the @ may be in the query, and the driver would take what follows for the host
        parts = urlsplit(f"//{address if at else rest}")
        host, port, usual_port = parts.hostname or "", parts.port, DEFAULT_PORTS[scheme]
    except KeyError, ValueError:
        raise InvalidInput(MALFORMED) from None
    if "@" in parts.path + parts.fragment or (scheme != "postgresql" and (parts.query or not host)):
        raise InvalidInput(MALFORMED)
    host = f"[{host}]" if ":" in host else host
    path = parts.path.rstrip("/")
    if at and not path:
        path = f"/{user.partition(':')[0]}"  # Postgres then opens the database named for the user
    query = urlencode(sorted(pair for pair in parse_qsl(parts.query) if pair[0] in ADDRESS_OPTIONS))
    return f"{scheme}://{host}{'' if port in (None, usual_port) else f':{port}'}{path}{query and '?'}{query}"


def place(destination: str, project: str) -> str:
    """Names one project at one destination. It is stored, in spools and Optuna studies, so it must stay."""
    return file_name(f"{destination}\n{project}")


def file_name(text: str) -> str:
    """A name that any file system takes, for a project or a destination."""
    return sha256(text.encode(errors="replace")).hexdigest()[:24]
