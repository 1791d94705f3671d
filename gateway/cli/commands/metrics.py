from gateway.cli.invocation import Invocation
from gateway.cli.registry import Commands
from gateway.client.addresses import Local
from gateway.http.guard import metrics_token

commands = Commands()


@commands.add("metrics-token")
def show_metrics_token(cli: Invocation) -> None:
    """Print a token for Prometheus, which opens /metrics and nothing else."""
    token = metrics_token(Local(cli.home).locate().token)
    cli.show({"token": token}, token)
