# A host, with its profile in a volume. See "In a container" in docs/hosting/running.md.
name: botharness

services:
  host:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      target: host
    restart: unless-stopped
    init: true
    stop_grace_period: 60s
    ports:
      - 127.0.0.1:7311:7311  # The gateway has no TLS. For other machines, put a proxy before it.
    volumes:
      - data:/data
    read_only: true
    tmpfs:
      - /tmp:exec
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges:true
      # With these three the bots get their sandbox, and Docker confines the host less.
      # - seccomp=unconfined
      # - apparmor=unconfined
      # - systempaths=unconfined

volumes:
  data:
