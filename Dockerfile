# One image for Spark's driver and executors on Kubernetes: docker build -t xsrl .
ARG SPARK=4.0.1
FROM apache/spark:${SPARK} AS spark

FROM python:3.11-slim-bookworm
# Spark's entrypoint needs gosu, nss_wrapper and tini. The compiler is for Horovod.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        g++ gosu libnss-wrapper make openjdk-17-jre-headless procps tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 185 spark
COPY --from=spark --chown=spark /opt/spark /opt/spark
COPY --from=spark /opt/entrypoint.sh /opt/decom.sh /opt/
ENV SPARK_HOME=/opt/spark

COPY pyproject.toml README.md LICENSE /tmp/xsrl/
COPY xsrl_core /tmp/xsrl/xsrl_core
COPY jobs /tmp/xsrl/jobs
COPY train /tmp/xsrl/train
RUN pip install --no-cache-dir '/tmp/xsrl[cluster,s3,gs]' \
    && xsrl install-horovod \
    && rm -rf /tmp/xsrl /root/.cache
COPY jobs/submit.py train/launch.py /opt/xsrl/

USER spark
WORKDIR /opt/spark/work-dir
ENTRYPOINT ["/opt/entrypoint.sh"]
