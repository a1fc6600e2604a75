def simulate() -> None:
    raise NotImplementedError
