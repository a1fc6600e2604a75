FROM python:3.11.14-slim-bookworm AS base

FROM base AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY controller controller
RUN python -m pip wheel --no-deps --wheel-dir dist .
RUN python -m venv --without-pip /opt/seawall
RUN python -m pip --python /opt/seawall/bin/python install --constraint constraints.txt dist/*.whl

FROM base
COPY --from=build /opt/seawall /opt/seawall
ENV PATH=/opt/seawall/bin:$PATH
USER 65532:65532
ENTRYPOINT ["/opt/seawall/bin/seawall"]
CMD ["--help"]
