# From the repository's root: docker build -f deploy/Dockerfile -t barpoint .
FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/barpoint \
    && /opt/barpoint/bin/pip install --no-cache-dir -c constraints.txt ".[postgres]"

FROM python:3.11-slim
RUN install -d -o 10001 -g 10001 /data
COPY --from=build /opt/barpoint /opt/barpoint
ENV PATH=/opt/barpoint/bin:$PATH
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 50051 8080
HEALTHCHECK --interval=10s --timeout=10s --start-period=60s CMD ["barpoint", "health"]
ENTRYPOINT ["barpoint"]
# This listens beyond loopback, so it starts only once you choose TLS or --insecure.
CMD ["serve", "--listen", "0.0.0.0:50051", "--web", "0.0.0.0:8080"]
