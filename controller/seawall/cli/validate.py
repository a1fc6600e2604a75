def validate() -> None:
    raise NotImplementedError
