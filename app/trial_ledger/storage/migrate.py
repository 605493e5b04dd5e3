"""Brings a database to this version's schema."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from trial_ledger.errors import InvalidInput

# Listed here, so that an ordinary start does not import Alembic. A test holds it equal to migrations/.
REVISIONS = ("0001", "0002")


def is_current(connection: Connection) -> bool:
    """Whether there is nothing to migrate. Refuses a schema that this version does not know."""
    if not inspect(connection).has_table("alembic_version"):
        return False
    found = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
    if found is not None and found not in REVISIONS:
        raise InvalidInput(
            f"The database has schema {found!r}, from a newer Trial Ledger or from another program; this "
            f"version knows up to {REVISIONS[-1]!r}. It was left untouched. Upgrade trial-ledger, or use "
            "another database."
        )
    return bool(found == REVISIONS[-1])


def scripts() -> Path:
    """A wheel carries the migrations inside the package; a checkout has them at its top."""
    package = Path(__file__).parents[1]
    packaged = package / "_migrations"
    return packaged if packaged.is_dir() else package.parents[1] / "migrations"


def upgrade(connection: Connection) -> None:
    """Migrate inside the caller's transaction, whose lock keeps other workers waiting."""
    if is_current(connection):
        return
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(scripts()).replace("%", "%%"))
    command.upgrade(config, "head")
