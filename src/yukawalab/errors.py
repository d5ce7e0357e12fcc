"""The failures that a user can act on. The CLI prints them as one line, without a traceback."""


class YukawalabError(Exception):
    """A run or command could not finish, for a reason that the message gives."""


class InputError(YukawalabError, ValueError):
    """A setting, an argument or a file is wrong. The message names it and says what to do."""
