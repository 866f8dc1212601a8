FROM python:3.14-slim AS build
RUN python -m venv /opt/geoqa
COPY requirements/serve.txt /src/requirements/
RUN /opt/geoqa/bin/pip install --no-cache-dir --require-hashes -r /src/requirements/serve.txt
COPY pyproject.toml README.md LICENSE /src/
COPY src /src/src
RUN /opt/geoqa/bin/pip install --no-cache-dir --no-deps /src

FROM python:3.14-slim
RUN useradd --uid 10001 --create-home geoqa && install -d -o geoqa -g geoqa -m 700 /data
COPY --from=build /opt/geoqa /opt/geoqa
ENV PATH=/opt/geoqa/bin:$PATH GEOQA_DATA_DIR=/data
USER geoqa
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz', timeout=4)"]
CMD ["geoqa", "serve", "--host", "0.0.0.0"]
