FROM python:3.12-slim AS build
WORKDIR /src
RUN python -m venv /opt/slopeone
COPY requirements.lock ./
RUN /opt/slopeone/bin/pip install --no-cache-dir -r requirements.lock
COPY pyproject.toml README.md LICENSE ./
COPY app app
COPY migrations migrations
RUN /opt/slopeone/bin/pip install --no-cache-dir --no-deps . \
 && /opt/slopeone/bin/pip uninstall --yes pip

FROM python:3.12-slim
RUN useradd --uid 10001 --no-create-home --home-dir /data slopeone \
 && install -d -o slopeone -g slopeone /data /var/cache/slopeone
COPY --from=build /opt/slopeone /opt/slopeone
ENV PATH=/opt/slopeone/bin:$PATH \
    SLOPEONE_DATABASE_URL=sqlite:////data/slopeone.db \
    SLOPEONE_CACHE_DIR=/var/cache/slopeone
USER 10001
WORKDIR /data
RUN slopeone compile
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m \
  CMD ["python", "-c", "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/ready'); sys.exit(c.getresponse().status != 200)"]
CMD ["slopeone", "serve", "--host", "0.0.0.0"]
