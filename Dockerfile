FROM python:3.14-slim AS build
WORKDIR /source
COPY pyproject.toml requirements.lock README.md ./
COPY app app
COPY migrations migrations
# The environment gets no pip of its own: the image never installs anything.
RUN python -m venv --without-pip /opt/ledger \
    && python -m pip --python /opt/ledger/bin/python install --no-cache-dir --constraint requirements.lock .

FROM python:3.14-slim
RUN useradd --uid 10001 --user-group --no-create-home ledger \
    && install --directory --owner ledger --group ledger --mode 700 /data
COPY --from=build /opt/ledger /opt/ledger
ENV PATH=/opt/ledger/bin:$PATH \
    TRIAL_LEDGER_HOME=/data \
    TRIAL_LEDGER_HOST=0.0.0.0 \
    TRIAL_LEDGER_PORT=8000
USER 10001:10001
WORKDIR /data
# The signing key, and the database unless TRIAL_LEDGER_DATABASE names another.
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=8s --start-period=20s \
    CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['TRIAL_LEDGER_PORT'])); c.request('GET', '/readyz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["trial-ledger"]
CMD ["serve"]
