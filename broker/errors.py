"""The closed vocabulary of refusals. Scripts, operations and faces all speak it."""

from collections.abc import Iterable
from difflib import get_close_matches
from enum import StrEnum
from typing import Any, Self


class Code(StrEnum):
    status: int

    def __new__(cls, code: str, status: int = 0) -> Self:
        member = str.__new__(cls, code)
        member._value_ = code
        member.status = status
        return member

    INVALID_JSON = "invalid_json", 400
    VALIDATION_ERROR = "validation_error", 400
    UNKNOWN_FIELD = "unknown_field", 400
    INVALID_NAME = "invalid_name", 400
    INVALID_ADDRESS = "invalid_address", 400
    INVALID_RECIPIENT = "invalid_recipient", 400
    INVALID_SINCE = "invalid_since", 400
    INVALID_WEBHOOK_URL = "invalid_webhook_url", 400
    INVALID_WEBHOOK_HEADERS = "invalid_webhook_headers", 400
    DELIVERY_NONE = "delivery_none", 400
    REPLY_AMBIGUOUS = "reply_ambiguous", 400
    REPLY_NO_NEW_MESSAGES = "reply_no_new_messages", 400
    REPLY_NO_SENDER = "reply_no_sender", 400

    UNAUTHORIZED = "unauthorized", 401

    FORBIDDEN = "forbidden", 403
    IDENTITY_MISMATCH = "identity_mismatch", 403

    NOT_FOUND = "not_found", 404
    AGENT_NOT_FOUND = "agent_not_found", 404

    METHOD_NOT_ALLOWED = "method_not_allowed", 405

    NAME_TAKEN = "name_taken", 409
    IDEMPOTENCY_CONFLICT = "idempotency_conflict", 409
    DEADLOCK = "deadlock", 409
    REQUEST_CLOSED = "request_closed", 409
    JOIN_CODE_NOT_PENDING = "join_code_not_pending", 409
    TOO_MANY_JOIN_CODES = "too_many_join_codes", 409

    TOO_LARGE = "too_large", 413

    INBOX_FULL = "inbox_full", 429
    RATE_LIMITED = "rate_limited", 429

    INTERNAL_ERROR = "internal_error", 500

    AGENT_OFFLINE = "agent_offline", 503
    STORE_UNAVAILABLE = "store_unavailable", 503
    STORE_FULL = "store_full", 503
    OUTCOME_UNKNOWN = "outcome_unknown", 503


class Refusal(Exception):
    """A call that changed nothing, unless its code is `outcome_unknown`."""

    def __init__(self, code: Code, message: str, details: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.details = details

    def suggesting(self, typed: str, known: Iterable[str], cutoff: float = 0.6) -> "Refusal":
        """The same refusal, naming whichever of `known` is closest to what was typed."""
        by_folded = {name.lower(): name for name in known}
        matches = get_close_matches(typed.lower()[:100], by_folded, n=1, cutoff=cutoff)
        if not matches:
            return self
        closest = by_folded[matches[0]]
        details = {**(self.details or {}), "suggestion": closest}
        return Refusal(self.code, f"{self.message} Did you mean '{closest}'?", details)


class SetupError(Exception):
    """The broker cannot start as configured. The text says what the operator can do."""
