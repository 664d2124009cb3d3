FROM golang:1.26.8-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -o /cubist ./cmd/cubist

FROM debian:12.12-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates curl libstdc++6 openssl tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --create-home --home-dir /var/lib/cubist cubist
COPY --from=build /cubist /usr/local/bin/cubist
USER cubist
WORKDIR /var/lib/cubist
ENV CUBIST_DATA=/var/lib/cubist/data
EXPOSE 5433 7070
ENTRYPOINT ["cubist"]
CMD ["serve"]
