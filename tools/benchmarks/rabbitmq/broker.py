"""RabbitMQ with its Prometheus plugin, all on loopback."""

import os
import secrets

import psutil

from tests.rig.process import LOOPBACK, Process, free_port, local_session
from tests.rig.programs import program

NODE = "rabbit@localhost"


class Broker(Process):
    def __init__(self, folder):
        self.port, metrics_port, distribution_port = free_port(), free_port(), free_port()
        self.metrics_address = f"{LOOPBACK}:{metrics_port}"
        settings = {
            "listeners.tcp.1": f"{LOOPBACK}:{self.port}",
            "prometheus.tcp.ip": LOOPBACK,
            "prometheus.tcp.port": metrics_port,
            "prometheus.return_per_object_metrics": "true",
            "collect_statistics_interval": 1000,
            "distribution.listener.interface": LOOPBACK,
        }
        (folder / "rabbitmq.conf").write_text("".join(f"{name} = {value}\n" for name, value in settings.items()))
        (folder / "plugins").write_text("[rabbitmq_prometheus].\n")
        # A node that is named at its start and has a fixed port needs no epmd, a daemon that would outlive the run.
        node = f"-noinput -sname {NODE} -setcookie {secrets.token_hex()} -erl_epmd_port {distribution_port}"
        no_spinning = "+sbwt none +sbwtdcpu none +sbwtdio none"
        server = program("rabbitmq-server")
        environment = {
            "HOME": folder,
            "PATH": f"{server.parent}{os.pathsep}{os.environ['PATH']}",
            # These also bind the node that RabbitMQ runs each minute in order to start epmd.
            "ERL_AFLAGS": f"-start_epmd false -kernel inet_dist_use_interface {{{LOOPBACK.replace('.', ',')}}}",
            "ERL_CRASH_DUMP": folder / "erl_crash.dump",
            "ERL_EPMD_ADDRESS": LOOPBACK,
            "ERL_EPMD_PORT": free_port(),
            # The start script then becomes the server, and does not leave it running when it is killed.
            "RABBITMQ_ALLOW_INPUT": "true",
            "RABBITMQ_CONFIG_FILE": folder / "rabbitmq.conf",
            "RABBITMQ_DIST_PORT": distribution_port,
            "RABBITMQ_ENABLED_PLUGINS_FILE": folder / "plugins",
            "RABBITMQ_LOGS": "-",
            "RABBITMQ_LOG_BASE": folder,
            "RABBITMQ_MNESIA_BASE": folder / "data",
            "RABBITMQ_NODENAME": NODE,
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": f"{node} {no_spinning}",
        }
        super().__init__([server], folder / "rabbitmq.log", environment)

    def ready(self):
        listening = {found.laddr for found in psutil.Process(self.pid).net_connections() if found.status == "LISTEN"}
        assert {address.ip for address in listening} <= {LOOPBACK}, f"RabbitMQ listens on {listening}"
        metrics = local_session().get(f"http://{self.metrics_address}/metrics", timeout=5)
        return metrics.ok and (LOOPBACK, self.port) in listening
