FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/bellpull \
    && /opt/bellpull/bin/pip install --no-cache-dir --constraint requirements.lock .

FROM python:3.11-slim
# The home folder is made here so that a volume mounted on it takes this owner and mode.
RUN useradd --create-home --uid 10001 bellpull \
    && install --directory --owner bellpull --group bellpull --mode 700 /home/bellpull/.bellpull
COPY --from=build /opt/bellpull /opt/bellpull
ENV PATH=/opt/bellpull/bin:$PATH
USER 10001
WORKDIR /home/bellpull/.bellpull
EXPOSE 4100
CMD ["bellpull", "serve", "--host", "0.0.0.0"]
