"""Each function gives what its command gives."""

import json
from pathlib import Path

import pytest

import schedlab
from schedlab import generate

pytestmark = pytest.mark.filterwarnings("ignore::schedlab.SchedlabWarning")

SMALL = "analyses/recurrence"
LEAK = "reentry/leaked-counts"
CALLS = {
    f"run {SMALL}": lambda: schedlab.run(SMALL),
    f"run {SMALL} -t gfx950 --waves 2 --listing --verify --pipeline valu:2 --solver exact --llvm 23 "
    "--memory-latency 900 --set compiler.timings.vmem.latency=300": lambda: schedlab.run(
        SMALL,
        target="gfx950",
        waves=2,
        listing=True,
        verify=True,
        pipeline="valu:2",
        solver="exact",
        llvm=23,
        memory_latency=900,
        overrides={"compiler.timings.vmem.latency": 300},
    ),
    f"explain {SMALL} --pipeline mfma:2 --no-trial": lambda: schedlab.explain(
        SMALL, pipeline="mfma:2", try_advice=False
    ),
    f"diagnose {SMALL} --waves 1 --deny exposed-load": lambda: schedlab.diagnose(SMALL, waves=1, deny=["exposed-load"]),
    f"diff {SMALL} --new-mllvm=-enable-misched=0 --waves 1": lambda: schedlab.diff(
        SMALL, SMALL, new_opening={"llvm_flags": ["-enable-misched=0"]}, waves=1
    ),
    f"compare {SMALL} --strategy 0 --post-ra on,off --sweep compiler.timings.vmem.latency=10,20": (
        lambda: schedlab.compare(
            SMALL, strategies=[0], post_ra=[True, False], sweep={"compiler.timings.vmem.latency": range(10, 30, 10)}
        )
    ),
    f"tune {SMALL} --budget 1 --seed 3 --waves 1": lambda: schedlab.tune(SMALL, budget=1, seed=3, waves=1),
    f"reentry {LEAK} --kind leaked-counts": lambda: schedlab.reentry(LEAK, kinds=["leaked-counts"]),
}


@pytest.mark.parametrize("line", CALLS, ids=lambda line: line.split()[0])
def test_a_result_has_the_json_text_and_page_of_its_command(line, command):
    result = CALLS[line]()
    assert result.to_dict() == json.loads(command(*line.split(), "--format", "json").stdout)
    assert str(result) == command(*line.split()).stdout
    if not line.startswith(("diagnose", "tune")):
        assert result.html() == command(*line.split(), "--format", "html").stdout


def test_a_comparison_of_several_inputs_has_its_csv(command):
    printed = command("compare", SMALL, LEAK, "--strategy", "0", "--format", "csv").stdout
    assert schedlab.compare(SMALL, LEAK, strategies=[0]).csv() == printed


def test_a_path_and_its_text_give_the_same(samples):
    path = samples / "gemm-loop.s"
    from_path = schedlab.run(path).functions
    assert schedlab.run(path.read_text()).functions == from_path
    assert schedlab.run(schedlab.Text(path.read_text(), "loop.s")).input == "loop.s"
    assert from_path[0].cycles > 0


def test_a_tuned_strategy_gives_the_cycles_that_were_promised():
    workload = generate.gemm(layout="mk_nk_mn", tile=(128, 128))
    tuned = schedlab.tune(workload, budget=1, waves=1)
    Path("tuned.yaml").write_text(tuned.strategy_file())
    cycles = schedlab.run(workload, strategy=Path("tuned.yaml")).functions[0].cycles
    assert cycles == tuned.functions[0].after.cycles < tuned.functions[0].before.cycles
    assert "__builtin_amdgcn_" in tuned.hip()
    assert tuned.ir() is None


def test_a_search_for_carried_state_gives_a_reproducer_that_shows_it():
    found = schedlab.reentry(search=True, kinds=["leaked-counts"], reproducer="workload")
    assert "leaked-counts" in [finding.kind for finding in schedlab.reentry(found.reproducer.text).findings]


def test_a_graph_is_plain_nodes_and_edges(command):
    result = schedlab.dependence_graphs(SMALL)
    graph = result.graphs[0]
    assert [node.id for node in graph.nodes] == list(range(len(graph.nodes)))
    assert "vmem_read" in {node.class_.replace("-", "_") for node in graph.nodes}
    assert graph.edges and all(edge.from_ < edge.to for edge in graph.edges if edge.reason == "data")
    assert result.to_dict() == json.loads(command("gen", "from", SMALL, "--format", "json").stdout)
    assert result.dot() == command("gen", "from", SMALL, "--format", "dot").stdout


GENERATED = {
    "gemm --name gemm --layout mk_nk_mn --tile 128x64 --k-step 64 --iglp 0": lambda: generate.gemm(
        layout="mk_nk_mn", tile=(128, 64), k_step=64, iglp=0
    ),
    "attention --keys 32 --probabilities f32": lambda: generate.attention(keys=32, probabilities="f32"),
    "random --seed 7 --mix valu=3,matrix=1 --density 0.5": lambda: generate.random(
        seed=7, mix={"valu": 3, "matrix": 1}, density=0.5
    ),
    "large dependence --size 3": lambda: generate.large("dependence", 3),
    "from km_kn_mn --format statements": lambda: generate.statements("km_kn_mn"),
    "from km_kn_mn --format llvm-ir -t gfx950": lambda: generate.llvm_ir("km_kn_mn", target="gfx950"),
    "from km_kn_mn --format mir": lambda: generate.mir("km_kn_mn"),
    "list": lambda: "".join(f"{name}\n" for name in generate.builtin_names()),
}


@pytest.mark.parametrize("line", GENERATED)
def test_a_generator_writes_what_the_command_does(line, command):
    assert GENERATED[line]() == command("gen", *line.split()).stdout != ""


def test_the_command_has_its_exit_statuses_and_the_version_of_the_package(command):
    assert command("--version").stdout == f"schedlab {schedlab.__version__}\n"
    assert command("reentry", LEAK, "--check").returncode == 1
    refused = command("run", "absent.mir")
    assert refused.returncode == 2 and "absent.mir" in refused.stderr
