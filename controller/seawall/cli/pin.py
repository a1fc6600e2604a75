def pin() -> None:
    raise NotImplementedError
