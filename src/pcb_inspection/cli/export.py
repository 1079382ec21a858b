"""`pcb-inspect export`."""

import click


@click.command()
@click.argument("models", metavar="MODEL...", nargs=-1, required=True)
def command(models: tuple[str, ...]) -> None:
    """Add to a model folder what a CPU runs without torch.

    `train` does this by itself. Use it for a model from release 0.1, or from a host that had no OpenVINO.
    """
    from ..support.extras import require_extra

    require_extra("train", "exporting a model")

    from ..models.export import export_model

    for model in models:
        click.echo(f"Wrote {export_model(model)}.")
