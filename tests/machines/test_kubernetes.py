"""The host has only the rights that the shipped manifests give it."""

import pytest

from harness.machines import pods
from harness.machines.records import KubernetesTarget
from tests.kit.world import eventually, report
from tests.machines.cluster import IMAGE, NAMESPACE, PODS, open_cluster
from tests.machines.rig import assignment_on, works_in_an_enclosure
from tests.shell.bots import Runner

TEMPLATE = """
metadata: {labels: {team: tools, botharness/owner: mine}}
spec:
  activeDeadlineSeconds: null
  containers: [{name: worker, resources: {limits: {cpu: "2"}}}]
  volumes: [{name: work, emptyDir: {sizeLimit: 5Gi}}]
"""


def test_a_template_adds_to_the_pod_and_cannot_change_what_the_host_relies_on():
    target = KubernetesTarget(IMAGE, template=TEMPLATE, deadline_seconds=600)

    pod = pods.manifest(target, "profile_1", "ses_2", "/workspace")

    assert pod["metadata"]["labels"] == {
        "team": "tools",
        pods.OWNER: "profile_1",
        pods.KEY: "ses_2",
    }
    assert pod["spec"]["activeDeadlineSeconds"] == 600
    assert pod["spec"]["containers"][0]["resources"] == {
        "requests": {"cpu": "500m", "memory": "2048Mi"},
        "limits": {"cpu": "2", "memory": "2048Mi"},
    }
    assert [each["emptyDir"] for each in pod["spec"]["volumes"]] == [
        {"sizeLimit": "5Gi"},
        {"medium": "Memory"},
    ]


@pytest.mark.slow
@pytest.mark.timeout(600)
async def test_a_pod_for_each_assignment(ada, world, outside, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))  # For kubectl's cache.
    async with open_cluster(tmp_path / "cluster") as cluster:

        async def names():
            return sorted(await cluster.pods())

        target = {"image": "missing", "kubectl": cluster.kubectl, "template": TEMPLATE}
        target["kubeconfig"] = await cluster.set_up()
        await world.call("machine.add", name="pods", kubernetes=target)
        assert "ImagePullBackOff" in (await world.refusal("machine.test", name="pods")).message
        assert await names() == []
        target["image"] = IMAGE
        added = await world.call("machine.add", name="pods", kubernetes=target, replace=True)
        await world.call("machine.grant", bot_id="Ada", name="pods")

        worker = await assignment_on(ada, "pods")

        own = pods.name(added["owner"], worker.id)
        assert await names() == [own]
        await works_in_an_enclosure(ada, worker, outside)
        worker.request.answer(report("blocked", "Which one?"))
        await ada.model.next()

        await world.crash()
        for owner in (added["owner"], "profile_other"):
            orphan = pods.manifest(KubernetesTarget(IMAGE), owner, "ses_gone", "/workspace")
            await cluster.call("POST", PODS, orphan)
        await world.start()
        other = pods.name("profile_other", "ses_gone")
        await eventually(names, sorted([own, other]))

        boss = Runner(ada.model, await ada.model.next())
        await boss("send_assignment_request", assignment_id=worker.id, text="That one.")
        worker.request = await ada.model.next_assignment()
        assert await worker("read_file", path="a.txt") == {"text": "one"}
        worker.request.answer(report("completed", "Done."))
        await eventually(names, [other])

        policies = f"/apis/networking.k8s.io/v1/namespaces/{NAMESPACE}/networkpolicies"
        await cluster.call("DELETE", f"{policies}/{pods.POLICY}")
        assert "NetworkPolicy" in (await world.refusal("machine.test", name="pods")).message
        await world.crash()
