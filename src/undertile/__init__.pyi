from .errors import UndertileError as UndertileError
