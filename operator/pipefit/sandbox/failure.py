"""The one error that the sandbox raises."""


class SandboxError(Exception):
    """The sandbox cannot go on. The message is for the user and says what to do about it."""
