"""Errors whose message gives the cause and the remedy, with the HTTP status that carries each."""


class LedgerError(Exception):
    """The base of every error that is meant for the user's eyes."""

    status = 400


class InvalidInput(LedgerError, ValueError):
    """Input that is malformed or ambiguous, or for which a formula is undefined."""

    status = 422


class Unauthenticated(LedgerError):
    status = 401


class Forbidden(LedgerError):
    status = 403


class NotFound(LedgerError):
    status = 404


class Conflict(LedgerError):
    """The request contradicts what the ledger already holds."""

    status = 409


class TooLarge(LedgerError):
    """Input past one of the stated limits."""

    status = 413


class WrongMediaType(LedgerError):
    status = 415


class Unavailable(LedgerError):
    """A passing fault. The same call is safe to repeat."""

    status = 503


class BrokenChain(InvalidInput):
    """A ledger or an export that was changed after it was written."""


class Refused(InvalidInput):
    """Logged trials that the ledger did not take as they were. They are kept, and the rest are stored."""
