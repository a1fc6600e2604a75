def crds() -> None:
    raise NotImplementedError
