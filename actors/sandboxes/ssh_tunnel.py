"""SSH's `ProxyCommand`, which runs inside the sandbox: ssh_tunnel.py PROXY_PORT HOST PORT."""

import os
import socket
import sys
import threading


def main(proxy_port: int, host: str, port: str) -> str | None:
    """Returns what went wrong, if anything."""
    proxy = socket.create_connection(("127.0.0.1", proxy_port))
    target = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    proxy.sendall(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n\r\n".encode())
    answer = proxy.makefile("rb")
    _, status, reason = answer.readline().decode().split(" ", 2)
    if status != "200":
        return reason.strip()
    while answer.readline().strip():
        pass
    threading.Thread(target=_send, args=(proxy,), daemon=True).start()
    while chunk := answer.read1(2**16):
        sys.stdout.buffer.write(chunk)
        sys.stdout.buffer.flush()
    return None


def _send(proxy: socket.socket) -> None:
    while chunk := os.read(0, 2**16):
        proxy.sendall(chunk)
    proxy.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]), sys.argv[2], sys.argv[3]))
