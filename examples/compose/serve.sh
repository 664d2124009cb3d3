#!/bin/sh
# To a container, even its own host is another machine, from which Cubist takes a password only over TLS.
set -eu
[ -e cert.pem ] || (umask 077 && openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 3650 -subj /CN=cubist \
	-addext subjectAltName=DNS:cubist,DNS:localhost,IP:127.0.0.1 -keyout key.pem -out cert.pem)
exec cubist serve --tls-cert cert.pem --tls-key key.pem "$@"
