ARG BASE=python:3.14-slim

FROM $BASE AS build
WORKDIR /src
RUN python -m venv /opt/slopeone
COPY requirements.lock ./
RUN /opt/slopeone/bin/pip install --no-cache-dir -r requirements.lock
COPY pyproject.toml README.md LICENSE ./
COPY app app
COPY migrations migrations
RUN /opt/slopeone/bin/pip install --no-cache-dir --no-deps . \
 && /opt/slopeone/bin/pip uninstall --yes pip
# Kernels go where no volume hides them: for this CPU's family, and for x86 CPUs without AVX2.
ENV SLOPEONE_CACHE_DIR=/opt/slopeone/share/slopeone
RUN /opt/slopeone/bin/slopeone compile \
 && if [ "$(uname -m)" = x86_64 ]; then \
      NUMBA_CPU_NAME=x86-64 NUMBA_CPU_FEATURES= /opt/slopeone/bin/slopeone compile; \
    fi

FROM $BASE
RUN useradd --uid 10001 --no-create-home --home-dir /data slopeone \
 && install -d -o slopeone -g slopeone /data
COPY --from=build /opt/slopeone /opt/slopeone
ENV PATH=/opt/slopeone/bin:$PATH \
    SLOPEONE_DATABASE_URL=sqlite:////data/slopeone.db \
    SLOPEONE_CACHE_DIR=/data/cache
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=5m \
  CMD ["python", "-c", "import http.client as h, sys; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/ready'); sys.exit(c.getresponse().status != 200)"]
CMD ["slopeone", "serve", "--host", "0.0.0.0"]
