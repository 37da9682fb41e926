import pytest

from causalnb.runtime import memory


@pytest.mark.parametrize(
    ("membership", "top", "limit", "use", "stat"),
    [
        ("0::/slurm/job_7/step_0/task_0", "", "memory.max", "memory.current", "inactive_file"),
        (
            "5:cpu:/\n4:memory:/slurm/job_7/step_0/task_0",
            "memory",
            "memory.limit_in_bytes",
            "memory.usage_in_bytes",
            "total_inactive_file",
        ),
    ],
    ids=["version 2", "version 1"],
)
def test_the_limit_of_an_enclosing_job_counts(
    monkeypatch, tmp_path, membership, top, limit, use, stat
):
    job = tmp_path / top / "slurm/job_7"
    for folder, most in ((job / "step_0/task_0", "max"), (job, "9000000")):
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in ((limit, most), (use, "5000000"), ("memory.stat", f"{stat} 1000000\n")):
            (folder / name).write_text(text)
    (tmp_path / "self").write_text(membership)
    monkeypatch.setattr(memory, "_MEMBERSHIP", tmp_path / "self")
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    assert memory.available_bytes() == 5_000_000
