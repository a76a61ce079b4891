FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/glassboost \
 && PIP_NO_CACHE_DIR=1 /opt/glassboost/bin/python /source/tools/install.py

FROM python:3.13-slim
# LightGBM needs the OpenMP runtime.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends libgomp1 \
 && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --uid 1000 glassboost \
 && install --directory --owner glassboost --mode 700 /workspace
COPY --from=build /opt/glassboost /opt/glassboost

USER glassboost
ENV PATH=/opt/glassboost/bin:$PATH \
    GLASSBOOST_WORKSPACE=/workspace \
    NUMBA_CACHE_DIR=/home/glassboost/kernels
RUN python -c "from explain_core.workspace.tasks.explaining import warm_up; warm_up()"

VOLUME /workspace
EXPOSE 8050
# The server notes its address in the workspace. The sign-in page answers without a password.
HEALTHCHECK --start-period=20s --timeout=10s CMD ["python", "-c", "import os, urllib.request as web; \
  address = open(os.environ['GLASSBOOST_WORKSPACE'] + '/server.url').read(); \
  web.build_opener(web.ProxyHandler({})).open(address + 'sign-in')"]
ENTRYPOINT ["glassboost", "serve", "--host", "0.0.0.0", "--no-browser"]
