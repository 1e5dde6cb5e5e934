#!/usr/bin/env bash
# with-opensearch.sh PREFIX COMMAND...
# Runs COMMAND beside a new OpenSearch server from the conda environment PREFIX. The server listens
# on 127.0.0.1 only, its address is in $OPENSEARCH_URL, and it ends when the command does.
set -euo pipefail
prefix=$(cd "$1" && pwd)
shift
port=${OPENSEARCH_PORT:-19200}
export OPENSEARCH_URL=http://127.0.0.1:$port

work=$(mktemp -d)
cp -R "$prefix/libexec/opensearch" "$work/home"
mkdir -p "$work/home/plugins" "$work/home/logs"
unprivileged=()
if [ "$(id -u)" = 0 ]; then # OpenSearch refuses to run as root.
    chown -R nobody "$work"
    unprivileged=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
fi

OPENSEARCH_JAVA_HOME=$prefix/lib/jvm OPENSEARCH_JAVA_OPTS="-Xms512m -Xmx512m" \
    "${unprivileged[@]}" "$work/home/bin/opensearch" \
    -E network.host=127.0.0.1 -E http.port="$port" -E transport.port=$((port + 100)) \
    -E discovery.type=single-node -E cluster.routing.allocation.disk.threshold_enabled=false \
    >"$work/output" 2>&1 &
server=$!
trap 'kill $server 2>/dev/null && wait $server || true; rm -rf "$work"' EXIT

for _ in $(seq 300); do
    if curl --silent --fail --noproxy '*' --output /dev/null "$OPENSEARCH_URL/_cluster/health"; then
        "$@"
        exit
    fi
    kill -0 $server 2>/dev/null || break
    sleep 1
done
echo "OpenSearch did not start:" >&2
tail -n 30 "$work/output" >&2
exit 1
