"""The one kind of error that users see."""


class UserError(Exception):
    """A fault that the user can fix. The message names the file or option, and the cause."""
