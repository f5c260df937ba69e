FROM python:3.15-slim AS build
RUN pip install --no-cache-dir uv
COPY . /source
RUN uv venv /opt/kgcomplete \
  && uv pip install --no-cache --compile-bytecode --python /opt/kgcomplete --torch-backend cpu /source

FROM python:3.15-slim
RUN useradd --create-home --uid 10001 kgcomplete \
  && install -d -m 700 -o kgcomplete /state && install -d -m 755 -o kgcomplete /metrics
COPY --from=build /opt/kgcomplete /opt/kgcomplete
ENV PATH=/opt/kgcomplete/bin:$PATH KGCOMPLETE_STATE=/state NUMBA_CACHE_DIR=/state/kernels
USER 10001
WORKDIR /home/kgcomplete
VOLUME /state
ENTRYPOINT ["kgcomplete"]
CMD ["sync"]
