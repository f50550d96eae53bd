"""Hosts and a Slurm of the tests' own, in network namespaces that nothing else can reach."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

SECONDS = 90


def call(*words: object) -> str:
    command = [str(word) for word in words]
    return subprocess.check_output(command, text=True, timeout=SECONDS, stderr=subprocess.STDOUT)


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + SECONDS
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.05)


def why_not() -> str:
    """Empty if this process may make namespaces."""
    if os.geteuid() != 0:
        return "it needs root"
    try:
        Namespace("probe").close()
    except subprocess.CalledProcessError as error:
        return f"it cannot make a network namespace: {error.output.strip()}"
    return ""


class Namespace:
    def __init__(self, label: str) -> None:
        self.name = f"quern-{os.getpid()}-{label}"
        call("ip", "netns", "add", self.name)
        self.ip("link set lo up")

    def ip(self, words: str) -> None:
        call("ip", "-n", self.name, *words.split())

    def enter(self) -> list[str]:
        """`ip netns exec` would hide the cgroups from Slurm."""
        return ["nsenter", f"--net=/run/netns/{self.name}"]

    def pids(self) -> list[int]:
        return [int(pid) for pid in call("ip", "netns", "pids", self.name).split()]

    def close(self) -> None:
        for pid in self.pids():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        call("ip", "netns", "delete", self.name)


class Hosts:
    """Three hosts on a bridge. They share the file system, but no memory as far as MPI knows."""

    NETWORK = "10.77.0.0/24"

    def __init__(self, folder: Path, stack: contextlib.ExitStack) -> None:
        switch, *self.hosts = (
            stack.enter_context(contextlib.closing(Namespace(label))) for label in "s123"
        )
        switch.ip("link add bridge0 up type bridge")
        for number, host in enumerate(self.hosts, 1):
            switch.ip(f"link add port{number} type veth peer name eth0 netns {host.name}")
            switch.ip(f"link set port{number} master bridge0 up")
            host.ip(f"address add 10.77.0.{number}/24 dev eth0")
            host.ip("link set eth0 up")
        self.agent = folder / "agent"
        self.agent.write_text(
            "#!/bin/sh\nnumber=${1##*.}\nshift\n"
            f"exec nsenter --net=/run/netns/quern-{os.getpid()}-$number"
            ' unshare --uts sh -c "hostname host$number; $*"\n'
        )
        self.agent.chmod(0o755)

    def mpirun(self) -> list[str]:
        settings = {
            "plm_rsh_agent": str(self.agent),
            "plm_rsh_no_tree_spawn": "1",
            "pml": "ob1",
            "btl": "tcp,self",
            "btl_tcp_if_include": self.NETWORK,
            "oob_tcp_if_include": self.NETWORK,
        }
        options = [word for setting in settings.items() for word in ("--mca", *setting)]
        options += ["--bind-to", "none", "-H", "10.77.0.1,10.77.0.2,10.77.0.3", "-n", "3"]
        return [*self.hosts[0].enter(), "mpirun", *options, "--timeout", str(SECONDS)]


class Slurm:
    """One node of two CPUs."""

    def __init__(self, folder: Path, stack: contextlib.ExitStack, env: dict[str, str]) -> None:
        self.space = stack.enter_context(contextlib.closing(Namespace("slurm")))
        self.space.ip("address add 127.0.0.2/8 dev lo")  # or getaddrinfo finds no address
        self.folder = folder
        self.env = env | {"SLURM_CONF": str(folder / "slurm.conf")}
        folder.chmod(0o755)  # as munge demands
        settings = f"""ClusterName=test SlurmctldHost=localhost(127.0.0.1) SlurmUser=root
            AuthType=auth/munge AuthInfo=socket={folder}/munge.socket,cred_expire=5
            CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
            StateSaveLocation={folder}/state SlurmdSpoolDir={folder}/spool TmpFS={folder}
            SlurmctldPidFile={folder}/slurmctld.pid SlurmdPidFile={folder}/slurmd.pid
            SlurmctldLogFile={folder}/slurmctld.log SlurmdLogFile={folder}/slurmd.log
            ProctrackType=proctrack/linuxproc TaskPlugin=task/none SlurmdParameters=config_overrides
            SelectType=select/cons_tres SelectTypeParameters=CR_CPU MpiDefault=none
            SchedulerParameters=sched_interval=1,batch_sched_delay=0
            KillWait=5 ReturnToService=2 MailProg=/bin/true""".split()
        settings += [
            "NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=1000",
            "PartitionName=all Nodes=node Default=YES State=UP",
        ]
        (folder / "slurm.conf").write_text("\n".join(settings) + "\n")
        self.call("mungekey", "--create", f"--keyfile={folder}/key")
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("log", "pid", "seed")]
        self.call("munged", f"--socket={folder}/munge.socket", f"--key-file={folder}/key", *files)
        self.call("slurmctld")
        self.call("slurmd", "-N", "node")
        wait_until(lambda: self.call("sinfo", "-h", "-o", "%t") == "idle", "Slurm did not start")

    def run(self, *words: object) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [*self.space.enter(), *map(str, words)],
            env=self.env,
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=SECONDS,
            check=False,
        )

    def call(self, *words: object) -> str:
        result = self.run(*words)
        if result.returncode != 0:
            raise OSError(f"{words}: {result.stderr}")
        return result.stdout.strip()

    def submit(self, *words: object) -> str:
        return self.call("sbatch", "--parsable", *words)

    def finish(self, job: str) -> str:
        """Waits for a job, which must succeed, and returns its log."""
        wait_until(lambda: not self.call("squeue", "-h", "-j", job), f"job {job} did not end")
        log = (self.folder / f"slurm-{job}.out").read_text()
        if "JobState=COMPLETED" not in self.call("scontrol", "show", "job", job):
            raise OSError(log)
        return log
