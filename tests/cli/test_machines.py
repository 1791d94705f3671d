async def test_a_pods_template_is_read_however_it_was_saved(quick, tmp_path):
    template = "metadata: {labels: {team: tools}}\n"
    (file := tmp_path / "pod.yaml").write_text(template, "utf-16", newline="\r\n")

    adding = ("machine", "add", "kubernetes", "pods", "worker:1", "--no-test")
    added = await quick.ok(*adding, "--template", file, "--json")

    assert added.json["kubernetes"]["template"] == template
