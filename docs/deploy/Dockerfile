# CI does not build this image. From the top of the source:
#
#   docker build -f docs/deploy/Dockerfile --build-arg VERSION="$(git describe --tags --always)" -t assent .

FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
# By name, so that a local config and its store stay out of the build.
COPY actions actions
COPY approval approval
COPY cmd cmd
COPY migrations migrations
COPY store store
COPY web web
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /out/usr/local/bin/assent ./cmd/assent \
 && install -D -m 0644 /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/ca-certificates.crt \
 && install -d /out/etc/assent /out/var/lib/assent

# There is no shell. For connectors that start programs, base this stage on an image that has them.
FROM scratch
COPY --from=build /out/usr /usr
COPY --from=build /out/etc /etc
COPY --from=build --chown=65532:65532 /out/var/lib /var/lib
USER 65532:65532
ENV PATH=/usr/local/bin:/usr/bin:/bin
# Every command finds assent.yaml here.
WORKDIR /etc/assent
VOLUME /var/lib/assent
EXPOSE 8470
ENTRYPOINT ["assent"]
CMD ["serve", "--config", "assent.yaml"]
