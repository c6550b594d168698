"""Trains a job on each of two Slurm nodes, as slurm.pl submits them, and both on one machine.

usage: python -m capi-tests.kaldi.on_slurm PREFIX STORE WORK
"""

import getpass
import os
import shlex
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from benches.kaldi import chain
from benches.kaldi.networks import TdnnF
from benches.kaldi.programs import Kaldi, cuda_build

PREFIX, STORE, WORK = map(Path, sys.argv[1:4])
KALDI = Kaldi(cuda_build(STORE), WORK, settings={}).under(PREFIX, "kaldi")
NODES = ("first", "second")
SETTINGS = os.environ | {"SLURM_CONF": str(WORK / "slurm.conf")}
SETTINGS["PATH"] += ":/usr/sbin"


def free_ports(count):
    with ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


def configuration():
    controller, *ports = free_ports(1 + len(NODES))
    nodes = (
        f"NodeName={node} NodeHostname=localhost NodeAddr=127.0.0.1 Port={port} "
        "CPUs=2 RealMemory=4000"
        for node, port in zip(NODES, ports, strict=True)
    )
    lines = [
        f"ClusterName=test SlurmctldHost={socket.gethostname().split('.')[0]}(127.0.0.1)",
        f"SlurmctldPort={controller}",
        f"SlurmUser={getpass.getuser()} SlurmdUser={getpass.getuser()}",
        "AuthType=auth/none CredType=cred/none CommunicationParameters=NoCtldInAddrAny,NoInAddrAny",
        "ProctrackType=proctrack/linuxproc SlurmdParameters=config_overrides MailProg=/bin/true",
        "SelectType=select/cons_tres SelectTypeParameters=CR_CPU_Memory",
        f"StateSaveLocation={WORK} SlurmdSpoolDir={WORK}/%n.spool",
        f"SlurmctldPidFile={WORK}/controller.pid SlurmdPidFile={WORK}/%n.pid",
    ]
    settings = [setting for line in lines for setting in line.split()]
    return "\n".join([*settings, *nodes, "PartitionName=shared Nodes=ALL Default=YES", ""])


def train(job, result):
    return chain.TRAIN.format(f"yes --srand={job}", result).replace("ark:egs", f"ark:egs{job}")


def submit(job, node):
    """Only PATH goes with the job, so path.sh must bring rekern back."""
    script = (
        f"#!/bin/bash\n. ./path.sh\n. ./path.sh\necho on $SLURMD_NODENAME\n{train(job, node)}\n"
    )
    (WORK / f"{node}.sh").write_text(script)
    options = ["--wait", "--export=PATH", "--cpus-per-task=1", "--mem-per-cpu=900M", "-w", node]
    command = ["sbatch", *options, "-o", f"{node}.log", f"{node}.sh"]
    return subprocess.Popen(command, cwd=WORK, env=SETTINGS)


def on_the_cluster():
    (WORK / "slurm.conf").write_text(configuration())
    folders = shlex.quote(f"{KALDI.prefix}/bin:{PREFIX}/bin")
    (WORK / "path.sh").write_text(
        f'export PATH={folders}:$PATH\neval "$(rekern-run --env kaldi)"\n'
    )
    with ExitStack() as stack:
        for daemon in (["slurmctld"], *(["slurmd", "-N", node] for node in NODES)):
            process = stack.enter_context(subprocess.Popen([*daemon, "-D"], env=SETTINGS))
            stack.callback(process.terminate)
        jobs = [submit(job, node) for job, node in enumerate(NODES)]
        for job in jobs:
            stack.callback(job.kill)
        statuses = [job.wait(timeout=180) for job in jobs]
    for node, status in zip(NODES, statuses, strict=True):
        log = (WORK / f"{node}.log").read_text()
        assert status == 0 and log.startswith(f"on {node}\n"), log
        assert "rekern CPU" in log and "total:900M" in log, log


network = TdnnF(layers=5, width=96, bottleneck=24, prefinal=32, pdfs=60)
chain.prepare_model(KALDI, network)
chain.prepare_examples(KALDI, network, np.random.default_rng(1), sequences=20, minibatches=4)
KALDI.run("nnet3-chain-copy-egs ark:egs ark:egs0 ark:egs1")
on_the_cluster()
for job in range(len(NODES)):
    KALDI.run(train(job, f"here{job}"))
KALDI.run(f"nnet3-average {' '.join(NODES)} of_cluster")
KALDI.run("nnet3-average here0 here1 of_machine")
cluster, machine, *others = (
    (WORK / name).read_bytes() for name in ("of_cluster", "of_machine", "raw", *NODES)
)
assert cluster == machine and cluster not in others
