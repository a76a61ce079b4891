"""The old home of `message_for`, until its callers have moved."""

from explain_core.errors import message_for as message_for
