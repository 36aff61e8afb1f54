#!/bin/sh
# Run by Compose before the other services. It makes each password once, and keeps it in a volume.
# The files can be read by any user, so a volume is mounted only where its password is needed.
set -eu
cd "$1"
umask 022

hex() { od -An -v -tx1 | tr -d ' \n'; }
write() { cat >"$1.new" && mv "$1.new" "$1"; }
make_once() {
    [ -s "$1" ] || head -c 24 /dev/urandom | hex | write "$1"
    [ -s "$1" ]
}

[ -z "${STORYFOREST_STORE_PASSWORD:-}" ] || printf %s "$STORYFOREST_STORE_PASSWORD" | write redis/password
make_once redis/password
# As hex escapes, because a password of the user's own may hold any character.
printf 'requirepass "%s"\n' "$(hex <redis/password | sed 's/../\\x&/g')" | write redis/redis.conf

make_once kafka/password
password=$(cat kafka/password)
login="org.apache.kafka.common.security.plain.PlainLoginModule required"
login="$login username=\"storyforest\" password=\"$password\""
printf 'KafkaServer { %s user_storyforest="%s"; };\n' "$login" "$password" | write kafka/jaas.conf
printf 'security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config=%s;\n' "$login" |
    write kafka/client.properties

make_once grafana/password
make_once grafana/secret-key

sync
