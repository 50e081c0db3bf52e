"""The commands, each a thin wrapper over the Python function of the same name."""

import inspect
import io
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

import moeaelp
from moeaelp.cli.console import notices_and_progress
from moeaelp.cli.options import given_options, option_parameters, parameter
from moeaelp.collector import collect_less
from moeaelp.errors import InputError, RunError
from moeaelp.settings import commands
from moeaelp.settings.checking import Settings
from moeaelp.settings.cohort_reading import CheckSettings
from moeaelp.settings.output import RunSettings, TaskSettings
from moeaelp.settings.plotting import PlotSettings
from moeaelp.settings.sample_size import PlanSettings

RUNS = Path("moeaelp-runs")


class Command(NamedTuple):
    help: str
    settings: type[Settings]
    argument: str | None = "COHORT"

    @property
    def has_tasks(self) -> bool:
        return issubclass(self.settings, TaskSettings)

    @property
    def makes_a_run(self) -> bool:
        return issubclass(self.settings, RunSettings) and self.argument != "RUN"


COMMANDS = {
    "demo": Command(
        "Compare the methods on simulated eyes. Needs no file.",
        commands.DemoSettings,
        argument=None,
    ),
    "check": Command("Show how a cohort file is read.", CheckSettings),
    "compare": Command(
        "Compare Pareto solutions with regressions and formulas, on held-out eyes.",
        commands.CompareSettings,
    ),
    "select": Command(
        "Find which measurements are worth taking, among up to 500.", commands.SelectSettings
    ),
    "fit": Command("Find the front on all eyes, and the equation to keep.", commands.FitSettings),
    "predict": Command(
        "Predict lens position, refraction and IOL power with an equation or a formula.",
        commands.PredictSettings,
    ),
    "evaluate": Command(
        "Score columns of predictions, a saved equation and formulas.", commands.EvaluateSettings
    ),
    "constants": Command("Optimise lens constants.", commands.ConstantsSettings),
    "plan": Command("Find how many eyes a study needs.", PlanSettings, argument="[PILOT]"),
    "simulate": Command(
        "Write a simulated cohort with known truth.", commands.SimulateSettings, argument=None
    ),
    "batch": Command(
        "Run a grid of comparisons. Repeat the command to resume it.",
        commands.BatchSettings,
        argument="STUDY.toml",
    ),
    "report": Command(
        "Redraw a run's figures, tables and report, fitting nothing.",
        commands.ReportSettings,
        argument="RUN",
    ),
    "plot": Command("Draw one figure of a run, or of several.", PlotSettings, argument="RUN..."),
}
_ARGUMENTS = {
    "COHORT": "A CSV, Excel or SPSS file of eyes.",
    "STUDY.toml": "Options of compare, with lists of them under grid.",
    "[PILOT]": "A cohort, with what to score as in evaluate; or a finished run's folder.",
    "RUN": "A run's folder.",
    "RUN...": "The folder of each run.",
}

app = typer.Typer(
    help="Fit a clinic's own lens-position equation, and test it honestly. A research tool, "
    "not a medical device.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,  # they can show a cohort's values
    context_settings={"help_option_names": ["--help", "-h"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"moeaelp {moeaelp.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def _register(name: str, command: Command) -> None:
    def run(source: Any = None, out: str | None = None, **values: Any) -> None:
        if out is None and command.makes_a_run:
            out = str(RUNS / f"{name}-{{id}}")
        if out is None and name == "plot":
            out = f"{values['figure'] or 'front'}.pdf"
        try:
            _run(name, command, source, out, given_options(values))
        except BrokenPipeError:
            raise
        except (InputError, RunError, OSError, MemoryError) as error:
            print(f"Error: {str(error) or 'out of memory'}", file=sys.stderr)
            raise typer.Exit(2 if isinstance(error, InputError) else 1) from None
        except KeyboardInterrupt:
            resume = " Repeat the command to resume." if command.has_tasks else ""
            print(f"Interrupted.{resume}", file=sys.stderr)
            raise typer.Exit(130) from None

    parameters = list(
        option_parameters(command.settings, reads_file=command.argument in ("COHORT", "[PILOT]"))
    )
    if command.argument:
        source = typer.Argument(
            metavar=command.argument.strip("[]"), help=_ARGUMENTS[command.argument]
        )
        kind = list[str] if command.argument.endswith("...") else str
        default = None if command.argument.startswith("[") else inspect.Parameter.empty
        parameters.insert(0, parameter("source", kind, source, default))
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {p.name: p.annotation for p in parameters}
    epilog = (
        f"Without --out, the results get a new folder in {RUNS}." if command.makes_a_run else ""
    )
    app.command(name, help=command.help, epilog=epilog)(run)


def _run(
    name: str, command: Command, source: Any, out: str | None, options: dict[str, Any]
) -> None:
    # A mistyped option need not wait for the libraries to load.
    settings = command.settings.checked(options)
    with notices_and_progress() as progress, _workers_for(settings):
        arguments = [source] if command.argument else []
        extra = {"progress": progress} if command.has_tasks else {}
        result = getattr(moeaelp, name)(*arguments, out=out, **extra, **options)
    from moeaelp.cli.results import show

    show(name, result, out or options.get("exports") or options.get("save_reading"))


def _workers_for(settings: Settings) -> AbstractContextManager[None]:
    """Workers load their libraries while this process loads its own, and end with the command."""
    if not isinstance(settings, RunSettings):
        return nullcontext()
    from moeaelp.execution.workers import started_early

    return started_early(settings.jobs, "moeaelp.reporting.figures.export")


for _name, _command in COMMANDS.items():
    _register(_name, _command)


def main() -> None:
    collect_less()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # the console may not be UTF-8
    # On Windows, Typer would take eyes[1].csv for a pattern and read eyes1.csv.
    app(prog_name="moeaelp", windows_expand_args=False)
