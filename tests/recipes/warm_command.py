"""A `birdhmm` that forks from a process with libraries and kernels loaded, since a recipe starts it hundreds of times.

Run as `warm_command.py serve SOCKET`, and then as `warm_command.py SOCKET ARGUMENT...` for each command.
"""

import json
import os
import socket
import socketserver
import sys


class Command(socketserver.BaseRequestHandler):
    def handle(self):
        from birdhmm.cli.main import run

        _, streams, _, _ = socket.recv_fds(self.request, 1, 3)
        folder, environment, arguments = json.loads(self.request.makefile().readline())
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        os.chdir(folder)
        os.environ.update(environment)
        status = run(arguments)
        sys.stdout.flush()
        self.request.send(bytes([status]))


def serve(address):
    import importlib

    from birdhmm.cli.main import run

    for name in ("scoring", "merging", "summary", "sources", "simulation", "plotting"):
        importlib.import_module(f"birdhmm.stages.{name}")
    for name in ("scipy.optimize", "scipy.cluster.hierarchy"):
        importlib.import_module(name)
    # These load the compiled kernels that most tasks need.
    fixtures = os.path.join(os.path.dirname(__file__), "../fixtures/format-2")
    for command, *files in (
        ("decode", "paper-model.h5", "song.flac"),
        ("decode", "model.h5", "song.flac"),
        ("train-hmm", "tracks.h5"),
    ):
        run([command, *(f"{fixtures}/{name}" for name in files), "-j1", "--force", "-o", f"{address}.output"])
    with type("Server", (socketserver.ForkingMixIn, socketserver.UnixStreamServer), {})(address, Command) as server:
        print(flush=True)
        server.serve_forever()


def call(address, *arguments):
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [b" "], [0, 1, 2])
        server.sendall(json.dumps([os.getcwd(), dict(os.environ), arguments]).encode() + b"\n")
        sys.exit((server.recv(1) or b"\x63")[0])


if __name__ == "__main__":
    serve(sys.argv[2]) if sys.argv[1] == "serve" else call(*sys.argv[1:])
