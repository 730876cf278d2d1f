"""The one exception that the command line turns into a message instead of a traceback."""


class UserError(Exception):
    """Something that the user can mend. The message says what, where, and what to do."""
