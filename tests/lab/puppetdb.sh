#!/bin/sh
# Runs PostgreSQL and PuppetDB from the folder $2, with the packages that are unpacked in $1.
# PuppetDB listens on the loopback address $3.
# It needs mount, process and network namespaces of its own: PuppetDB checks for updates.
set -eu
packages=$1
cd "$2"

ip link set lo up
for folder in /usr/share /usr/lib; do
    [ ! -d "$packages$folder" ] ||
        mount -t overlay overlay -o "ro,lowerdir=$packages$folder:$folder" "$folder"
done
# The temporary folder's parents are closed to other users, and PostgreSQL refuses to be root.
mkdir pg var conf
chown nobody pg
mount --bind pg /mnt
postgres=$(echo /usr/lib/postgresql/*/bin)
as_nobody() { (cd /mnt && setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"); }
as_nobody "$postgres/initdb" --no-sync -A trust -E UTF8 --locale=C.UTF-8 -U puppetdb /mnt/data
as_nobody "$postgres/pg_ctl" -w -D /mnt/data -o '-k /mnt -c fsync=off -c jit=off' start
"$postgres/psql" -h 127.0.0.1 -U puppetdb postgres -c 'CREATE DATABASE puppetdb'

cat >conf/puppetdb.ini <<END
[global]
vardir = $PWD/var
logging-config = $PWD/logback.xml
[puppetdb]
disable-update-checking = true
[database]
subname = //127.0.0.1:5432/puppetdb
username = puppetdb
password = unused
[jetty]
host = $3
port = 8080
ssl-host = $3
ssl-port = 8081
ssl-key = $PWD/key.pem
ssl-cert = $PWD/cert.pem
ssl-ca-cert = $PWD/cert.pem
END
cp "$packages/etc/puppetdb/conf.d/auth.conf" conf
cat >logback.xml <<END
<configuration>
  <appender name="out" class="ch.qos.logback.core.ConsoleAppender">
    <encoder><pattern>%p %m%n</pattern></encoder>
  </appender>
  <root level="info"><appender-ref ref="out"/></root>
</configuration>
END
exec java -Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -cp /usr/share/puppetdb/puppetdb.jar \
    clojure.main -m puppetlabs.puppetdb.core services --config conf \
    --bootstrap-config "$packages/etc/puppetdb/bootstrap.cfg"
