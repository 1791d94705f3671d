"""A real kube-apiserver and etcd on loopback. The test stands in for the scheduler and the node."""

import json
import os
import shutil
import socket
import ssl
import subprocess
from contextlib import asynccontextmanager, suppress
from functools import partial
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest
import trio
import trustme
from trio_websocket import ConnectionClosed, serve_websocket

from tests.machines.enclosure import enclosed
from tests.machines.rig import CHECKOUT, install_program

NAMESPACE = "botharness-workers"
IMAGE = "botharness-worker"
PODS = f"/api/v1/namespaces/{NAMESPACE}/pods"
MANIFESTS = CHECKOUT / "deploy/kubernetes/workers.yaml"

_START_SECONDS = 240
_STDIN, _STDOUT, _STDERR, _STATUS, _CLOSE = 0, 1, 2, 3, 255


def program(name):
    """Only from where `.ci/run` installs them: another `kubectl` may be a wrapper for a cloud."""
    found = shutil.which(name, path=str(CHECKOUT / ".kubernetes/bin"))
    if not found and not os.environ.get("CI"):
        pytest.skip(f"needs {name}: run `make .kubernetes`")
    assert found, name
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class Cluster:
    def __init__(self, folder):
        self.folder, self.url = folder, f"https://127.0.0.1:{free_port()}"
        self.kubectl = program("kubectl")
        self.programs = install_program(folder / "image").parent
        self.authority = trustme.CA()
        self.authority.cert_pem.write_to_path(folder / "ca.pem")
        self.certificate = self.authority.issue_cert("127.0.0.1")
        self.certificate.private_key_and_cert_chain_pem.write_to_path(folder / "server.pem")
        (folder / "tokens").write_text("decoy-admin,admin,1,system:masters\n")
        self.api = httpx2.AsyncClient(
            base_url=self.url,
            headers={"Authorization": "Bearer decoy-admin"},
            verify=ssl.create_default_context(cafile=folder / "ca.pem"),
            trust_env=False,
            timeout=60,
        )

    def servers(self):
        folder, (store, peers) = self.folder, (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        yield [
            program("etcd"), f"--data-dir={folder}/etcd",
            f"--listen-client-urls={store}", f"--advertise-client-urls={store}",
            f"--listen-peer-urls={peers}", f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}",
        ]  # fmt: skip
        key = folder / "server.pem"
        yield [
            program("kube-apiserver"), f"--etcd-servers={store}", "--bind-address=127.0.0.1",
            f"--secure-port={urlsplit(self.url).port}", "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none", f"--tls-cert-file={key}",
            f"--tls-private-key-file={key}", f"--token-auth-file={folder}/tokens",
            "--authorization-mode=RBAC", "--service-account-issuer=test",
            f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}",
            "--service-cluster-ip-range=10.0.0.0/24", "--enable-priority-and-fairness=false",
            "--watch-cache=false", "--kubelet-preferred-address-types=InternalIP",
            f"--kubelet-certificate-authority={folder}/ca.pem",
            # It then passes kubectl's WebSocket on to the node as it is, and not as SPDY.
            "--feature-gates=TranslateStreamCloseWebsocketRequests=false",
        ]  # fmt: skip

    async def call(self, method, path, body=None):
        patches = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        answer = await self.api.request(method, path, json=body, headers=patches)
        assert answer.is_success, answer.text
        return answer.json()

    async def pods(self):
        return {each["metadata"]["name"]: each for each in (await self.call("GET", PODS))["items"]}

    def kubeconfig(self, name, token):
        server = {"server": self.url, "certificate-authority": str(self.folder / "ca.pem")}
        config = {
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (self.folder / name).write_text(json.dumps(config))
        return str(self.folder / name)

    async def set_up(self):
        """As the docs say. Returns a kubeconfig with the host's rights, and no more."""
        admin = [self.kubectl, f"--kubeconfig={self.kubeconfig('admin', 'decoy-admin')}"]
        run = partial(trio.run_process, capture_stdout=True, env={"HOME": str(self.folder)})
        await run([*admin, "create", "--validate=false", "-f", MANIFESTS])
        asked = await self.call(
            "POST", "/api/v1/namespaces/botharness/serviceaccounts/host/token", {}
        )
        return self.kubeconfig("host", asked["status"]["token"])

    async def be_the_node(self, task_status):
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self.certificate.configure_cert(context)
        async with trio.open_nursery() as nursery:
            serve = partial(serve_websocket, self._exec, "127.0.0.1", 0, context)
            port = (await nursery.start(serve)).listeners[0].port
            status = {
                "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
                "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
            }
            await self.call(
                "POST", "/api/v1/nodes", {"metadata": {"name": "node"}, "status": status}
            )
            task_status.started()
            async with self.api.stream("GET", f"{PODS}?watch=1", timeout=None) as events:
                async for line in events.aiter_lines():
                    if (event := json.loads(line))["type"] != "DELETED":
                        await self._look_after(event["object"])

    async def _look_after(self, pod):
        name, (container,) = pod["metadata"]["name"], pod["spec"]["containers"]
        if "deletionTimestamp" in pod["metadata"]:
            await self.api.delete(f"{PODS}/{name}?gracePeriodSeconds=0")
        elif "nodeName" not in pod["spec"]:
            binding = {"metadata": {"name": name}, "target": {"name": "node"}}
            await self.call("POST", f"{PODS}/{name}/binding", binding)
            (self.folder / pod["metadata"]["uid"]).mkdir()
            is_there = container["image"] == IMAGE
            state = {"running": {}} if is_there else {"waiting": {"reason": "ImagePullBackOff"}}
            status = {
                "phase": "Running" if is_there else "Pending",
                "containerStatuses": [{"name": container["name"], "state": state}],
            }
            await self.call("PATCH", f"{PODS}/{name}/status", {"status": status})

    async def _exec(self, request):
        url = urlsplit(request.path)
        _, verb, _, name, _ = url.path.split("/")
        pod, asked = (await self.pods())[name], parse_qs(url.query)
        assert (verb, asked["input"], "tty" in asked) == ("exec", ["1"], False)
        mounts = {m["name"]: m["mountPath"] for m in pod["spec"]["containers"][0]["volumeMounts"]}
        volume = self.folder / pod["metadata"]["uid"]
        argv = enclosed(self.programs, volume, mounts["work"], asked["command"], network=False)
        socket_ = await request.accept(subprotocol="v5.channel.k8s.io")

        async def take_input():
            with suppress(ConnectionClosed, trio.BrokenResourceError):
                while (got := await socket_.get_message()) != bytes([_CLOSE, _STDIN]):
                    await process.stdin.send_all(got[1:])
            await process.stdin.aclose()

        async def pass_on(number, stream):
            async for chunk in stream:
                with suppress(ConnectionClosed):
                    await socket_.send_message(bytes([number]) + chunk)

        piped = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        async with trio.open_nursery() as nursery:
            process = await nursery.start(partial(trio.run_process, argv, check=False, **piped))
            nursery.start_soon(take_input)
            nursery.start_soon(pass_on, _STDERR, process.stderr)
            await pass_on(_STDOUT, process.stdout)
            with suppress(ConnectionClosed):
                await socket_.send_message(bytes([_STATUS]) + b'{"status": "Success"}')
                await socket_.aclose()


async def _kill(process):
    process.kill()


@asynccontextmanager
async def open_cluster(folder):
    folder.mkdir()
    cluster = Cluster(folder)
    with (folder / "log").open("wb") as log:
        async with cluster.api, trio.open_nursery() as nursery:
            run = partial(trio.run_process, stdout=log, stderr=log, env={}, deliver_cancel=_kill)
            for each in cluster.servers():
                await nursery.start(run, each)
            with trio.fail_after(_START_SECONDS):
                while not await _is_ready(cluster):  # noqa: ASYNC110
                    await trio.sleep(0.25)
            await nursery.start(cluster.be_the_node)
            yield cluster
            nursery.cancel_scope.cancel()


async def _is_ready(cluster):
    with suppress(httpx2.TransportError):
        return (await cluster.api.get("/readyz")).is_success
    return False
