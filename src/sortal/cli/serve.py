"""`sortal serve`."""

import signal
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from sortal.base.errors import OptionError
from sortal.base.extras import require_extra
from sortal.cli import options, outputs
from sortal.cli.terminal import note


@options.reading
def serve(
    context: Context,
    model: options.ModelPath,
    data: Annotated[
        Path | None,
        Option(metavar="FILE", help="Documents for the workbench, with or without labels."),
    ] = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8000,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. Any other needs a token.")
    ] = "127.0.0.1",
    token: Annotated[
        str | None,
        Option(
            "--token", metavar="SECRET", envvar="SORTAL_TOKEN", help="Required of every client."
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another name by which a proxy reaches it.")
    ] = None,
    database: Annotated[
        Path | None,
        Option(metavar="FILE", help="Where decisions are kept.  [default: MODEL.sqlite]"),
    ] = None,
    validation: Annotated[
        Path | None, Option(metavar="FILE", help="Labelled data on which Publish checks.")
    ] = None,
    workbench: Annotated[bool, Option(help="--no-workbench serves the API alone.")] = True,
    group: options.Group = None,
    embed: options.EncoderPlace = None,
    threads: options.Threads = None,
) -> None:
    """Serve a model over HTTP, with a workbench to try and teach it.

    \b
    Examples:
      sortal serve tickets.sortal --data tickets.csv
      sortal serve new.sortal --data unlabelled.csv
    """
    require_extra("web", "Serving")
    from sortal.web.guard import Access
    from sortal.web.served import ServedModel
    from sortal.web.server import listen, run
    from sortal.web.workbench.bench import Workbench
    from sortal.web.workbench.journal import Journal
    from sortal.web.workbench.pool import read_partly

    if not workbench and (data or validation):
        raise OptionError("--data and --validation are for the workbench.")
    if not data:
        options.check_model_exists(model)
    elif not model.exists():
        outputs.check_model_output(model, data)
    database = database or model.with_name(f"{model.name}.sqlite")
    if any(path and path.resolve() == database.resolve() for path in (model, data, validation)):
        raise OptionError(f"--database {database} would overwrite an input. Name another file.")
    access = Access(host, token, allow_host or [])
    listener = listen(host, port)
    served = ServedModel(model, embed == options.BARE or embed, threads)
    like, journal = served.current.classifier if served.current else None, Journal(database)
    reading = options.labelled_options(context) | {"group": group}
    corpus = read_partly(data, like, reading) if data else None
    for message in corpus.notes if corpus else ():
        note(message)
    checked = (
        options.read_labelled(validation, context, like=like or corpus) if validation else None
    )
    bench = Workbench(served, journal, corpus, checked) if workbench else None
    if hasattr(signal, "SIGPIPE"):  # a client that hangs up must not end the server
        signal.signal(signal.SIGPIPE, signal.SIG_IGN)
    address = f"[{host}]" if ":" in host else host
    started = f"Serving {model} at http://{address}:{listener.getsockname()[1]}/  (Ctrl-C ends.)"
    run(listener, access, served, journal, bench, lambda: note(started))
