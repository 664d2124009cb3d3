#!/bin/sh
set -eu
superset db upgrade
superset fab create-admin --username admin --firstname admin --lastname admin --email admin@localhost --password "$SUPERSET_PASSWORD"
superset init
superset set-database-uri --database_name Cubist --uri "$CUBIST_URL"
exec /usr/bin/run-server.sh
